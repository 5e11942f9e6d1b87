package attribute

import (
	"cmp"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/event"
)

// slowToStop is how long a goroutine may take to stop before it counts as holding
// a pause up. Any running goroutine needs a signal and some tens of microseconds.
const slowToStop = 200_000

// pausesBy returns the indexes of the window's pauses for which a goroutine stopped the world.
func (w *window) pausesBy(goroutine uint64) []int {
	return (*w.ownPauses.get(func() map[uint64][]int {
		indexes := map[uint64][]int{}
		for i, p := range w.everyPause().Items() {
			indexes[p.Goroutine] = append(indexes[p.Goroutine], i)
		}
		return indexes
	}))[goroutine]
}

// paused explains a span in which a pause held a goroutine.
func (e *explainer) paused(s interval.Span, p *model.Pause) {
	at := Place{Cause: profile.STW, Stack: p.Stack, Reason: p.Reason, IsGCPause: p.Kind == model.PauseGC}
	if p.Kind == model.PauseProfiler {
		at.Cause = profile.Profiler
	}
	if p.Holder != 0 && p.Stopping >= slowToStop {
		stopping := p.Clip(interval.Span{Start: p.Start, End: p.Start + p.Stopping})
		e.heldUp(s.Clip(stopping), p, at)
		s.Start = max(s.Start, stopping.End)
	}
	if at.IsGCPause && !e.causesOnly && e.Stacks[p.Stack].Site() < 0 { // a worker's: the cycle's start says more
		if c := e.cycleAt(p.Start); c != nil {
			at.Stack = cmp.Or(c.Stack, at.Stack)
		}
	}
	e.addFor(p.Goroutine, s, s.Len(), &at)
}

// heldUp explains the time in which a pause waited for its last goroutine to stop.
func (e *explainer) heldUp(s interval.Span, p *model.Pause, at Place) {
	at.Stack, at.IsHeldUp = p.HolderStack, true
	// It stopped at the next safe point, which is past the code that kept it.
	stopped := min(p.Start+p.Stopping, s.End+reach)
	sample := e.history(goroutineActor(p.Holder)).samples().Before(stopped, max(p.Start, s.Start-reach))
	if sample != nil {
		at.Stack, at.Basis = sample.Stack, profile.Sampled
	}
	e.addFor(p.Holder, s, s.Len(), &at)
}

// A goroutine that cannot stop holds up more than pauses. The collector also has
// to stop it to scan its stack, and to finish marking. The trace does not show
// those waits, but the goroutine is known from the pauses.

// slowestMarking is the most that it takes to mark a byte, in nanoseconds: a cache miss for each small object.
const slowestMarking = 10

func (p *Process) noteStopper(pause *model.Pause) {
	stack := p.Stacks[pause.HolderStack]
	if pause.Stopping < slowToStop || stack.Site() < 0 {
		return
	}
	if p.slowStoppers == nil {
		p.slowStoppers = map[string]bool{}
	}
	p.slowStoppers[stack[stack.Site()].Function] = true
}

// cannotStop reports whether a sample is in a copy or a clearing of memory, in a function that has held a pause up.
func (p *Process) cannotStop(stack event.Stack) bool {
	site := stack.Site()
	return site > 0 && strings.HasPrefix(stack[0].Function, "runtime.mem") && p.slowStoppers[stack[site].Function]
}

// isSlowerThanMarking reports whether a goroutine lost more time to the collector than its work can explain.
func (p *Process) isSlowerThanMarking(loss *model.Loss) bool {
	if loss.Len() < slowToStop || !causeOfLoss[loss.Kind].IsGC() || loss.Kind == model.Sweep {
		return false
	}
	cycle := p.cycleAt(loss.End)
	isChangingPhase := p.report.Names[loss.Reason] == event.ReasonGCPhase
	return isChangingPhase || cycle != nil && cycle.Exact && cycle.Len() > slowestMarking*int64(cycle.Live)
}
