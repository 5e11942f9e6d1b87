package attribute

import (
	"slices"
	"sort"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/event"
)

// An actor is a goroutine, or a thread whose goroutine is not known.
type actor struct {
	goroutine uint64
	tid       uint32 // only without a goroutine
	isC       bool   // the thread is C's own: the hooks would have seen a goroutine on it
}

// key is a number, which is much faster to look up than the struct.
func (a actor) key() uint64 {
	if a.goroutine != 0 {
		return a.goroutine << 2
	}
	return uint64(a.tid)<<2 | event.Bit(a.isC)<<1 | 1
}

// A history is what one actor did. Each list is sorted.
type history struct {
	actor
	number        int32 // its place in Process.numbered
	role          Role
	namedBy       uint8 // the depth of the stack that gave the role
	isFinalizer   bool
	callCount     int
	calls         []int32 // indexes into Calls, without those inside another
	cCalls        []int32 // and into CCalls
	inCUpTo       []int64 // the length of each of those and all before it; only if any thread was throttled
	overhead      interval.Set
	solid, spread [model.LossKinds]*interval.List[*model.Loss] // mostly nil; there can be a goroutine for each launch
	stacks        sightings[model.StackID]                     // where it stopped, or came to a thread
	samples       sightings[model.StackID]
	threads       sightings[uint32] // only if any thread was throttled
	born          int64             // meaningful if there is a creator
	creator       uint64
}

func (p *Process) history(a actor) *history {
	h := p.histories[a.key()]
	if h == nil {
		h = &history{actor: a, number: int32(len(p.numbered))}
		p.histories[a.key()], p.numbered = h, append(p.numbered, h)
	}
	return h
}

// historyOf is history for readers, which may run concurrently.
func (p *Process) historyOf(a actor) *history {
	if h := p.histories[a.key()]; h != nil {
		return h
	}
	return &history{actor: a, number: -1}
}

// meet returns a goroutine's history, and names it by one of its stacks. A name
// of the system's gives way to the program's, or to that of a deeper stack: it
// may be of an init function's caller, a wrapper, or a stack that was cut short.
func (p *Process) meet(goroutine uint64, id model.StackID) *history {
	h := p.history(actor{goroutine: goroutine})
	if h.namedBy == certainly || id == 0 || goroutine == 0 {
		return h
	}
	stack := p.Stacks[id]
	if len(stack) == 0 {
		return h
	}
	start, depth := stack.Start(), uint8(min(len(stack), certainly-1))
	if start.Origin != event.System {
		depth = certainly
	}
	if depth > h.namedBy {
		if p.roleOf[start.Function] == 0 {
			p.roleOf[start.Function], p.roles = Role(len(p.roles)), append(p.roles, start)
		}
		h.role, h.isFinalizer, h.namedBy = p.roleOf[start.Function], stack.IsFinalizer(), depth
	}
	return h
}

// certainly is the history.namedBy that no other stack can better.
const certainly = 255

// StackOf returns a stack of a goroutine with that role. One that has not run
// yet has only the frame that starts it, which may be a wrapper's, so it gets its role's.
func (p *Process) StackOf(id model.StackID, who Role) event.Stack {
	stack := p.Stacks[id]
	if len(stack) == 1 && stack[0].Origin == event.System && who != 0 {
		return event.Stack{p.roles[who]}
	}
	return stack
}

// RoleName returns the function's name as pprof spells it, or "" if it is unknown.
func (p *Process) RoleName(r Role) string { return p.roles[r].Function }

// GoroutineName returns the function that a goroutine was started with, or "" if it is unknown.
func (p *Process) GoroutineName(goroutine uint64) string {
	if h := p.histories[actor{goroutine: goroutine}.key()]; h != nil {
		return p.RoleName(h.role)
	}
	return ""
}

