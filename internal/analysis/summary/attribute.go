package summary

import (
	"math"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// maxHops is how many wakers deep the GC's delays are followed.
const maxHops = 3

// An attributor gives each nanosecond of a gap one cause. It takes pieces out
// of the time that is still unexplained, most specific cause first, so the
// causes add up whatever the report holds.
type attributor struct {
	*index
	levels [maxHops + 1]level
}

// A level is the working state for one goroutine of a chain of wakers.
type level struct {
	*attributor
	depth int
	rest  interval.Pool
	taken interval.Set
	split Split
}

// gap explains the time up to the end of the launch by what held the launcher.
// The rest is the driver's: nothing that Go does then can matter.
func (a *attributor) gap(gap interval.Span, launch launch) Split {
	before := gap.Clip(interval.Span{Start: gap.Start, End: launch.End})
	split := a.explain(launch.by, before, 0)
	split.By[CUDAAPI] += gap.Len() - before.Len()
	return split
}

func (a *attributor) explain(h *history, window interval.Span, depth int) Split {
	if window.Len() == 0 {
		return Split{}
	}
	l := &a.levels[depth]
	l.attributor, l.depth, l.split = a, depth, Split{}
	l.rest.Reset(interval.Set{window})
	for _, s := range h.overhead.Touching(window) {
		l.split.By[Profiler] += l.take(s).Len()
	}
	for _, s := range h.calls.Touching(window) {
		l.split.By[CUDAAPI] += l.take(s).Len()
	}
	if h.goroutine == 0 {
		l.split.By[Unknown] += l.rest.Left().Len()
		return l.split
	}
	if h.born > window.Start && h.creator != 0 {
		l.waited(interval.Span{Start: window.Start, End: h.born}, h.creator)
	}
	l.pauses(h, window)
	for kind := range model.LossKinds {
		for _, loss := range h.solid[kind].Touching(window) {
			l.solid(loss)
		}
	}
	l.remainder(h, window)
	return l.split
}

// take returns the unexplained parts of s, which are good until the next take.
func (l *level) take(s interval.Span) interval.Set {
	l.taken = l.rest.Take(s, l.taken[:0])
	return l.taken
}

// pauses charges a pause only to a goroutine that wanted to run: the one that
// stopped the world, or one that was waiting for a CPU.
func (l *level) pauses(h *history, window interval.Span) {
	for _, p := range l.stops.Touching(window) {
		var ns int64
		if p.Goroutine == h.goroutine {
			ns = l.take(p.Span).Len()
		}
		for _, wait := range h.solid[model.Runnable].Touching(p.Clip(window)) {
			ns += l.take(wait.Clip(p.Span)).Len()
		}
		switch p.Kind {
		case model.PauseProfiler:
			l.split.By[Profiler] += ns
		case model.PauseGC:
			l.split.GCPauses += ns
			fallthrough
		default:
			l.split.By[STW] += ns
		}
	}
}

var causeOfLoss = [model.LossKinds]Cause{
	model.Runnable: Runnable, model.BehindProfiler: Profiler, model.Blocked: Blocked, model.WaitingForGC: GCWait,
	model.ParkedInAssist: Assist, model.Assist: Assist, model.Sweep: Sweep,
}

func (l *level) solid(loss *model.Loss) {
	switch loss.Kind {
	case model.Blocked:
		l.waited(loss.Span, loss.Waker)
	case model.Runnable:
		for _, s := range l.take(loss.Span) {
			marking := l.marking.Overlap(s)
			idle := max(l.sawGC.Overlap(s)-marking, 0)
			l.split.By[RunnableGC] += marking
			l.split.By[Runnable] += idle
			l.split.By[Unknown] += s.Len() - marking - idle
		}
	default:
		l.split.By[causeOfLoss[loss.Kind]] += l.take(loss.Span).Len()
	}
}

// waited passes on to a blocked goroutine what its waker lost to the runtime meanwhile.
func (l *level) waited(wait interval.Span, waker uint64) {
	for _, s := range l.take(wait) {
		var passed Split
		if waker != 0 && l.depth < maxHops {
			theirs := l.explain(l.historyOf(actor{goroutine: waker}), s, l.depth+1)
			passed.GCPauses = theirs.GCPauses
			for _, c := range [...]Cause{Profiler, STW, Assist, Sweep, GCWait, RunnableGC} {
				passed.By[c] = theirs.By[c]
			}
		}
		passed.By[Blocked] = s.Len() - passed.Total()
		l.split.add(&passed)
	}
}

// remainder shares out what no solid piece explains: first to the merged
// losses, in proportion to their overlap, and then to the program's own code
// wherever the hooks would have seen anything else.
func (l *level) remainder(h *history, window interval.Span) {
	rest := l.rest.Left()
	left := rest.Len()
	for kind := range model.LossKinds {
		for _, loss := range h.spread[kind].Touching(window) {
			ns := min(left, int64(math.Round(float64(loss.Busy)*float64(rest.Overlap(loss.Span))/float64(loss.Len()))))
			cause := causeOfLoss[kind]
			if middle := loss.Start + loss.Len()/2; cause == Runnable && l.marking.Contains(middle) {
				cause = RunnableGC
			} else if cause == Runnable && !l.sawGC.Contains(middle) {
				cause = Unknown
			}
			l.split.By[cause] += ns
			left -= ns
		}
	}
	var unseen int64
	for _, s := range rest {
		unseen += s.Len() - l.sawAll.Overlap(s)
	}
	unseen = min(unseen, left)
	l.split.By[Unknown] += unseen
	l.split.By[Running] += left - unseen
}
