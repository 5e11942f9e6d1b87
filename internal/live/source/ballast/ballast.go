// Package ballast keeps gonvtx's memory from changing how often the program
// collects, where the runtime is not patched to do so.
//
// The collector leaves room for GOGC percent of all that is live, and Go's tracer
// alone keeps over 2 MiB alive. That is ballast: a program with a small heap would
// collect several times less often. Go has no way to leave memory out, so this
// package sets GOGC to the value that gives the program the room it has alone.
//
// A Load is one watcher's memory. While any is on board, the dial in dial.go holds
// the adjusted value, and tells it from the values that the program sets. The memory
// limit is never changed. garbage.go is for programs that turn the collector off.
package ballast

import (
	"math"
	"runtime/metrics"
	"sync"
)

const (
	// leastGoal is the runtime's smallest heap goal with GOGC=100. It scales with GOGC.
	leastGoal = 4 << 20
	// LeastLive is about what the runtime itself keeps alive, so no program has less.
	LeastLive = 64 << 10
	// GOGC is left alone if it is within this share of the right value, as it is for
	// a large heap. Cycles vary by as much from one run to the next.
	tolerance = 0.05
)

// process is shared, since it has one GOGC and one tracer.
var process struct {
	sync.Mutex
	loads map[*Load]uint64
	dial  dial
	// firstCycle is the first that began with a load on the heap.
	firstCycle uint64
	gauges     gauges
}

// A Load is the memory that one watcher keeps on the heap. Its zero value weighs nothing.
type Load struct{ isRetired bool }

// Weigh says how many bytes the load is now, and adjusts GOGC for the heap as the
// last cycle found it. It returns the bytes that no longer change the collector's
// pace. That is none if GOGC is off, or if the memory limit sets the pace.
func (l *Load) Weigh(bytes uint64) (offset uint64) {
	process.Lock()
	defer process.Unlock()
	if l.isRetired {
		return 0
	}
	heap := process.gauges.read()
	if len(process.loads) == 0 {
		process.loads = map[*Load]uint64{}
		process.firstCycle = heap.cycles + 1
	}
	process.loads[l] = bytes
	// Most of each load is the tracer's, which they share.
	for _, other := range process.loads {
		bytes = max(bytes, other)
	}
	process.dial.notice(heap.percent)
	wanted := process.dial.programs
	if heap.cycles >= process.firstCycle {
		wanted = heap.percentWithout(bytes, wanted)
	}
	process.dial.turn(wanted)
	if wanted < 0 || heap.limitBinds() {
		return 0
	}
	return bytes
}

// Remove takes the load off. After the last, GOGC is the program's again.
func (l *Load) Remove() {
	process.Lock()
	defer process.Unlock()
	if _, isOn := process.loads[l]; !isOn {
		return
	}
	delete(process.loads, l)
	settle()
}

// Retire removes the load for good, even if its watcher goes on to weigh it.
func (l *Load) Retire() {
	process.Lock()
	l.isRetired = true
	process.Unlock()
	l.Remove()
}

// ProgramsPercent takes the runtime's GOGC as it was just read, and returns the program's own.
func ProgramsPercent(percent int) int {
	process.Lock()
	defer process.Unlock()
	return process.dial.meaning(percent)
}

// A heapState is what the collector's pace follows from.
type heapState struct {
	cycles                     uint64
	live, roots, goal, objects uint64 // roots are stacks and globals
	percent                    int    // negative for off
	hasLimit                   bool
}

// percentWithout returns the GOGC that gives a program with that GOGC the room
// between cycles which it would have if own bytes were not alive.
func (h heapState) percentWithout(own uint64, percent int) int {
	if percent <= 0 {
		return percent
	}
	live, roots := float64(h.live), float64(h.roots)
	liveAlone := max(live-float64(own), LeastLive)
	share := float64(percent) / 100
	room := max(share*(liveAlone+roots), share*leastGoal-liveAlone)
	// The goal is the larger of two that both grow with GOGC, and neither may be past the room.
	adjusted := 100 * min(room/(live+roots), (live+room)/leastGoal)
	if math.Abs(adjusted-float64(percent)) <= tolerance*float64(percent) {
		return percent
	}
	return int(min(max(math.Round(adjusted), 1), math.MaxInt32/2))
}

// limitBinds reports whether the goal is nearer than GOGC would have it.
func (h heapState) limitBinds() bool {
	room := float64(h.live+h.roots) * float64(h.percent) / 100
	return h.hasLimit && float64(h.goal) < float64(h.live)+(1-tolerance)*room
}

// gauges reads a heapState without allocating.
type gauges struct{ samples []metrics.Sample }

func (g *gauges) read() heapState {
	if g.samples == nil {
		g.samples = []metrics.Sample{
			{Name: "/gc/cycles/total:gc-cycles"},
			{Name: "/gc/heap/live:bytes"},
			{Name: "/gc/scan/stack:bytes"},
			{Name: "/gc/scan/globals:bytes"},
			{Name: "/gc/heap/goal:bytes"},
			{Name: "/memory/classes/heap/objects:bytes"},
			{Name: "/gc/gogc:percent"},
			{Name: "/gc/gomemlimit:bytes"},
		}
	}
	metrics.Read(g.samples)
	value := func(i int) uint64 { return g.samples[i].Value.Uint64() }
	return heapState{
		cycles: value(0), live: value(1), roots: value(2) + value(3), goal: value(4), objects: value(5),
		percent: int(int64(value(6))), hasLimit: value(7) != math.MaxInt64,
	}
}