func (p *Process) indexGoroutines() {
	onThread := func(h *history, at int64, tid uint32) {
		if len(p.Throttles) > 0 {
			h.threads.add(at, tid)
		}
	}
	sortByTime(p.Moves, func(m model.Move) int64 { return m.At })
	for _, m := range p.Moves {
		p.moves[m.TID] = append(p.moves[m.TID], m)
		h := p.meet(m.Goroutine, m.Stack)
		h.stacks.add(m.At, m.Stack)
		if onThread(h, m.At, m.TID); m.Age > 0 {
			h.born, h.creator = m.At-m.Age, m.Creator
		}
	}
	interval.Sort(p.CCalls)
	var h *history
	for i, c := range p.CCalls {
		if h == nil || h.goroutine != c.Goroutine || h.namedBy != certainly {
			h = p.meet(c.Goroutine, c.Stack)
		}
		h.cCalls = append(h.cCalls, int32(i))
	}
	for _, s := range p.Samples {
		h := p.meet(s.Goroutine, s.Stack)
		onThread(h, s.At, s.TID)
	}
	interval.Sort(p.Losses)
	for i := range p.Losses {
		l := &p.Losses[i]
		if l.Goroutine == 0 {
			continue
		}
		if l.WakerStack != 0 {
			p.meet(l.Waker, l.WakerStack)
		}
		h := p.meet(l.Goroutine, l.Stack)
		lists := &h.spread
		if onThread(h, l.End, l.TID); l.IsSolid() {
			lists = &h.solid
			h.stacks.add(l.Start, l.Stack)
		}
		if lists[l.Kind] == nil {
			lists[l.Kind] = new(interval.List[*model.Loss])
		}
		lists[l.Kind].Add(l)
	}
	interval.Sort(p.Pauses)
	for _, pause := range p.Pauses {
		p.stops.Add(pause)
		p.meet(pause.Goroutine, pause.Stack)
	}
	for _, s := range p.Samples {
		// The runtime cannot follow a stack out of some assembly, such as time.now.
		h, stack := p.history(actor{goroutine: s.Goroutine}), p.Stacks[s.Stack]
		if len(stack) == 0 || stack.Site() >= 0 || stack.Start().Function == p.RoleName(h.role) {
			h.samples.add(s.At, s.Stack)
		}
	}
	for _, h := range p.numbered {
		h.stacks.sort()
		h.samples.sort()
		h.threads.sort()
		h.threads = slices.Clone(slices.CompactFunc(h.threads, func(a, b sighting[uint32]) bool { return a.value == b.value }))
		if len(h.threads) > 0 {
			h.inCUpTo = make([]int64, len(h.cCalls))
			var total int64
			for i, call := range h.cCalls {
				total += p.CCalls[call].Len()
				h.inCUpTo[i] = total
			}
		}
	}
}

// cCallsIn returns the indexes of a goroutine's C calls that overlap a span.
func (p *Process) cCallsIn(h *history, f *interval.Finger, s interval.Span) []int32 {
	list := h.cCalls[f.Search(len(h.cCalls), func(i int) bool { return p.CCalls[h.cCalls[i]].End > s.Start }):]
	n := 0
	for n < len(list) && p.CCalls[list[n]].Start < s.End {
		n++
	}
	return list[:n]
}

// seenAround returns the stacks with which a goroutine was last seen before a time, and next.
func (l *level) seenAround(at int64) (before, after model.StackID) {
	stops, calls := l.h.stacks, l.h.cCalls
	stop := l.near.stacks.Search(len(stops), func(i int) bool { return stops[i].at >= at })
	call := l.near.cCalls.Search(len(calls), func(i int) bool { return l.CCalls[calls[i]].Start >= at })
	if call > 0 && (stop == 0 || l.CCalls[calls[call-1]].Start >= stops[stop-1].at) {
		before = l.CCalls[calls[call-1]].Stack
	} else if stop > 0 {
		before = stops[stop-1].value
	}
	if call < len(calls) && (stop == len(stops) || l.CCalls[calls[call]].Start <= stops[stop].at) {
		after = l.CCalls[calls[call]].Stack
	} else if stop < len(stops) {
		after = stops[stop].value
	}
	return before, after
}

// timeInC returns how much of a span a goroutine is known to have spent in C.
func (p *Process) timeInC(h *history, s interval.Span) int64 {
	upTo := func(at int64) int64 {
		next := sort.Search(len(h.cCalls), func(i int) bool { return p.CCalls[h.cCalls[i]].Start > at })
		if next == 0 {
			return 0
		}
		return h.inCUpTo[next-1] - max(p.CCalls[h.cCalls[next-1]].End-at, 0)
	}
	return upTo(s.End) - upTo(s.Start)
}

// lastCCall returns the last C call that a goroutine began by a time, or nil.
func (p *Process) lastCCall(h *history, f *interval.Finger, at int64) *model.CCall {
	if next := f.Search(len(h.cCalls), func(i int) bool { return p.CCalls[h.cCalls[i]].Start > at }); next > 0 {
		return &p.CCalls[h.cCalls[next-1]]
	}
	return nil
}
