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
	// Once it holds wakerSums, a further waker gets no sum of its own, which
	// leaves room for other kinds and stacks.
	wakerSums = 4
)

// A span is time that a goroutine lost, or a sum of such. It has no pointer, since
// spans are copied all the time, and while the collector marks it must see each pointer that is.
type span struct {
	start, end  int64
	busy, count int64
	late        int64 // of a timer, at most
	// waker ended a wait, or had the P before a runnable goroutine, or created one.
	waker             uint64
	reason            reason
	stack, wakerStack place
	wakerStep         stepNumber // the waker's last, as it ended the wait
	tid               uint32
	kind              event.Kind
	byTimer           bool
	alone             bool // not to be merged, however short
	ofGC              bool // the collector may be to blame
}

func (sum *span) absorb(s *span) {
	sum.start, sum.end = min(sum.start, s.start), max(sum.end, s.end)
	sum.busy += s.busy
	sum.count += s.count
	sum.tid, sum.ofGC = s.tid, sum.ofGC || s.ofGC
	if sum.reason != s.reason {
		sum.reason = reasonMixed
	}
	sum.late, sum.byTimer = 0, sum.byTimer && s.byTimer
	if sum.waker == s.waker || sum.waker != 0 && sum.wakerStack == s.wakerStack {
		// The last of several wakers stands for all, if they ran the same code.
		sum.waker, sum.wakerStep = s.waker, s.wakerStep
	} else {
		sum.waker, sum.wakerStack, sum.wakerStep = 0, 0, 0
	}
}

// A bundle sums one goroutine's short spans by kind, stack and waker.
type bundle struct {
	owner       *goroutine
	index       int // in merger.open
	start, busy int64
	used        int
	sums        [bundleSums]span
}

// absorb returns false if there is no room.
func (b *bundle) absorb(s *span) bool {
	var alike *span
	for i := range b.sums[:b.used] {
		if sum := &b.sums[i]; sum.kind == s.kind && sum.stack == s.stack {
			alike = sum
			if sum.waker == s.waker {
				break
			}
		}
	}
	switch {
	case alike != nil && (alike.waker == s.waker || b.used >= wakerSums):
		alike.absorb(s)
	case b.used < len(b.sums):
		b.sums[b.used] = *s
		b.used++
	default:
		return false
	}
	b.busy += s.busy
	return true
}

// A merger bounds the number of events without losing any time from the totals.
type merger struct {
	out    *outlet.Outlet
	stacks *stackCache
	find   func(id uint64) *goroutine
	// created takes the creations that are to be reported.
	// It takes a copy, or every span would escape to the heap.
	created func(goroutine uint64, start outlet.FrameNumber, s span)

	// open holds the bundles in use, and past its length the ones to reuse.
	open []*bundle

	trail  trail
	budget budget
}

func (m *merger) add(g *goroutine, s *span) {
	s.busy, s.count = s.end-s.start, 1
	if s.alone || s.busy >= longSpan && (s.busy >= rankedBundle || !m.sumsLongSpans(g)) {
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
	m.release(len(m.trail.steps))
	m.flushOverflows()
}
