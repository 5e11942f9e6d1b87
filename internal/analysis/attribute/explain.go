package attribute

import (
	"cmp"
	"math"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// maxHops is how many wakers deep the GC's delays are followed.
const maxHops = 3

// An explainer gives each nanosecond of a span one cause. It takes pieces out
// of the time that is still unexplained, most specific cause first, so the
// causes add up whatever the report holds.
type explainer struct {
	*Process
	levels [maxHops + 1]level
	pieces []Piece // in no order
	alone  bool    // a wait stays a wait, whatever the waker did
}

// A level is the working state for one goroutine of a chain of wakers. Past the
// first, it yields only the pieces whose cause passes on to those that wait.
type level struct {
	*explainer
	h       *history
	depth   uint8
	rest    interval.Pool
	taken   interval.Set
	blocked interval.Pool // of one wait, what the waker did not lose
	left    []int64       // for each span of a set, the time that no spread piece has
	near    struct {
		solid, spread                                                 [model.LossKinds]interval.Finger
		calls, cCalls, stacks, threads, stops, marking, sawGC, sawAll interval.Finger
	}
}

// Explain returns, in order, the pieces of a goroutine's time in a span.
func (p *Process) Explain(goroutine uint64, s interval.Span) []Piece {
	e := &explainer{Process: p}
	e.explain(p.historyOf(actor{goroutine: goroutine}), s, 0)
	sortPieces(e.pieces)
	return e.pieces
}

func (e *explainer) begin(h *history, window interval.Span, depth uint8) *level {
	l := &e.levels[depth]
	l.explainer, l.h, l.depth = e, h, depth
	if window.Len() > 0 {
		l.rest.Reset(interval.Set{window})
	} else {
		l.rest.Reset(nil)
	}
	return l
}

func (e *explainer) explain(h *history, window interval.Span, depth uint8) {
	if window.Len() == 0 {
		return
	}
	l := e.begin(h, window, depth)
	if l.inCUDA(h, window, 0); h.goroutine != 0 {
		l.inGo(window)
	} else if h.isC {
		l.charge(window, Place{Cause: Native})
	} else {
		l.charge(window, Place{Cause: Unknown})
	}
}

func (l *level) inGo(window interval.Span) {
	h := l.h
	if h.born > window.Start && h.creator != 0 && !l.alone {
		_, first := l.seenAround(h.born)
		from := len(l.pieces)
		l.waited(&model.Loss{Span: interval.Span{Start: window.Start, End: h.born}, Waker: h.creator, Stack: first})
		for i := from; i < len(l.pieces); i++ {
			l.pieces[i].IsUnborn = l.pieces[i].Cause == Blocked
		}
	}
	l.pauses(window)
	for kind := range model.LossKinds {
		for _, loss := range h.solid[kind].Near(&l.near.solid[kind], window) {
			l.solid(loss)
		}
	}
	for _, i := range l.cCallsIn(h, &l.near.cCalls, window) {
		if c := &l.CCalls[i]; c.Len() >= model.LongCCall {
			for _, s := range l.take(c.Span) {
				l.onCPU(s, s.Len(), Place{Cause: Native, Stack: c.Stack})
			}
		}
	}
	l.remainder(window)
}

// take returns the unexplained parts of s, which are good until the next take.
func (l *level) take(s interval.Span) interval.Set {
	l.taken = l.rest.Take(s, l.taken[:0])
	return l.taken
}

// add returns the new piece, which is good until the next, or nil if there is none.
func (l *level) add(s interval.Span, ns int64, at Place) *Piece {
	if ns <= 0 || l.depth > 0 && !at.Cause.passesOn() {
		return nil
	}
	at.Who, at.Hops = l.h.role, l.depth
	l.pieces = append(l.pieces, Piece{Span: s, Time: ns, Goroutine: l.h.goroutine, Place: at})
	return &l.pieces[len(l.pieces)-1]
}

// charge gives what is unexplained of s to one place.
func (l *level) charge(s interval.Span, at Place) {
	for _, part := range l.take(s) {
		l.add(part, part.Len(), at)
	}
}

// pauses charges a pause only to a goroutine that wanted to run: the one that
// stopped the world, one that was waiting for a CPU, or one whose sleep was due.
func (l *level) pauses(window interval.Span) {
	for _, p := range l.stops.Near(&l.near.stops, window) {
		first := len(l.pieces)
		at := Place{Cause: STW, Stack: p.Stack, Reason: p.Reason, IsGCPause: p.Kind == model.PauseGC}
		if p.Kind == model.PauseProfiler {
			at.Cause = Profiler
		} else if at.IsGCPause && l.Stacks[p.Stack].Site() < 0 { // a worker's: the cycle's start says more
			if c := l.cycleAt(p.Start); c != nil {
				at.Stack = cmp.Or(c.Stack, at.Stack)
			}
		}
		if p.Goroutine == l.h.goroutine {
			l.charge(p.Span, at)
		}
		for _, wait := range l.h.solid[model.Runnable].Touching(p.Clip(window)) {
			l.charge(wait.Clip(p.Span), at)
		}
		for _, wait := range l.h.solid[model.Blocked].Touching(p.Clip(window)) {
			l.charge(l.overslept(wait, p.Span), at)
		}
		for i := first; i < len(l.pieces); i++ {
			l.pieces[i].Goroutine, l.pieces[i].Who = p.Goroutine, l.historyOf(actor{goroutine: p.Goroutine}).role
		}
	}
}

var causeOfLoss = [model.LossKinds]Cause{
	model.Runnable: Runnable, model.BehindProfiler: Profiler, model.Blocked: Blocked, model.WaitingForGC: GCWait,
	model.ParkedInAssist: Assist, model.Assist: Assist, model.Sweep: Sweep,
}

// CauseOf returns the cause that a kind of loss is, taken alone.
func CauseOf(kind model.LossKind) Cause { return causeOfLoss[kind] }

func (l *level) solid(loss *model.Loss) {
	switch loss.Kind {
	case model.Blocked:
		l.waited(loss)
	case model.Runnable:
		// Marking is known from the cycles, even where the rest of the GC's events were lost.
		for _, s := range l.marking.Near(&l.near.marking, loss.Span) {
			l.charge(s.Clip(loss.Span), Place{Cause: RunnableGC, Stack: loss.Stack})
		}
		for _, s := range l.sawGC.Near(&l.near.sawGC, loss.Span) {
			l.charge(s.Clip(loss.Span), Place{Cause: Runnable, Stack: loss.Stack})
		}
		l.charge(loss.Span, Place{Cause: Unknown, Stack: loss.Stack})
	default:
		l.charge(loss.Span, Place{Cause: causeOfLoss[loss.Kind], Stack: loss.Stack})
	}
}

func (l *level) resetLeft(rest interval.Set) {
	l.left = l.left[:0]
	for _, s := range rest {
		l.left = append(l.left, s.Len())
	}
}

// scale returns n * part / whole.
func scale(n, part, whole int64) int64 {
	return int64(math.Round(float64(n) * float64(part) / float64(max(whole, 1))))
}

// remainder shares out what no solid piece explains: first to the merged
// losses, in proportion to their overlap, and then to the program's own code
// wherever the hooks would have seen anything else.
func (l *level) remainder(window interval.Span) {
	rest := l.rest.Left()
	if len(rest) == 0 {
		return
	}
	l.resetLeft(rest)
	for kind := range model.LossKinds {
		for _, loss := range l.h.spread[kind].Near(&l.near.spread[kind], window) {
			l.spread(loss, rest)
		}
	}
	if l.depth > 0 {
		return
	}
	for i, s := range rest {
		unseen := min(s.Len()-l.sawAll.Near(&l.near.sawAll, s).Overlap(s), l.left[i])
		l.add(s, unseen, Place{Cause: Unknown})
		at := Place{Cause: Running, Basis: Between}
		at.Stack, at.Next = l.seenAround(s.Middle())
		l.onCPU(s, l.left[i]-unseen, at)
	}
}

func (l *level) spread(loss *model.Loss, rest interval.Set) {
	at := Place{Cause: causeOfLoss[loss.Kind], Stack: loss.Stack}
	if at.Cause == Runnable && l.marking.Contains(loss.Middle()) {
		at.Cause = RunnableGC
	} else if at.Cause == Runnable && !l.sawGC.Contains(loss.Middle()) {
		at.Cause = Unknown
	}
	var overlap, given int64
	for i, to := rest.Around(loss.Span); i < to; i++ {
		s := rest[i].Clip(loss.Span)
		overlap += s.Len()
		ns := min(scale(loss.Busy, overlap, loss.Len())-given, l.left[i], s.Len())
		given, l.left[i] = given+ns, l.left[i]-ns
		if ns == s.Len() { // it must not pass for solid, since others share the span
			s = rest[i]
		}
		if at.Cause == Blocked {
			l.addWait(s, ns, loss)
		} else {
			l.add(s, ns, at)
		}
	}
}

// onCPU adds time in which the goroutine had a thread, less the share of it for
// which the system kept that thread waiting.
func (l *level) onCPU(s interval.Span, ns int64, at Place) {
	var off int64
	if len(l.h.threads) > 0 {
		before, after := l.h.threads.around(&l.near.threads, s.Middle())
		for _, t := range l.throttles[cmp.Or(before, after)].Touching(s) {
			wanted := t.Off + t.On
			if at.Cause == Native { // C can sleep, and wants no CPU then
				wanted = max(wanted, l.timeInC(l.h, t.Span))
			}
			off += scale(scale(ns, t.Clip(s).Len(), s.Len()), t.Off, wanted)
		}
	}
	off = min(off, ns)
	l.add(s, ns-off, at)
	at.Cause = Throttled
	l.add(s, off, at)
}
