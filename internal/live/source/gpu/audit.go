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
	lastLaunch        uint32 // its correlation
	// isVoid is set once launches and kernels may differ for a known reason.
	isVoid bool
}

// A callRole is what a CUDA call means to an audit.
type callRole uint8

const (
	launchesNothing callRole = iota
	launchesKernel
	// A launch in a stream that is being captured adds to a graph, and runs nothing.
	capturesStream
)

func roleOf(call string) callRole {
	switch {
	case strings.Contains(call, "LaunchKernel"), strings.Contains(call, "LaunchCooperativeKernel"):
		return launchesKernel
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
	case call.Correlation != a.lastLaunch: // a runtime's call and the driver's inside it are one launch
		a.launches++
		a.lastLaunch = call.Correlation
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
