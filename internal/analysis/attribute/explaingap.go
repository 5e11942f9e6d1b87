package attribute

import (
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// launchLatency is the most that the driver takes to start work that waits for
// nothing, counted from the launch's return. It is usually a tenth of this.
const launchLatency = 50_000

// explainGap returns the pieces of a part of a gap, which are good until the next.
func (e *explainer) explainGap(part *gapPart) []Piece {
	d := e.devices[part.device]
	e.pieces = e.pieces[:0]
	e.part = Place{Kind: part.kind, IsStartUp: part.Start < d.startUpEnd, IsBrief: part.isBrief()}
	shared := e.shared[part.device].get(func() interval.Set { return Busy(d.Others, e.span) })
	for s, isShared := range shared.Parts(part.Span) {
		switch {
		case isShared:
			e.addFor(0, s, s.Len(), &Place{Cause: profile.OtherProcess})
		case part.launch.isKnown:
			e.beforeWork(s, part)
		default:
			e.addFor(0, s, s.Len(), &Place{Cause: profile.Unknown, Doubt: profile.NoLaunch})
		}
	}
	return e.pieces
}

// beforeWork explains the time up to the end of the launch by what held the launcher.
// The rest is the driver's or the stream's: nothing that Go does then can matter.
func (e *explainer) beforeWork(s interval.Span, part *gapPart) {
	launch := &part.launch
	h := e.history(launch.by)
	before := s.Clip(interval.Span{Start: s.Start, End: launch.End})
	if launch.thread.isC() {
		e.byC(before, launch, part.whole.Start)
	} else {
		e.explain(h, before, launch.Start)
	}

	at := launch.place(profile.CUDAAPI)
	starting := s.Clip(interval.Span{Start: launch.End, End: launch.End + launchLatency})
	e.add(h, starting, starting.Len(), &at)

	queued := s.Clip(interval.Span{Start: launch.End + launchLatency, End: s.End})
	if queued.Len() == 0 {
		return
	}
	at = launch.barrier.place(profile.Queued)
	if at.Stack == 0 {
		at.Stack, at.Sender, at.Basis = launch.Stack, launch.Sender, launch.Basis
	}
	e.add(h, queued, queued.Len(), &at)
}

// byC explains the time before a launch from a thread of C's. Until the asker
// made its request, what held the asker is the cause. From then on it is C.
func (e *explainer) byC(s interval.Span, launch *Launch, gapStart int64) {
	asker := e.history(launch.by)
	asked := e.requestTime(launch, gapStart)
	inC := func(s interval.Span) {
		if piece := e.add(asker, s, s.Len(), &Place{Cause: profile.Native, Stack: launch.Stack, Basis: profile.Inferred}); piece != nil {
			piece.cThread = launch.thread.thread()
		}
	}
	outsideCUDA := func(s interval.Span) {
		before := s.Clip(interval.Span{Start: s.Start, End: asked})
		after := s.Clip(interval.Span{Start: asked, End: s.End})
		switch launch.request.kind {
		case byNobody:
			e.add(asker, before, before.Len(), &Place{Cause: profile.Unknown, Doubt: profile.NoCaller})
			inC(after)
		case bySeveral:
			e.add(asker, before, before.Len(), &Place{Cause: profile.Unknown, Doubt: profile.ManyCallers})
			inC(after)
		default:
			e.explain(asker, before, min(asked, launch.Start))
			e.eachCall(asker, after, func(s interval.Span, c *call) { e.inCall(asker, s, c) }, inC)
		}
	}
	e.eachCall(e.history(launch.thread), s, func(s interval.Span, c *call) {
		at := e.placeOf(&c.callSite, c.Start)
		if at.Stack == 0 && !c.isOverhead {
			at.Stack, at.Basis = launch.Stack, profile.Inferred
			if around := asker.cCalls.Before(s.Start+1, s.Start-reach); around != nil {
				at.Stack = around.Stack
			}
		}
		e.add(asker, s, s.Len(), &at)
	}, outsideCUDA)
}

// eachCall cuts a span into the parts that an actor spent in CUDA, and those between.
func (e *explainer) eachCall(h *history, s interval.Span, in func(interval.Span, *call), between func(interval.Span)) {
	if s.Len() == 0 {
		return
	}
	st := h.states()
	for _, state := range st.list.Near(s) {
		if state.kind != inCall {
			continue
		}
		part := state.Clip(s)
		between(interval.Span{Start: s.Start, End: part.Start})
		in(part, &st.calls[state.index])
		s.Start = part.End
	}
	between(s)
}

// requestTime returns the latest time at which a launch can have been asked for.
func (e *explainer) requestTime(launch *Launch, gapStart int64) int64 {
	switch r := launch.request; {
	case r.kind == bySeveral || r.kind == waiting || r.kind == returned && r.at >= gapStart:
		return r.at
	case r.kind == byNobody:
		return interval.Always.End
	}
	// The call was not reported, but a goroutine makes none while it waits.
	wait := e.history(launch.by).waits().Before(launch.Start+1, launch.Start+1)
	if wait != nil && wait.IsSolid() {
		return wait.Start
	}
	return interval.Always.End
}
