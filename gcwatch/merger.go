package gcwatch

import (
	"time"

	"github.com/gonvtx/gonvtx/internal/event"
)

const (
	// A span of longSpan or more is reported alone: half of the smallest GPU
	// gap that the analysis looks at by default.
	longSpan = int64(50 * time.Microsecond)
	// Shorter ones are bundled over at most this long, for a goroutine that
	// calls C or wakes one that does, and for any other.
	rankedBundle = int64(time.Millisecond)
	otherBundle  = int64(20 * time.Millisecond)
	// A bundle never reaches across a C call or a wake-up unless it holds less
	// than this, which is thus the most that can be put on the wrong side.
	negligible = int64(5 * time.Microsecond)

	// Past these many events in a window, spans are summed over goroutines.
	budgetWindow = int64(100 * time.Millisecond)
	rankedBudget = 10000
	otherBudget  = 2000
)

var spanKinds = [...]Kind{Assist, Sweep, Runnable, Blocked}

// A span is time that a goroutine lost, or a sum of such.
type span struct {
	start, end  int64
	busy, count int64
	waker       uint64
	reason      string
	tid         uint32
	kind        Kind
	alone       bool // not to be merged, however short
}

func (sum *span) absorb(s span) {
	if sum.count == 0 {
		*sum = s
		return
	}
	sum.start, sum.end = min(sum.start, s.start), max(sum.end, s.end)
	sum.busy += s.busy
	sum.count += s.count
	sum.tid = s.tid
	if sum.reason != s.reason {
		sum.reason = event.ReasonMixed
	}
	if sum.waker != s.waker {
		sum.waker = 0
	}
}

// A bundle sums spans by kind.
type bundle struct {
	owner       *goroutine
	index       int // in merger.open
	start, busy int64
	sums        [len(spanKinds)]span
}

func (b *bundle) absorb(s span) {
	for i, kind := range spanKinds {
		if kind == s.kind {
			b.sums[i].absorb(s)
		}
	}
	b.busy += s.busy
}

// A merger bounds the number of events without losing any time from the totals.
type merger struct {
	w *Watcher
	// open holds the bundles in use, and past its length the ones to reuse.
	open []*bundle

	windowEnd int64
	spent     [2]int    // by others, and by ranked goroutines
	overflow  [2]bundle // likewise
}

func (m *merger) add(g *goroutine, s span) {
	s.busy, s.count = s.end-s.start, 1
	if s.alone || s.busy >= longSpan {
		m.close(g)
		m.send(g, s)
		return
	}
	limit := otherBundle
	if g.hops > 0 {
		limit = rankedBundle
	}
	if g.bundle != nil && s.end-g.bundle.start > limit {
		m.close(g)
	}
	if g.bundle == nil {
		n := len(m.open)
		if n < cap(m.open) && m.open[:n+1][n] != nil {
			m.open = m.open[:n+1]
		} else {
			m.open = append(m.open, new(bundle))
		}
		g.bundle = m.open[n]
		*g.bundle = bundle{owner: g, index: n, start: s.start}
	}
	g.bundle.absorb(s)
}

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
	for _, s := range b.sums {
		if s.count > 0 {
			m.send(g, s)
		}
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
	m.flushOverflow()
}

func (m *merger) send(g *goroutine, s span) {
	if s.end > m.windowEnd {
		m.flushOverflow()
		m.windowEnd, m.spent = s.end+budgetWindow, [2]int{}
	}
	class, budget := 0, otherBudget
	if g.hops > 0 {
		class, budget = 1, rankedBudget
	}
	if m.spent[class]++; m.spent[class] > budget {
		m.overflow[class].absorb(s)
		return
	}
	m.emit(uint64(g.id), s)
}

func (m *merger) flushOverflow() {
	for class, reason := range [...]string{event.ReasonOverflow, event.ReasonOverflowCallers} {
		for _, s := range m.overflow[class].sums {
			if s.count > 0 {
				s.reason, s.tid, s.waker = reason, 0, 0
				m.emit(0, s)
			}
		}
		m.overflow[class] = bundle{}
	}
}

func (m *merger) emit(goroutine uint64, s span) {
	m.w.emit(Event{
		Kind: s.kind, Goroutine: goroutine, Thread: s.tid, Waker: s.waker, Reason: s.reason,
		Busy: time.Duration(s.busy), Count: uint64(s.count),
	}, s.start, s.end)
}
