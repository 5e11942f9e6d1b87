package attribute

import (
	"cmp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// A state is a time in which one event says what an actor was doing. Between
// its states, a goroutine ran its own code, but for the losses that are spread.
type state struct {
	interval.Span
	kind  stateKind
	index int32 // of the event, in the list that kind names
}

type stateKind uint8

const (
	inCall  stateKind = iota // states.calls
	unborn                   // states.birth
	paused                   // the window's pauses
	overdue                  // states.losses: its timer was due, and no CPU was free to fire it
	lost                     // states.losses
	inC                      // the history's cCalls
)

// states is an actor's time in a window, with each instant given to one event.
type states struct {
	list   interval.List[state]
	calls  []call
	losses []model.Loss
	birth  *model.Birth
	// spread is the losses that fill only a part of their spans, by their indexes.
	spread interval.List[state]
	// selects is how each of the losses goes on, if it is a wait in a select.
	selects []selectRun
}

// A stateBuilder collects what each event claims, most specific event first. Where
// claims overlap the earlier one wins, so states never do, whatever the report holds.
type stateBuilder struct{ claims []claim }

type claim struct {
	state
	order int
}

func (b *stateBuilder) take(s interval.Span, kind stateKind, index int) {
	if s.Len() > 0 {
		b.claims = append(b.claims, claim{state{s, kind, int32(index)}, len(b.claims)})
	}
}

// settle returns the states in order, and empties the builder.
func (b *stateBuilder) settle() []state {
	interval.Sort(b.claims)
	states := make([]state, 0, len(b.claims)+len(b.claims)/2)
	var free interval.Pool
	var taken interval.Set
	for rest := b.claims; len(rest) > 0; {
		// Most claims overlap no other, so each run of those that do is settled alone.
		run, count := rest[0].Span, 1
		for count < len(rest) && rest[count].Start < run.End {
			run.End = max(run.End, rest[count].End)
			count++
		}
		rivals := rest[:count]
		rest = rest[count:]
		if count == 1 {
			states = append(states, rivals[0].state)
			continue
		}
		// The usual case is a call of CUDA that lies inside its call of C.
		if outer, inner := &rivals[0], &rivals[1]; count == 2 && inner.order < outer.order && inner.End <= outer.End {
			before, after := outer.state, outer.state
			before.End, after.Start = inner.Start, inner.End
			for _, s := range [...]state{before, inner.state, after} {
				if s.Len() > 0 {
					states = append(states, s)
				}
			}
			continue
		}
		slices.SortFunc(rivals, func(a, b claim) int { return a.order - b.order })
		first := len(states)
		free.Reset(interval.Set{run})
		for _, c := range rivals {
			taken = free.Take(c.Span, taken[:0])
			for _, part := range taken {
				states = append(states, state{part, c.kind, c.index})
			}
		}
		slices.SortFunc(states[first:], func(a, b state) int { return cmp.Compare(a.Start, b.Start) })
	}
	b.claims = b.claims[:0]
	return states
}

func (h *history) states() *states { return h.lazyStates.get(h.findStates) }

func (h *history) findStates() states {
	st := states{calls: h.w.callsOf(h.actor), losses: h.losses()}
	b := &h.w.room.states
	for _, isOverhead := range [...]bool{true, false} {
		for i := range st.calls {
			if st.calls[i].isOverhead == isOverhead {
				b.take(st.calls[i].Span, inCall, i)
			}
		}
	}
	if h.goroutine != 0 {
		h.findGoStates(&st, b)
	}
	st.list = interval.NewList(b.settle())
	return st
}

func (h *history) findGoStates(st *states, b *stateBuilder) {
	st.birth = h.w.birthOf(h.goroutine)
	if st.birth != nil {
		b.take(interval.Span{Start: interval.Always.Start, End: st.birth.At}, unborn, 0)
	}
	var solid [model.LossKinds][]int32
	var spread []state
	for i := range st.losses {
		if l := &st.losses[i]; l.IsSolid() {
			solid[l.Kind] = append(solid[l.Kind], int32(i))
		} else {
			spread = append(spread, state{l.Span, lost, int32(i)})
		}
	}
	st.spread = interval.NewList(spread)
	st.selects = h.w.findSelectRuns(st.losses, solid[model.Blocked])

	h.takePauses(st, b, solid[model.Runnable], solid[model.Blocked])
	for _, i := range solid[model.Blocked] {
		b.take(h.w.overdue(&st.losses[i]), overdue, int(i))
	}
	// The kinds are in order: a wait inside an assist is the more specific.
	for _, indexes := range solid {
		for _, i := range indexes {
			b.take(st.losses[i].Span, lost, int(i))
		}
	}
	for i, c := range h.cCalls.Items() {
		if c.Len() >= model.LongCCall {
			b.take(c.Span, inC, i)
		}
	}
}

// takePauses charges a pause only to a goroutine that wanted to run: the one that
// stopped the world, one that was waiting for a CPU, or one whose sleep was due.
func (h *history) takePauses(st *states, b *stateBuilder, runnable, blocked []int32) {
	pauses := h.w.everyPause()
	if len(pauses.Items()) == 0 {
		return
	}
	take := func(during interval.Span, part func(*model.Pause) interval.Span) {
		from, to := pauses.Around(during)
		for i := from; i < to; i++ {
			b.take(part(&pauses.Items()[i]), paused, i)
		}
	}
	for _, i := range h.w.pausesBy(h.goroutine) {
		b.take(pauses.Items()[i].Span, paused, i)
	}
	for _, i := range runnable {
		wait := &st.losses[i]
		take(wait.Span, func(p *model.Pause) interval.Span { return p.Clip(wait.Span) })
	}
	for _, i := range blocked {
		if wait := &st.losses[i]; wait.Waker == 0 {
			take(wait.Span, func(p *model.Pause) interval.Span { return h.w.overslept(wait, p.Span) })
		}
	}
}
