package trace

import (
	"time"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/outlet"
)

const (
	budgetWindow = int64(100 * time.Millisecond)
	// maxOverflows is how many start functions have sums of their own in a window.
	maxOverflows = 64

	// When wakers have had this many spans in a window, short waits no longer
	// divide their bundles. Two that take turns would use up any budget so.
	wakersAreBusy = 300
	// At this many, their spans of up to rankedBundle are bundled too. A sum
	// that keeps its goroutine and its waker says more than an overflow.
	wakersAreCrowded = 2500
)

// A class of spans has a budget of events for each window, past which its spans
// are summed over goroutines.
type class uint8

const (
	classOther class = iota
	// classWaker is the waits of wakers that are no doing of the collector's.
	classWaker
	// classNeeded is what a gap's cause cannot be told without.
	classNeeded
	classCount
)

var (
	// The callers' budget is 20 spans for each request, in a server with 20,000 a second.
	budgets = [classCount]int{classOther: 400, classWaker: 600, classNeeded: 40000}
	// Creations have budgets of their own, past which they are left out. They
	// hold no time, and must not take the place of spans that do.
	creationBudgets = [classCount]int{classOther: 100, classWaker: 100, classNeeded: 4000}
)

// A budget is what has been used in the current window.
type budget struct {
	scale            int // multiplies every limit
	windowEnd        int64
	spent, creations [classCount]int
	overflows        []overflow

	// The trail delays spending, so the wakers' spans are counted as they come too.
	wakerWindowEnd int64
	wakerSpans     int
}

// An overflow sums the spans past a budget.
type overflow struct {
	start  outlet.FrameNumber // of their goroutines; NoFrame for any
	needed bool
	sum    span
}

func (m *merger) sumsLongSpans(g *goroutine) bool {
	return g.rank == wakerRank && m.budget.wakerSpans >= m.budget.scale*wakersAreCrowded
}

// dividesWaker reports whether a wait of g, of that length, is exact enough for
// it to matter what its waker lost before the end of it, and what after.
func (m *merger) dividesWaker(g *goroutine, length int64) bool {
	switch {
	case length < longSpan:
		return g.rank > 0 && m.budget.wakerSpans < m.budget.scale*wakersAreBusy
	case length < rankedBundle && m.sumsLongSpans(g):
		return false
	}
	return m.trail.isOn
}

// send takes a span or a sum that is complete.
func (m *merger) send(g *goroutine, s *span) {
	if b := &m.budget; s.end > b.wakerWindowEnd {
		b.wakerWindowEnd, b.wakerSpans = s.end+budgetWindow, 0
	}
	c := classOther
	switch {
	case g.rank == callerRank:
		if s.kind == event.Blocked && s.waker != 0 {
			m.followWait(s)
		}
		m.spend(g.id, g.start, s, classNeeded, false)
		return
	case g.rank > 0 && s.ofGC:
		c = classNeeded
	case g.rank > 0:
		c = classWaker
		m.budget.wakerSpans++
	}
	if m.trail.isOn {
		m.hold(g, s, c)
	} else {
		m.spend(g.id, g.start, s, c, false)
	}
}

// spend emits a span if its class has room. One that a walk from a caller has
// passed may go on to use the first half of the callers' budget.
func (m *merger) spend(goroutine uint64, start outlet.FrameNumber, s *span, c class, isNeeded bool) {
	b := &m.budget
	if s.end > b.windowEnd {
		m.flushOverflows()
		b.windowEnd, b.spent, b.creations = s.end+budgetWindow, [classCount]int{}, [classCount]int{}
	}
	spent, limits := &b.spent, &budgets
	if s.kind == event.Created {
		spent, limits = &b.creations, &creationBudgets
	}
	if isNeeded && spent[c] >= b.scale*limits[c] && spent[classNeeded] < b.scale*limits[classNeeded]/2 {
		c = classNeeded
	}
	spent[c]++
	switch hasRoom := spent[c] <= b.scale*limits[c]; {
	case s.kind == event.Created && hasRoom:
		m.created(goroutine, start, *s)
	case s.kind == event.Created:
	case hasRoom:
		m.emit(goroutine, s, m.stacks.at(s.stack).number(m.out))
	default:
		m.overflow(start, c == classNeeded, s)
	}
}

func (m *merger) isSameFunction(a, b outlet.FrameNumber) bool {
	frames := m.out.Frames
	return a == b || a != outlet.NoFrame && b != outlet.NoFrame && frames.At(a).Function == frames.At(b).Function
}

func (m *merger) overflow(start outlet.FrameNumber, needed bool, s *span) {
	b := &m.budget
	for i := range b.overflows {
		if o := &b.overflows[i]; o.sum.kind == s.kind && o.needed == needed && m.isSameFunction(o.start, start) {
			o.sum.absorb(s)
			return
		}
	}
	if len(b.overflows) >= maxOverflows && start != outlet.NoFrame {
		m.overflow(outlet.NoFrame, needed, s)
	} else {
		b.overflows = append(b.overflows, overflow{start, needed, *s})
	}
}

func (m *merger) flushOverflows() {
	b := &m.budget
	for i := range b.overflows {
		o, id := &b.overflows[i], event.NoStack
		sum := span{kind: o.sum.kind, start: o.sum.start, end: o.sum.end, busy: o.sum.busy, count: o.sum.count}
		sum.reason = reasonOverflow
		if o.needed {
			sum.reason = reasonOverflowCallers
		}
		if o.start != outlet.NoFrame {
			id = m.out.StackID(event.Stack{m.out.Frames.At(o.start)})
		}
		m.emit(0, &sum, id)
	}
	b.overflows = b.overflows[:0]
}

func (m *merger) emit(goroutine uint64, s *span, stack event.StackID) {
	e := event.Event{
		Kind: s.kind, Start: s.start, End: s.end, Goroutine: goroutine, Thread: uint64(s.tid), Reason: m.stacks.reasons[s.reason],
		Busy: uint64(s.busy), Count: uint64(s.count), Stack: stack,
	}
	if s.kind == event.Runnable {
		e.Holder, e.HolderStack = s.waker, m.stacks.at(s.wakerStack).number(m.out)
	} else {
		e.Waker, e.WakerStack = s.waker, m.stacks.at(s.wakerStack).number(m.out)
		e.Timer, e.Late = event.Bit(s.byTimer), uint64(s.late)
	}
	m.out.Emit(e)
}
