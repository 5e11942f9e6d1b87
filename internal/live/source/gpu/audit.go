package gpu

import (
	"strings"

	"github.com/gonvtx/gonvtx/internal/event"
)

// An audit holds the kernels that CUPTI recorded against the launches that it
// recorded. If a thread is in the middle of a launch when CUPTI is switched on,
// CUPTI can leave out all of that stream's kernels, and not say so. gonvtx holds
// launches back meanwhile, but a thread that has lost its CPU can slip through.
type audit struct {
	// Launches count only between these times, while all kinds of records are on.
	from, until int64

	launches, kernels uint64
	counted           correlationSet
	// isVoid is set once launches and kernels may differ for a known reason.
	isVoid bool
}

// A callRole is what a CUDA call means to an audit and a graphJoiner.
type callRole uint8

const (
	launchesNothing callRole = iota
	launchesKernel
	launchesGraph
	// A launch in a stream that is being captured adds to a graph, and runs nothing.
	capturesStream
)

func roleOf(call string) callRole {
	switch {
	case strings.Contains(call, "LaunchKernel"), strings.Contains(call, "LaunchCooperativeKernel"):
		return launchesKernel
	case strings.Contains(call, "GraphLaunch"):
		return launchesGraph
	case strings.Contains(call, "BeginCapture"), strings.Contains(call, "EndCapture"):
		return capturesStream
	}
	return launchesNothing
}

// noteCall takes a call that succeeded.
func (a *audit) noteCall(role callRole, call *event.GPURecord) {
	switch {
	case role == capturesStream:
		a.isVoid = true
	case role != launchesKernel || call.Start < a.from || call.End > a.until:
	case a.counted.add(call.Correlation):
		a.launches++
	}
}

func (a *audit) noteKernel(r *event.GPURecord) {
	if r.Graph == 0 {
		a.kernels++
	}
}

// edgeLaunches allows for the launches that are under way at either end of a capture, and have only one record.
const edgeLaunches = 4

// missing returns how many kernels have no record, once all records have been read.
func (a *audit) missing() uint64 {
	if a.isVoid || a.launches <= a.kernels+edgeLaunches {
		return 0
	}
	return a.launches - a.kernels
}

// A correlationSet holds recent correlations. A runtime's call and the driver's
// inside it are one launch, and have one correlation. Their records need not be
// neighbours: CUDA 12 writes the records of all threads into one buffer, and any
// CUPTI can put them into two buffers that it returns in the other order.
//
// It remembers the last 131,072, which is over half a second of the fastest loop.
type correlationSet [4096]struct {
	first uint32 // of 32 correlations
	bits  uint32
}

// add reports whether the correlation is certain to be new. A launch that is
// counted twice could discard a capture, so one that is too old to tell is not.
func (s *correlationSet) add(correlation uint32) bool {
	block, first := &s[correlation/32%uint32(len(s))], correlation&^31
	if block.bits == 0 || isNewer(first, block.first) {
		block.first, block.bits = first, 0
	}
	bit := uint32(1) << (correlation % 32)
	if block.first != first || block.bits&bit != 0 {
		return false
	}
	block.bits |= bit
	return true
}
