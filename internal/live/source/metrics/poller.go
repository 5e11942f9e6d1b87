package metrics

import (
	"time"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/outlet"
)

const (
	// pollPeriod is about the error that scheduling adds to any poll, so
	// polling faster would cost more and tell no more.
	pollPeriod = 2 * time.Millisecond
	// totalsPeriod is the longest time between Free and Heap events.
	totalsPeriod = int64(100 * time.Millisecond)
	// longCycleBytes is the scan work that makes a cycle outlast a poll. A
	// shorter one is reported at its end, when its trigger is known.
	longCycleBytes = 4 << 20
)

// A Poller is the metrics source.
type Poller struct {
	out    *outlet.Outlet
	totals *Totals

	last        Reading
	largeAllocs uint64 // when Alloc was last sent
	markingAt   int64  // when the cycle under way was noticed, or 0
	guessForced bool
}

// NewPoller returns a source of all that follows the last reading sent to totals.
func NewPoller(out *outlet.Outlet, totals *Totals) *Poller {
	return &Poller{out: out, totals: totals, last: totals.Last, largeAllocs: totals.Last.largeAllocs}
}

// Period returns how long to wait before the next Deliver.
func (*Poller) Period() time.Duration { return pollPeriod }

// Close has nothing to release.
func (*Poller) Close() {}

// Deliver emits what has changed. With flush, it holds nothing back.
func (p *Poller) Deliver(flush, _ bool) error {
	p.poll(p.totals.Read(), flush)
	return nil
}

func (p *Poller) poll(now Reading, flush bool) {
	ended := now.Cycles > p.last.Cycles
	if ended {
		p.endCycles(now)
	} else if now.pauses > p.last.pauses && p.markingAt == 0 {
		p.startCycle(now)
	}
	if bytes := now.largeAllocs - p.largeAllocs; bytes >= p.out.AllocMin || !p.out.Wants(event.Alloc) {
		p.out.EmitRough(event.Event{Kind: event.Alloc, Start: now.At, End: now.At, Bytes: bytes})
		p.largeAllocs = now.largeAllocs
	}
	if ended || flush || now.At-p.totals.Last.At >= totalsPeriod {
		p.totals.Emit(now, false, flush)
	}
	p.last = now
}

// startCycle is called on a pause that ended no cycle, and so began one.
func (p *Poller) startCycle(now Reading) {
	p.markingAt = now.At
	// The pacer never starts a cycle before the heap is 70% of the way to its goal.
	p.guessForced = now.Goal == 0 || now.Goal > now.Live && now.Objects < now.Live+(now.Goal-now.Live)/2
	if now.scannable >= longCycleBytes {
		p.out.EmitRough(event.Event{Kind: event.CycleStart, Start: now.At, End: now.At, Cycle: now.Cycles + 1, Forced: event.Bit(p.guessForced)})
	}
}

// endCycles reports every cycle since the last poll. Among several, the
// metrics tell how many were forced, and not which.
func (p *Poller) endCycles(now Reading) {
	forced := now.forced - p.last.forced
	for n := p.last.Cycles + 1; n <= now.Cycles; n++ {
		e := event.Event{Kind: event.Cycle, Start: now.At, End: now.At, Cycle: n, Live: now.Live, Goal: p.last.Goal}
		e.Forced = event.Bit(forced > now.Cycles-n || forced > 0 && p.markingAt != 0 && p.guessForced)
		forced -= e.Forced
		if p.markingAt != 0 {
			e.Start, p.markingAt = p.markingAt, 0
		}
		p.out.EmitRough(e)
	}
}
