package attribute

import (
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// A history is what one actor did in a window.
type history struct {
	w           *window
	actor       actor
	goroutine   uint64 // 0 for a thread
	role        Role
	isFinalizer bool
	isOnChain   bool // the walk in progress has come through it

	cCalls interval.List[model.CCall]

	lazyStates  lazy[states]
	lazyWaits   lazy[interval.List[model.Loss]]
	lazyStops   lazy[interval.List[sighting]]
	lazyThreads lazy[interval.List[sighting]]
	lazySamples lazy[interval.List[model.Sample]]

	// inC is its time in C during inCDuring, the span that was last asked about.
	inC       int64
	inCDuring interval.Span
}

// A sighting is a stack that a goroutine had from a span's start, or a thread that it was on.
type sighting struct {
	interval.Span
	value uint32
}

func (w *window) history(a actor) *history {
	if w.recent != nil && w.recent.actor == a {
		return w.recent
	}
	h := w.histories[a]
	if h == nil {
		h = &history{w: w, actor: a, goroutine: a.goroutine()}
		if h.goroutine != 0 {
			h.role = w.roleOf(h.goroutine)
			h.isFinalizer = w.roles[h.role].isFinalizer
			h.cCalls = interval.NewList(w.cCalls[h.goroutine])
		}
		w.histories[a] = h
	}
	w.recent = h
	return h
}

func (h *history) losses() []model.Loss {
	if h.goroutine == 0 { // those are the sums over many goroutines
		return nil
	}
	return h.w.lossesByGoroutine()[h.goroutine]
}

func (h *history) moves() []model.Move {
	if h.goroutine == 0 {
		return nil
	}
	return h.w.movesOf(h.goroutine)
}

// waits returns the times when it was blocked.
func (h *history) waits() *interval.List[model.Loss] {
	return h.lazyWaits.get(func() interval.List[model.Loss] {
		var waits []model.Loss
		losses := h.losses()
		for i := range losses {
			if losses[i].Kind == model.Blocked {
				waits = append(waits, losses[i])
			}
		}
		return interval.NewList(waits)
	})
}

// stops returns where it stopped, or came to a thread.
func (h *history) stops() *interval.List[sighting] {
	return h.lazyStops.get(func() interval.List[sighting] {
		moves, losses := h.moves(), h.losses()
		stops := make([]sighting, 0, len(moves)+len(losses))
		for i := range moves {
			if m := &moves[i]; m.Stack != 0 {
				stops = append(stops, sighting{m.Bounds(), uint32(m.Stack)})
			}
		}
		for i := range losses {
			if l := &losses[i]; l.Stack != 0 && l.IsSolid() {
				stops = append(stops, sighting{l.Span, uint32(l.Stack)})
			}
		}
		interval.Sort(stops)
		return interval.NewList(stops)
	})
}

// samples returns its CPU samples, but for those whose stacks say nothing.
func (h *history) samples() *interval.List[model.Sample] {
	return h.lazySamples.get(func() interval.List[model.Sample] {
		if h.goroutine == 0 || !h.w.hasSamples {
			return interval.List[model.Sample]{}
		}
		samples := slices.Clone(h.w.samplesOf(h.goroutine))
		return interval.NewList(slices.DeleteFunc(samples, func(s model.Sample) bool { return !h.w.isTelling(&s) }))
	})
}

// isTelling leaves out the samples in assembly that the runtime cannot follow a stack out of, such as time.now.
func (p *Process) isTelling(s *model.Sample) bool {
	stack := p.Stacks[s.Stack]
	if len(stack) == 0 {
		return s.Stack != 0
	}
	return stack.Site() >= 0 || mayBeCut(stack) || p.byStack[s.Stack].role() == p.roleOf(s.Goroutine)
}

// threadIn returns the thread that it was on in a span, or 0.
func (h *history) threadIn(s interval.Span) uint64 {
	threads := h.lazyThreads.get(func() interval.List[sighting] {
		var seen []sighting
		add := func(at int64, tid uint32) {
			if tid != 0 {
				seen = append(seen, sighting{interval.Span{Start: at, End: at}, tid})
			}
		}
		for _, m := range h.moves() {
			add(m.At, m.TID)
		}
		for _, sample := range h.w.samplesOf(h.goroutine) {
			add(sample.At, sample.TID)
		}
		for _, l := range h.losses() {
			add(l.End, l.TID)
		}
		interval.Sort(seen)
		return interval.NewList(seen)
	})
	found := threads.Before(s.Middle(), s.Start-reach)
	if found == nil {
		found = threads.After(s.Middle(), s.End+reach)
	}
	if found == nil {
		return 0
	}
	return uint64(found.value)
}

// seenAround returns the stacks with which it was seen last before the middle of a span, and next.
func (h *history) seenAround(s interval.Span) (before, after model.StackID) {
	at, near, stops := s.Middle(), s.Widen(reach), h.stops()
	stop, call := stops.Before(at, near.Start), h.cCalls.Before(at, near.Start)
	if call != nil && (stop == nil || call.Start >= stop.Start) {
		before = call.Stack
	} else if stop != nil {
		before = model.StackID(stop.value)
	}
	stop, call = stops.After(at, near.End), h.cCalls.After(at, near.End)
	if call != nil && (stop == nil || call.Start <= stop.Start) {
		after = call.Stack
	} else if stop != nil {
		after = model.StackID(stop.value)
	}
	return before, after
}

// stackIn returns the stack that says best what it did in a span.
func (h *history) stackIn(s interval.Span) (model.StackID, profile.Basis) {
	for _, c := range h.cCalls.Near(s) {
		if c.End > s.Start {
			return c.Stack, profile.Seen
		}
	}
	if sample := h.samples().After(s.Start, s.End); sample != nil {
		return sample.Stack, profile.Sampled
	}
	if stop := h.stops().After(s.Start, s.End); stop != nil {
		return model.StackID(stop.value), profile.Seen
	}
	return 0, profile.Seen
}

// timeInC returns how much of a span it is known to have spent in C.
func (h *history) timeInC(s interval.Span) int64 {
	if s != h.inCDuring {
		h.inC, h.inCDuring = 0, s
		for _, c := range h.cCalls.Near(s) {
			h.inC += c.Clip(s).Len()
		}
	}
	return h.inC
}
