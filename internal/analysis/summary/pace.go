package summary

import (
	"fmt"
	"math"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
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
)

// A Pace sets the GC cycles of a profiled process beside those that it would run
// alone. They differ where the collector counted gonvtx's memory, as in a plain go build.
type Pace struct {
	Cycles int
	Alone  float64 // an estimate

	Marking float64 // the part of the time that the cycles took
}

func paceOf(p *model.Process, window interval.Span) (pace Pace) {
	o := sumOverhead(p, window)
	if o == nil {
		o = new(Overhead)
	}
	programsPart := 1 - min(ratio(int64(o.OwnBytes), int64(o.Allocated)), 1)
	var marking int64
	for i, c := range p.Cycles {
		if !c.Touches(window) {
			continue
		}
		pace.Cycles++
		marking += c.Len()
		alone := p.CycleAlone(i)
		switch {
		case c.Forced:
			pace.Alone++
		case c.Room() == 0 || alone.Room() == 0:
			pace.Alone += programsPart
		default:
			pace.Alone += programsPart * float64(c.Room()) / float64(alone.Room())
		}
	}
	pace.Marking = ratio(marking, o.Span)
	return pace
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
	return p.Factor() >= unscalable && (p.Factor()-1)*p.Marking >= worthFixing
}

// String says by how much the cycles differ, as a clause.
func (p Pace) String() string {
	return fmt.Sprintf("the garbage collector ran %s under the profiler, and would run about %.0f without it",
		words.Count(p.Cycles, "cycle"), p.Alone)
}

// findPace takes the process whose cycles differ in the way that matters most.
func (f *Findings) findPace() {
	subject := f.Subject()
	if subject == nil {
		return
	}
	f.Pace = paceOf(subject.Process, f.Window)
	for _, d := range f.Devices {
		other := paceOf(d.Process.Process, f.Window)
		if !f.Pace.HidesGC() && (other.HidesGC() || other.Factor() > f.Pace.Factor()) {
			f.Pace = other
		}
	}
}

// paceSentence follows the verdict. It is empty if the cycles are the program's own.
func (f *Findings) paceSentence() string {
	if !f.Pace.Differs() {
		return ""
	}
	return fmt.Sprintf(" But %s; gonvtx build avoids that.", f.Pace)
}
