package attribute

import (
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// An explainer gives each nanosecond of a span in its window one cause.
type explainer struct {
	*window
	causesOnly   bool // nobody will look at the places
	keepsWaiters bool
	alone        bool // a wait stays a wait, whatever the waker did

	pieces []Piece // in no order
	holes  []hole  // of each goroutine on the chain, one after the other
	part   Place   // what all pieces of the gap in hand have in common
	walk
}

// A walk is how far along a chain an explainer has come.
type walk struct {
	via                Chain
	waiter             *Waiter
	depth, spreadWaits int
	wakerStack         model.StackID // where the goroutine in hand will end the last one's wait
}

// A hole is a time between a goroutine's states.
type hole struct {
	interval.Span
	left int64 // that no spread loss has taken
}

// add returns the new piece, which is good until the next, or nil if there is none.
func (e *explainer) add(h *history, s interval.Span, ns int64, at *Place) *Piece {
	if ns <= 0 {
		return nil
	}
	e.pieces = append(e.pieces, Piece{})
	piece := &e.pieces[len(e.pieces)-1]
	piece.Span, piece.Time, piece.Goroutine, piece.Waiter = s, ns, h.goroutine, e.waiter
	piece.Place = *at
	if at.Cause == profile.Native && e.NativeSamples.Len() > 0 {
		piece.pool = nativePool
		if h.actor.isC() {
			piece.cThread = h.actor.thread()
		}
	}
	piece.Who, piece.Via = h.role, e.via
	piece.Kind, piece.IsStartUp, piece.IsBrief = e.part.Kind, e.part.IsStartUp, e.part.IsBrief
	return piece
}

// addFor is add for a culprit whose own time is not looked into.
func (e *explainer) addFor(goroutine uint64, s interval.Span, ns int64, at *Place) {
	e.add(e.history(goroutineActor(goroutine)), s, ns, at)
}

// explainRange returns the pieces of a part of a range, which are good until the next.
func (e *explainer) explainRange(part *rangePart) []Piece {
	e.pieces, e.part = e.pieces[:0], Place{Kind: profile.InRange}
	h := e.history(part.owner)
	if part.isCrowded {
		e.add(h, part.Span, part.Len(), &Place{Cause: profile.Unknown, Doubt: profile.ManyRanges})
	} else {
		e.explain(h, part.Span, part.whole.End)
	}
	return e.pieces
}

// explain adds the pieces of an actor's time in a span. At until it did what the span led up to.
// Past the first actor of a chain, the pieces can fall short, where the report does not show what it did.
func (e *explainer) explain(h *history, s interval.Span, until int64) {
	if s.Len() == 0 {
		return
	}
	st, firstHole := h.states(), len(e.holes)
	at := s.Start
	for _, state := range st.list.Near(s) {
		part := state.Clip(s)
		if part.Start > at {
			e.holes = append(e.holes, hole{interval.Span{Start: at, End: part.Start}, part.Start - at})
		}
		at = part.End
		switch state.kind {
		case inCall:
			e.inCall(h, part, &st.calls[state.index])
		case unborn:
			e.unborn(h, part, st.birth)
		case paused:
			e.paused(part, &e.everyPause().Items()[state.index])
		case overdue:
			e.runnable(h, part, &st.losses[state.index])
		case lost:
			e.lost(h, part, state.index, until)
		case inC:
			e.onCPU(h, part, part.Len(), Place{Cause: profile.Native, Stack: h.cCalls.Items()[state.index].Stack})
		}
	}
	if at < s.End {
		e.holes = append(e.holes, hole{interval.Span{Start: at, End: s.End}, s.End - at})
	}
	if len(e.holes) > firstHole {
		e.fill(h, s, e.holes[firstHole:])
		e.holes = e.holes[:firstHole]
	}
}

func (e *explainer) inCall(h *history, s interval.Span, c *call) {
	at := e.placeOf(&c.callSite, c.Start)
	e.add(h, s, s.Len(), &at)
}

var causeOfLoss = [model.LossKinds]profile.Cause{
	model.Runnable: profile.Runnable, model.BehindProfiler: profile.Profiler, model.Blocked: profile.Blocked, model.WaitingForGC: profile.GCWait,
	model.ParkedInAssist: profile.Assist, model.Assist: profile.Assist, model.Sweep: profile.Sweep,
}

func (e *explainer) lost(h *history, s interval.Span, index int32, until int64) {
	switch loss := &h.states().losses[index]; loss.Kind {
	case model.Blocked:
		e.waited(h, s, index, until)
	case model.Runnable:
		e.runnable(h, s, loss)
	default:
		at := Place{Cause: causeOfLoss[loss.Kind], Stack: loss.Stack}
		if len(e.slowStoppers) > 0 && e.isSlowerThanMarking(loss) {
			at.pool = stoppersPool
		}
		e.add(h, s, s.Len(), &at)
	}
}

// contended is the length from which a wait for a CPU means that all were taken.
// A shorter one is mostly the time that it takes to wake an idle thread.
const contended = 500_000

// runnable explains a span in which a goroutine waited for a CPU.
func (e *explainer) runnable(h *history, s interval.Span, wait *model.Loss) {
	at := Place{Stack: wait.Stack}
	isContended := !e.alone && (wait.Late > 0 || wait.Holder != 0 && wait.Len() >= contended)
	if isContended && e.hasSamples {
		at.pool = cpusPool
	}
	add := func(part interval.Span, cause profile.Cause) {
		at.Cause = cause
		piece := e.add(h, part, part.Len(), &at)
		if isContended && !e.hasSamples && !e.causesOnly && e.Stacks[wait.HolderStack].Site() >= 0 {
			piece.Place = piece.behind(wait.HolderStack, e.roleOf(wait.Holder))
		}
	}
	// Marking is known from the cycles, even where the rest of the GC's events were lost.
	for part, isMarking := range e.marking.Parts(s) {
		if isMarking {
			add(part, profile.RunnableGC)
			continue
		}
		for part, sawGC := range e.sawGC.Parts(part) {
			if sawGC {
				add(part, profile.Runnable)
			} else {
				e.add(h, part, part.Len(), &Place{Cause: profile.Unknown, Stack: wait.Stack})
			}
		}
	}
}

// fill shares out the holes in a span: first to the spread losses, in proportion
// to their overlap, and then to the program's own code wherever the hooks would
// have seen anything else.
func (e *explainer) fill(h *history, s interval.Span, holes []hole) {
	if h.goroutine == 0 {
		at := Place{Cause: profile.Unknown}
		if h.actor.isC() {
			at.Cause = profile.Native
		}
		for _, hole := range holes {
			e.add(h, hole.Span, hole.left, &at)
		}
		return
	}

	st := h.states()
	near := st.spread.Near(s)
	var kinds uint
	for _, sum := range near {
		kinds |= 1 << st.losses[sum.index].Kind
	}
	for kind := model.LossKind(0); kinds>>kind != 0; kind++ {
		if kinds>>kind&1 == 0 {
			continue
		}
		for _, sum := range near {
			if loss := &st.losses[sum.index]; loss.Kind == kind {
				e.spread(h, loss, holes)
			}
		}
	}

	for _, hole := range holes {
		unseen := min(hole.Len()-e.sawAll.Overlap(hole.Span), hole.left)
		if e.depth == 0 {
			e.add(h, hole.Span, unseen, &Place{Cause: profile.Unknown})
		} else if !e.isFullyRecorded(h, hole.Span) {
			continue
		}
		at := Place{Cause: profile.Running, Basis: profile.Between, pool: ownPool}
		if !e.causesOnly {
			at.Stack, at.Next = h.seenAround(hole.Span)
			if at.Next == 0 {
				at.Next = e.wakerStack
			}
		}
		e.onCPU(h, hole.Span, hole.left-unseen, at)
	}
}

// isFullyRecorded reports whether a waker ran in a span for which it has no
// events. Older hooks summed away the waits of all but those that they sampled.
func (e *explainer) isFullyRecorded(h *history, s interval.Span) bool {
	return e.hasChains || h.samples().After(s.Start-reach, s.End+reach) != nil
}

func (e *explainer) spread(h *history, loss *model.Loss, holes []hole) {
	at := Place{Cause: causeOfLoss[loss.Kind], Stack: loss.Stack}
	if at.Cause == profile.Runnable && e.Process.marking.Contains(loss.Middle()) {
		at.Cause = profile.RunnableGC
	} else if at.Cause == profile.Runnable && !e.Process.sawGC.Contains(loss.Middle()) {
		at.Cause = profile.Unknown
	}
	var overlap, given int64
	for i := firstHoleAfter(holes, loss.Start); i < len(holes) && holes[i].Start < loss.End; i++ {
		hole := &holes[i]
		s := hole.Clip(loss.Span)
		overlap += s.Len()
		ns := min(profile.Scale(loss.Busy, overlap, loss.Len())-given, hole.left, s.Len())
		given += ns
		hole.left -= ns
		if ns == s.Len() { // it must not pass for solid, since others share the span
			s = hole.Span
		}
		switch {
		case at.Cause != profile.Blocked:
			e.add(h, s, ns, &at)
		case loss.Waker == 0 || e.alone:
			e.blocked(h, s, ns, loss, loss)
		case e.history(goroutineActor(loss.Waker)).isOnChain:
			// The two took turns. This is the time in which the other ran, and so did not wait for this one.
		case e.locks[loss.Stack] != 0:
			e.follow(h, s, ns, wakeUp{LockLink, loss, loss})
		default:
			e.follow(h, s, ns, wakeUp{WakeLink, loss, loss})
		}
	}
}

func firstHoleAfter(holes []hole, at int64) int {
	low, high := 0, len(holes)
	for low < high {
		middle := (low + high) / 2
		if holes[middle].End > at {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low
}

// onCPU adds time in which a goroutine had a thread, less the shares of it in
// which the system kept that thread waiting, or handled its page faults.
func (e *explainer) onCPU(h *history, s interval.Span, ns int64, at Place) {
	var off, faulting int64
	if len(e.throttles)+len(e.pagings) > 0 {
		off, faulting = e.inSystem(h, s, ns, at.Cause == profile.Native)
	}
	e.add(h, s, ns-off-faulting, &at)
	at.Cause = profile.Throttled
	e.add(h, s, off, &at)
	at.Cause = profile.Paging
	e.add(h, s, faulting, &at)
}

// inSystem returns those two shares. The system gives only a thread's totals for each report, and not when in it
// the thread lost them. So all of the thread's time in a report loses the same part.
func (e *explainer) inSystem(h *history, s interval.Span, ns int64, isInC bool) (off, faulting int64) {
	tid := h.threadIn(s)
	within := func(report interval.Span) int64 { return profile.Scale(ns, report.Clip(s).Len(), s.Len()) }
	if throttles := e.throttles[tid]; throttles != nil {
		for _, t := range throttles.Near(s) {
			wanted := t.Off + t.On
			if isInC && t.End > s.Start { // C can sleep, and wants no CPU then
				wanted = max(wanted, h.timeInC(t.Span))
			}
			off += profile.Scale(within(t.Span), t.Off, wanted)
		}
	}
	off = min(off, ns)
	if pagings := e.pagings[tid]; pagings != nil && !isInC {
		for _, p := range pagings.Near(s) {
			faulting += profile.Scale(within(p.Span), p.Faulting, max(p.Running, p.Faulting))
		}
	}
	return off, min(faulting, ns-off)
}
