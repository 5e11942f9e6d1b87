package profile

import (
	"fmt"
	"math"

	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

const (
	// Two plain runs of one program differ by about this part of their cycles.
	usualSpread = 0.1
	// Fewer cycles than this are a matter of where the run happened to end.
	fewCycles = 3
	// From this factor on, the collector's share cannot be scaled to the program
	// alone: its cost grows faster than its cycles once they follow each other closely.
	unscalable = 1.5
	// Missing cycles matter if they would take leastMissing of the run, which is the least that a budget is set to.
	leastMissing = 0.01
)

// A Pace sets the GC cycles of a profiled process beside those that it would run
// alone. They differ where the collector counted gonvtx's memory, as in a plain go build.
type Pace struct {
	Cycles int
	Alone  float64 // an estimate

	Marking float64 // the part of the time that the cycles took
}

// Differs reports whether profiling changed the number of cycles by more than chance does.
func (p Pace) Differs() bool {
	difference := math.Abs(p.Alone - float64(p.Cycles))
	return difference >= fewCycles && difference > usualSpread*p.Alone
}

// Factor returns how many times as often the program would collect alone, or 1 if that is no more often.
func (p Pace) Factor() float64 {
	if !p.Differs() {
		return 1
	}
	return max(p.Alone/float64(p.Cycles), 1)
}

// HidesGC reports whether so many cycles are missing that the collector's share
// says nothing of the program alone. It does say something if they would have
// been too short to matter, even had the device been idle for all of each.
func (p Pace) HidesGC() bool {
	return p.Factor() >= unscalable && (p.Factor()-1)*p.Marking >= leastMissing
}

// String says by how much the cycles differ, as a clause.
func (p Pace) String() string {
	return fmt.Sprintf("the garbage collector ran %s under the profiler, and would run about %.0f without it",
		words.Count(p.Cycles, "cycle"), p.Alone)
}
