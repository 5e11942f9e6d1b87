package ballast

import (
	"math"
	"runtime"
	"runtime/debug"
	"testing"
)

const mib = 1 << 20

// goalFor is the runtime's formula.
func goalFor(live, roots float64, percent int) float64 {
	return max(live+(live+roots)*float64(percent)/100, leastGoal*float64(percent)/100)
}

func TestProgramKeepsItsRoom(t *testing.T) {
	const roots = 200 << 10
	for _, percent := range []int{50, 100, 400, 1600} {
		for _, live := range []float64{0.25 * mib, mib, 2 * mib, 4 * mib, 16 * mib, 1024 * mib} {
			for _, own := range []float64{2.5 * mib, 6 * mib} {
				adjusted := heapState{live: uint64(live + own), roots: roots}.percentWithout(uint64(own), percent)
				got := goalFor(live+own, roots, adjusted) - live - own
				want := goalFor(live, roots, percent) - live
				if math.Abs(got/want-1) > 0.06 {
					t.Errorf("GOGC=%d, %.0f live and %.0f own: got room for %.0f with GOGC=%d, want %.0f", percent, live, own, got, adjusted, want)
				}
			}
		}
	}
}

func TestLargeHeapIsLeftAlone(t *testing.T) {
	if got := (heapState{live: 200 * mib}).percentWithout(5*mib, 100); got != 100 {
		t.Errorf("got GOGC=%d, want 100", got)
	}
}

func runtimesPercent() int { return new(gauges).read().percent }

// A rig has a load of real memory on the heap, and GOGC adjusted for it.
type rig struct {
	*testing.T
	Load
	memory []byte
}

func newRig(t *testing.T) *rig {
	before := debug.SetGCPercent(100)
	r := &rig{T: t, memory: make([]byte, 32*mib)}
	t.Cleanup(func() {
		r.Remove()
		process.Lock()
		defer process.Unlock()
		process.dial = dial{}
		debug.SetGCPercent(before)
	})
	r.weigh()
	runtime.GC()
	r.weigh()
	r.wantAdjusted(100)
	return r
}

func (r *rig) weigh() uint64 { return r.Weigh(uint64(len(r.memory))) }

func (r *rig) wantAdjusted(programs int) {
	r.Helper()
	if got := runtimesPercent(); got >= programs/2 || ProgramsPercent(got) != programs {
		r.Errorf("got GOGC=%d, which stands for %d; want a far lower one that stands for %d", got, ProgramsPercent(got), programs)
	}
}

func (r *rig) want(percent int) {
	r.Helper()
	if got := runtimesPercent(); got != percent {
		r.Errorf("got GOGC=%d, want %d", got, percent)
	}
}

func TestNothingStaysChanged(t *testing.T) {
	r := newRig(t)
	r.Retire()
	r.want(100)
	r.weigh()
	runtime.GC()
	r.weigh()
	r.want(100)
}

func TestProgramsChangeTakesEffect(t *testing.T) {
	r := newRig(t)
	debug.SetGCPercent(400)
	r.weigh()
	r.wantAdjusted(400)

	debug.SetGCPercent(-1)
	if offset := r.weigh(); offset != 0 {
		t.Errorf("got %d bytes offset with the collector off, want none", offset)
	}
	r.want(-1)

	debug.SetGCPercent(200)
	r.Remove()
	r.want(200)
}

func TestProgramUndoesNestedChanges(t *testing.T) {
	r := newRig(t)
	outer := debug.SetGCPercent(400)
	r.weigh()
	inner := debug.SetGCPercent(-1)
	r.weigh()
	debug.SetGCPercent(inner)
	r.weigh()
	r.wantAdjusted(400)
	debug.SetGCPercent(outer)
	r.Remove()
	r.want(100)
}

func TestProgramUndoesItsChangeAfterTheCapture(t *testing.T) {
	r := newRig(t)
	old := debug.SetGCPercent(400)
	r.Remove()
	r.want(400)
	runtime.GC()
	debug.SetGCPercent(old)
	for runtimesPercent() != 100 { // the test's own timeout bounds this
		runtime.GC()
	}
}

func TestChangeBetweenReadingAndTurningIsKept(t *testing.T) {
	r := newRig(t)
	debug.SetGCPercent(300)
	process.Lock()
	process.dial.turn(77)
	process.Unlock()
	r.want(300)
}

func TestBindingLimitIsNotOffset(t *testing.T) {
	r := newRig(t)
	if r.weigh() == 0 {
		t.Error("got nothing offset with no limit, want the load")
	}
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(32 * mib))
	if offset := r.weigh(); offset != 0 {
		t.Errorf("got %d bytes offset under a binding limit, want none", offset)
	}
}

func TestSweepCollectsOnlyWhatNothingElseWill(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	cyclesAfter := func(garbage uint64) uint64 {
		before := new(gauges).read().cycles
		Leave(garbage)
		Sweep()
		return new(gauges).read().cycles - before
	}
	runtime.GC()
	got := [4]uint64{cyclesAfter(leastGarbage / 2), cyclesAfter(leastGarbage / 2), cyclesAfter(leastGarbage / 2)}
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(1 << 40))
	got[3] = cyclesAfter(leastGarbage)
	if want := [4]uint64{0, 1, 0, 0}; got != want {
		t.Errorf("got %v cycles, want %v", got, want)
	}
}
