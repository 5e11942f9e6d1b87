package trace

import (
	"time"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/outlet"
)

const (
	// A span of longSpan or more is reported alone: half of the smallest GPU
	// gap that the analysis looks at by default.
	longSpan = int64(50 * time.Microsecond)
	// Shorter ones are bundled over at most this long, for a goroutine with a
	// rank and for any other.
	rankedBundle = int64(time.Millisecond)
	otherBundle  = int64(20 * time.Millisecond)
	// A bundle never reaches across a C call or a wake-up unless it holds less
	// than this, which is thus the most that can be put on the wrong side.
	negligible = int64(5 * time.Microsecond)
	// bundleSums is how many different kinds and stacks a bundle holds.
	bundleSums = 6

	budgetWindow = int64(100 * time.Millisecond)
	// maxOverflows is how many start functions have sums of their own in a window.
	maxOverflows = 64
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

var budgets = [classCount]int{classOther: 400, classWaker: 1000, classNeeded: 10000}

// A span is time that a goroutine lost, or a sum of such.
type span struct {
	start, end        int64
	busy, count       int64
	waker             uint64
	reason            string
	stack, wakerStack *stack
	tid               uint32
	kind              event.Kind
	alone             bool // not to be merged, however short
	ofGC              bool // the collector may be to blame
}

func (sum *span) absorb(s *span) {
	sum.start, sum.end = min(sum.start, s.start), max(sum.end, s.end)
	sum.busy += s.busy
	sum.count += s.count
	sum.tid, sum.ofGC = s.tid, sum.ofGC || s.ofGC
	if sum.reason != s.reason {
		sum.reason = event.ReasonMixed
	}
	if sum.waker != s.waker {
		sum.waker, sum.wakerStack = 0, nil
	}
}

// A bundle sums one goroutine's short spans by kind and stack.
type bundle struct {
	owner       *goroutine
	index       int // in merger.open
	start, busy int64
	used        int
	sums        [bundleSums]span
}

// absorb returns false if there is no room.
func (b *bundle) absorb(s *span) bool {
	i := 0
	for i < b.used && (b.sums[i].kind != s.kind || b.sums[i].stack != s.stack) {
		i++
	}
	switch {
	case i < b.used:
		b.sums[i].absorb(s)
	case i < len(b.sums):
		b.sums[i], b.used = *s, i+1
	default:
		return false
	}
	b.busy += s.busy
	return true
}

// An overflow sums the spans past a budget.
type overflow struct {
	start  *event.Frame // of their goroutines; nil for any
	needed bool
	sum    span
}

// A merger bounds the number of events without losing any time from the totals.
type merger struct {
	out *outlet.Outlet
	// open holds the bundles in use, and past its length the ones to reuse.
	open []*bundle

	windowEnd int64
	spent     [classCount]int
	overflows []overflow
}

func newMerger(out *outlet.Outlet) merger { return merger{out: out} }

func (m *merger) add(g *goroutine, s *span) {
	s.busy, s.count = s.end-s.start, 1
	if s.alone || s.busy >= longSpan {
		m.close(g)
		m.send(g, s)
		return
	}
	limit := otherBundle
	if g.rank > 0 {
		limit = rankedBundle
	}
	if g.bundle != nil && s.end-g.bundle.start <= limit && g.bundle.absorb(s) {
		return
	}
	m.close(g)
	n := len(m.open)
	if n < cap(m.open) && m.open[:n+1][n] != nil {
		m.open = m.open[:n+1]
	} else if n >= maxBundles {
		m.send(g, s)
		return
	} else {
		m.open = append(m.open, new(bundle))
	}
	b := m.open[n]
	b.owner, b.index, b.start, b.busy, b.used, g.bundle = g, n, s.start, 0, 0, b
	b.absorb(s)
}

// maxBundles bounds their memory. So many goroutines are past every budget anyway.
const maxBundles = 2048

// divide keeps what g has lost so far apart from what it loses next.
func (m *merger) divide(g *goroutine) {
	if g.bundle != nil && g.bundle.busy >= negligible {
		m.close(g)
	}
}

func (m *merger) close(g *goroutine) {
	b := g.bundle
	if b == nil {
		return
	}
	for i := range b.sums[:b.used] {
		m.send(g, &b.sums[i])
	}
	last := len(m.open) - 1
	m.open[b.index], m.open[last] = m.open[last], b
	m.open[b.index].index = b.index
	m.open, g.bundle = m.open[:last], nil
}

func (m *merger) flush() {
	for len(m.open) > 0 {
		m.close(m.open[len(m.open)-1].owner)
	}
	m.flushOverflows()
}

func (m *merger) send(g *goroutine, s *span) {
	if s.end > m.windowEnd {
		m.flushOverflows()
		m.windowEnd, m.spent = s.end+budgetWindow, [classCount]int{}
	}
	c := classOther
	if g.rank == callerRank || g.rank > 0 && s.ofGC {
		c = classNeeded
	} else if g.rank > 0 {
		c = classWaker
	}
	if m.spent[c]++; m.spent[c] <= budgets[c] {
		m.emit(g.id, s, s.stack.number(m.out))
	} else {
		m.overflow(g.start, c == classNeeded, s)
	}
}

func (m *merger) overflow(start *event.Frame, needed bool, s *span) {
	for i := range m.overflows {
		if o := &m.overflows[i]; o.sum.kind == s.kind && o.needed == needed && (o.start == start || start != nil && o.start != nil && o.start.Function == start.Function) {
			o.sum.absorb(s)
			return
		}
	}
	if len(m.overflows) >= maxOverflows && start != nil {
		m.overflow(nil, needed, s)
	} else {
		m.overflows = append(m.overflows, overflow{start, needed, *s})
	}
}

func (m *merger) flushOverflows() {
	for i := range m.overflows {
		o, id := &m.overflows[i], event.NoStack
		o.sum.reason, o.sum.tid, o.sum.waker, o.sum.wakerStack = event.ReasonOverflow, 0, 0, nil
		if o.needed {
			o.sum.reason = event.ReasonOverflowCallers
		}
		if o.start != nil {
			id = m.out.StackID(event.Stack{o.start})
		}
		m.emit(0, &o.sum, id)
	}
	m.overflows = m.overflows[:0]
}

func (m *merger) emit(goroutine uint64, s *span, stack event.StackID) {
	m.out.Emit(event.Event{
		Kind: s.kind, Start: s.start, End: s.end, Goroutine: goroutine, Thread: uint64(s.tid), Reason: s.reason,
		Busy: uint64(s.busy), Count: uint64(s.count), Stack: stack, Waker: s.waker, WakerStack: s.wakerStack.number(m.out),
	})
}
