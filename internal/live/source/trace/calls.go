package trace

import (
	"math/rand/v2"
	"time"

	"github.com/gonvtx/gonvtx/internal/event"
)

const (
	// repeatPeriod is how often OnThread is repeated, for the sake of a capture
	// that starts late.
	repeatPeriod = int64(time.Second)
	// shortestLaunch is less than any launch takes under a profiler. Shorter C
	// calls, which are most, cannot have given the GPU work.
	shortestLaunch = 1500
	// callBudget is about how many short calls are reported in a budgetWindow.
	callBudget = 500
)

// enterFromC handles a thread of C's that calls into Go.
func (d *decoder) enterFromC(t *thread, id uint64) {
	g := d.goroutines.create(id)
	g.state, g.since, g.ofC, t.g, t.activeSince = inSyscall, d.now, true, g, d.now
}

func (d *decoder) beginSyscall(t *thread, s *stack) {
	g := t.g
	d.leaveGo(t, s)
	g.state, g.since, g.reason, g.stack = inSyscall, d.now, noReason, s
	d.sawStack(g, s)
	if s.returnsToC || g.ofC && s == noStack {
		if g.stack = noStack; t.tenant != 0 && d.out.Wants(event.OnThread) {
			t.tenant = 0
			d.instants = append(d.instants, instant{kind: event.OnThread, at: d.now, tid: t.tid(), moved: true})
		}
	} else if s.callsC {
		d.callC(t, s, d.now)
	}
}

// endSyscall leaves the goroutine running or, if it has lost its P, runnable.
func (d *decoder) endSyscall(t *thread, lostProc bool) {
	g := t.g
	t.countUse(d.now)
	if g.state == inSyscall {
		if g.stack != noStack && !g.stack.inLibrary && g.isReported() {
			d.callSums.add(g.id, g.stack, d.now-g.since)
		}
		if d.now-g.since >= shortestLaunch {
			d.reportSyscall(g, t.tid(), d.now)
		}
	}
	if g.state, g.since, g.reason = running, d.now, noReason; lostProc {
		g.state = runnable
		t.release(d.now)
	} else if g.forcedSince != 0 {
		g.forcedUntil = d.now
	}
}

func (d *decoder) reportSyscall(g *goroutine, tid uint32, end int64) {
	switch s, isLong := g.stack, end-g.since >= longSpan; {
	case s == noStack || !g.isReported() || end <= g.since:
	case s.callsC:
		weight := 1
		if !isLong && !s.inLibrary {
			weight = d.calls.weigh(end)
		}
		if weight > 0 && !s.inLibrary && d.out.Wants(event.Call) {
			d.out.Emit(event.Event{Kind: event.Call, Start: g.since, End: end, Goroutine: g.id, Thread: uint64(tid), Count: uint64(weight), Stack: s.number(d.out)})
		}
	case isLong && s.inLibrary:
		d.report(g, &span{kind: event.Blocked, start: g.since, end: end, reason: reasonProfiler, stack: d.stacks.placeOf(s)})
	case isLong:
		d.report(g, &span{kind: event.Blocked, start: g.since, end: end, reason: reasonSyscall, stack: d.stacks.placeOf(s)})
	}
}

// callC keeps the timeline able to say which goroutine made any C call.
func (d *decoder) callC(t *thread, s *stack, at int64) {
	g := t.g
	if g.role == roleProfiler {
		return
	}
	d.rankCaller(g)
	moved := g.tid != t.tid() || t.tenant != g.id
	if !moved && at-t.markedAt < repeatPeriod {
		return
	}
	if g.tid = t.tid(); !d.out.Wants(event.OnThread) {
		t.tenant = 0
		return
	}
	t.tenant, t.markedAt = g.id, at
	in := instant{kind: event.OnThread, at: at, goroutine: g.id, tid: g.tid, moved: moved, stack: s.number(d.out)}
	if g.born != 0 {
		in.creator, in.value = g.creator, uint64(at-g.born)
	}
	d.instants = append(d.instants, in)
}

// A callSampler picks short calls at random, at a rate that keeps to callBudget.
type callSampler struct {
	windowEnd    int64
	seen, picked int // in this window
	oneIn        int
}

// weigh returns how many calls this one stands for, or 0 to leave it out.
func (c *callSampler) weigh(now int64) int {
	if now > c.windowEnd {
		*c = callSampler{windowEnd: now + budgetWindow, oneIn: 1 + c.seen/callBudget}
	}
	if c.seen++; c.oneIn > 1 && rand.IntN(c.oneIn) != 0 {
		return 0
	}
	weight := c.oneIn
	if c.picked++; c.picked >= 2*callBudget { // the rate has jumped
		c.picked, c.oneIn = callBudget, 4*c.oneIn
	}
	return weight
}
