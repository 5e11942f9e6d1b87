package trace

import (
	"math"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/outlet"
)

const (
	// maxSteps bounds the trail to about 200 KiB. It holds at least the
	// last 10 ms of a busy server, and a whole delivery of most other programs.
	maxSteps = 2048
	// Walks may visit this many steps for each one that is added, which bounds
	// their cost where many callers wait for the same goroutines.
	visitsPerStep = 8

	always = math.MinInt64
	never  = math.MaxInt64
)

// A stepNumber counts the steps from 1. It may wrap around, since only the latest are looked up.
type stepNumber uint32

// A step is a span of one goroutine, or its creation.
type step struct {
	span
	goroutine uint64
	starter   outlet.FrameNumber // the function that the goroutine was started with
	// neededFrom is the earliest time to which a walk through this step has gone back.
	neededFrom int64
	// previous is the goroutine's step before this one. Before its first comes
	// the last that its creator had taken then.
	previous stepNumber
	class    class
}

// A trail holds back the latest steps of goroutines that do not call C, until
// it is known whether a caller was waiting for them. Ranks cannot tell that in
// time: a goroutine that is started for one batch gets its rank as it ends.
type trail struct {
	steps  []step
	passed stepNumber // how many came before those
	visits int        // that walks have left
	// isOn is false until a goroutine has called C, so that other programs pay nothing.
	isOn bool
}

// at returns nil if the step is not held.
func (t *trail) at(n stepNumber) *step {
	if i := n - t.passed - 1; i < stepNumber(len(t.steps)) {
		return &t.steps[i]
	}
	return nil
}

// hold adds a step to the trail.
func (m *merger) hold(g *goroutine, s *span, c class) {
	t := &m.trail
	if len(t.steps) == maxSteps {
		m.release(maxSteps / 4)
	}
	if len(t.steps) == cap(t.steps) { // append would overshoot maxSteps
		t.steps = append(make([]step, 0, max(2*len(t.steps), maxSteps/16)), t.steps...)
	}
	t.steps = append(t.steps, step{
		span: *s, goroutine: g.id, starter: g.start, neededFrom: never, previous: g.lastStep, class: c,
	})
	t.visits = min(t.visits+visitsPerStep, visitsPerStep*maxSteps)
	g.lastStep = t.passed + stepNumber(len(t.steps))
}

// release sends the oldest steps on.
func (m *merger) release(count int) {
	t := &m.trail
	for i := range t.steps[:count] {
		s := &t.steps[i]
		m.spend(s.goroutine, s.starter, &s.span, s.class, s.neededFrom != never)
	}
	t.steps = t.steps[:copy(t.steps, t.steps[count:])]
	t.passed += stepNumber(count)
}

// followWait walks back from a wait of a caller.
func (m *merger) followWait(wait *span) {
	from := wait.start
	if wait.count > 1 {
		// The waker's own sums for this time may still be open, so the next walk must reach them.
		from -= rankedBundle
	}
	m.follow(wait.wakerStep, from)
}

// follow walks back from a step to a time, as the analysis will from a launch,
// and marks what it passes as needed. It ranks those goroutines for next time.
func (m *merger) follow(last stepNumber, from int64) {
	t := &m.trail
	for s := t.at(last); s != nil && s.end > from && from < s.neededFrom && t.visits > 0; s = t.at(s.previous) {
		t.visits--
		wasCovered := s.neededFrom <= s.start
		s.neededFrom = from
		switch {
		case wasCovered:
		case s.kind == event.Blocked && s.waker != 0:
			m.rankByID(s.waker)
			m.follow(s.wakerStep, max(from, s.start))
		case s.kind == event.Created && from < s.start:
			m.rankByID(s.waker)
			if s.stack != 0 {
				m.stacks.at(s.stack).startsChain = true
			}
		}
	}
}

// rankByID gives a goroutine at least the lowest rank, unless it has ended.
func (m *merger) rankByID(id uint64) {
	if g := m.find(id); g != nil {
		g.rank = max(g.rank, wakerRank)
	}
}
