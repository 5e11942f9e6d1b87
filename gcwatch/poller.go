package gcwatch

import "time"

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

// A poller is the Metrics source.
type poller struct {
	w      *Watcher
	gauges *gauges

	last        reading
	totals      reading // when Free and Heap were last sent
	largeAllocs uint64  // when Alloc was last sent
	markingAt   int64   // when the cycle under way was noticed, or 0
	guessForced bool
}

func (p *poller) run() {
	p.totals, p.largeAllocs = p.last, p.last.largeAllocs
	tick := time.NewTicker(pollPeriod)
	defer tick.Stop()
	for {
		p.poll(p.gauges.read())
		stop := p.w.stopping()
		if p.w.answer(); stop {
			return
		}
		select {
		case <-tick.C:
		case r := <-p.w.requests:
			p.w.take(r)
		}
	}
}

func (p *poller) poll(now reading) {
	ended := now.cycles > p.last.cycles
	if ended {
		p.endCycles(now)
	} else if now.pauses > p.last.pauses && p.markingAt == 0 {
		p.startCycle(now)
	}
	if bytes := now.largeAllocs - p.largeAllocs; bytes >= p.w.config.AllocMin || !p.w.wants(Alloc) {
		p.w.emit(Event{Kind: Alloc, Bytes: bytes}, now.at, now.at)
		p.largeAllocs = now.largeAllocs
	}
	if ended || p.w.pending != nil || now.at-p.totals.at >= totalsPeriod {
		p.w.emitTotals(p.totals.freed, now)
		p.totals = now
	}
	p.last = now
}

// startCycle is called on a pause that ended no cycle, and so began one.
func (p *poller) startCycle(now reading) {
	p.markingAt = now.at
	// The pacer never starts a cycle before the heap is 70% of the way to its goal.
	p.guessForced = now.goal == 0 || now.goal > now.live && now.objects < now.live+(now.goal-now.live)/2
	if now.scannable >= longCycleBytes {
		p.w.emit(Event{Kind: CycleStart, Cycle: now.cycles + 1, Forced: p.guessForced}, now.at, now.at)
	}
}

// endCycles reports every cycle since the last poll. Among several, the
// metrics tell how many were forced, and not which.
func (p *poller) endCycles(now reading) {
	forced := now.forced - p.last.forced
	for n := p.last.cycles + 1; n <= now.cycles; n++ {
		e := Event{Kind: Cycle, Cycle: n, Live: now.live, Goal: p.last.goal}
		e.Forced = forced > now.cycles-n || forced > 0 && p.markingAt != 0 && p.guessForced
		if e.Forced {
			forced--
		}
		start := now.at
		if p.markingAt != 0 {
			start, p.markingAt = p.markingAt, 0
		}
		p.w.emit(e, start, now.at)
	}
}
