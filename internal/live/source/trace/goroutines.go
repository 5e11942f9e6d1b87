package trace

import (
	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/outlet"
	"github.com/gonvtx/gonvtx/internal/live/source/trace/wire"
)

// A state has the number that the trace gives it.
type state uint8

const (
	runnable state = iota + 1
	running
	inSyscall // or in C, which the trace does not tell apart
	waiting
)

type goroutine struct {
	id, creator uint64
	born        int64 // 0 if before the trace
	since       int64 // when it entered its state
	reason      reason
	stack       *stack // where it did; never nil
	start       outlet.FrameNumber
	createdAt   *stack // nil once its creation has been reported, and if it is older than the trace

	// sequence counts its starts and wake-ups in the generation sequenceOf.
	sequence, sequenceOf uint32
	state                state
	role                 role
	rank                 uint8
	isSettled            bool // in goroutineTable.settled
	ofC                  bool // it stands for a thread of C's that has called Go
	afterLateTimer       bool // it is runnable, and its timer had to wait for a P too

	assistSince int64
	assistStack *stack
	// It was inside runtime.GC over this time, if forcedSince is not 0.
	forcedSince, forcedUntil int64
	forcedStack              *stack

	tid      uint32 // where it last called C
	lastStep stepNumber
	bundle   *bundle
}

// isReadyFor reports whether all that must come before that event has come.
func (g *goroutine) isReadyFor(tag byte, sequence uint64, generation uint32) bool {
	if g == nil || g.state != runnable && tag == wire.TagGoStart || g.state != waiting && tag != wire.TagGoStart {
		return false
	}
	return sequence == 1 || g.sequenceOf == generation && uint64(g.sequence)+1 >= sequence
}

func (g *goroutine) isReported() bool { return g.role <= roleProgram }

// status handles a report of a goroutine's state, which each generation has once.
func (d *decoder) status(t *thread, id, threadID uint64, in state, s *stack) {
	g := d.goroutines.find(id)
	isNew := g == nil
	if isNew {
		g = d.goroutines.create(id)
		g.state, g.since = in, d.began
	}
	if g.adopt(s); g.stack == noStack {
		g.stack = s
	}
	if in == inSyscall {
		t = d.threadOf(threadID)
	}
	if isNew && (in == running || in == inSyscall) {
		t.g, t.activeSince = g, d.began
		if s.callsC {
			d.callC(t, s, d.began)
		}
	}
}

// adopt learns whose g is from one of its stacks.
func (g *goroutine) adopt(s *stack) {
	if g.start == outlet.NoFrame && s != noStack {
		g.role, g.start = s.role, s.start
	}
}

// create handles a go statement at a stack. The new goroutine's own stack is start.
func (d *decoder) create(t *thread, id uint64, start, at *stack, isCoroutine bool) {
	g := d.goroutines.create(id)
	g.state, g.since, g.born, g.stack, g.createdAt = runnable, d.now, d.now, start, at
	g.adopt(start)
	if isCoroutine {
		g.state, g.reason = waiting, reasonCoroutine
	}
	if at.startsChain {
		g.rank = wakerRank
	}
	if creator := t.g; creator != nil {
		creator.adopt(at)
		d.reportCreation(creator)
		g.creator, g.lastStep = creator.id, creator.lastStep
	}
}

func (d *decoder) start(t *thread, g *goroutine) {
	p := d.procOf(t)
	if g.state == runnable {
		d.reportRunnable(t, p, g)
	}
	if g.forcedSince != 0 {
		g.forcedUntil = d.now
	}
	g.state, g.since, g.afterLateTimer = running, d.now, false
	t.g, t.activeSince, p.scheduledAt = g, d.now, d.now
}

// reportRunnable reports the wait of a goroutine that gets a P now.
func (d *decoder) reportRunnable(t *thread, p *proc, g *goroutine) {
	s := d.stateSpan(event.Runnable, g, d.now)
	s.tid = t.tid()
	s.alone = g.afterLateTimer && g.rank > 0
	// A P fires its timers just after its goroutine has stopped.
	if (s.alone || s.end-s.start >= longSpan) && p.heldUntil > s.start-longSpan && p.holder != g.id {
		s.waker, s.wakerStack = p.holder, d.stacks.placeOf(p.holderStack)
	}
	if from := max(p.profilerFrom, s.start); g.rank > 0 && p.profilerTo-from >= longSpan {
		// It was waiting for the CPU that the profiler was using.
		before, held := s, s
		held.start, held.end, held.reason = from, p.profilerTo, reasonProfiler
		held.waker, held.wakerStack = 0, 0
		before.end, s.start = held.start, held.end
		d.report(g, &before)
		d.report(g, &held)
	}
	d.report(g, &s)
}

// stop takes the thread's goroutine off it.
func (d *decoder) stop(t *thread, to state, why reason, s *stack) {
	g := t.g
	d.leaveGo(t, s)
	d.releaseProc(t, s)
	t.release(d.now)
	g.state, g.since, g.reason, g.stack = to, d.now, why, s
	d.sawStack(g, s)
	switch {
	case to != waiting:
	case s.inGCPhase:
		g.reason = reasonGCPhase
	case s.inLibrary && why != reasonPreempted && g.assistSince == 0:
		g.reason = reasonProfiler
	}
}

func (d *decoder) unblock(t *thread, g *goroutine, at *stack) {
	if g.state == waiting {
		s := d.stateSpan(event.Blocked, g, d.now)
		switch waker := t.g; {
		case s.reason == reasonPreempted: // suspended to have its stack scanned
			s.kind = event.Runnable
		case s.reason == reasonNetwork: // whoever polled is no cause
		case s.reason == reasonSleep || waker == nil && isChannelWait(s.reason):
			// The scheduler fires timers between goroutines, and uses channels for nothing else.
			s.byTimer = true
			if late := min(d.procs.timersHeldFor(d.procOf(t), d.now), s.end-s.start); late >= longSpan {
				s.late, g.afterLateTimer = late, true
			}
		case waker != nil:
			waker.adopt(at)
			if waker.isReported() {
				d.linkWaker(waker, g, s.end-s.start)
				s.waker, s.wakerStack, s.wakerStep = waker.id, d.stacks.placeOf(at), waker.lastStep
			}
		}
		d.report(g, &s)
	}
	g.state, g.since, g.reason = runnable, d.now, noReason
}

func isChannelWait(why reason) bool { return why == reasonReceive || why == reasonSelect }

// switchTo handles a hand-over between coroutines, as in iter.Pull.
func (d *decoder) switchTo(t *thread, g *goroutine, ending bool) {
	d.unblock(t, g, noStack)
	if t.g != nil && ending {
		d.destroy(t)
	} else if t.g != nil {
		d.stop(t, waiting, reasonCoroutine, noStack) // the trace has none for it
	}
	d.start(t, g)
}

func (d *decoder) destroy(t *thread) {
	g := t.g
	d.leaveGo(t, g.stack)
	d.releaseProc(t, g.stack)
	t.release(d.now)
	d.endForcedGC(g)
	d.endRegions(g.id, d.now)
	d.merger.close(g)
	d.goroutines.remove(g)
}

// stateSpan returns the time that g has spent in its state.
func (d *decoder) stateSpan(kind event.Kind, g *goroutine, end int64) span {
	return span{kind: kind, start: g.since, end: end, reason: g.reason, stack: d.stacks.placeOf(g.stack)}
}

func (d *decoder) report(g *goroutine, s *span) {
	if !g.isReported() || s.end <= s.start || !d.out.Wants(s.kind) {
		return
	}
	s.ofGC = true
	if s.kind == event.Runnable || s.kind == event.Blocked {
		if g.forcedSince != 0 && s.start >= g.forcedSince {
			return // part of the wait for runtime.GC
		}
		// What a pause cost a goroutine is the part of its wait that the pause covers.
		s.alone = s.alone || s.kind == event.Runnable && g.rank > 0 && (d.lastPauseEnd > s.start || d.pause.start != 0)
		if g.assistSince != 0 && d.out.Wants(event.Assist) && s.end-s.start < longSpan && !s.alone {
			return // counted in the assist
		}
		s.ofGC = s.alone || g.assistSince != 0 || d.stacks.at(s.stack).inGCPhase || s.kind == event.Runnable && d.cycles.open.start != 0
	}
	d.merger.add(g, s)
}

func (d *decoder) endOpenSpans(g *goroutine, at int64) {
	s := d.stateSpan(event.Blocked, g, at)
	switch {
	case g.state == running:
	case g.state == inSyscall:
		d.reportSyscall(g, g.tid, at)
	case g.forcedSince != 0:
		g.forcedUntil = at
	case g.state == runnable:
		s.kind = event.Runnable
		fallthrough
	default:
		d.report(g, &s)
	}
	d.endForcedGC(g)
	if g.assistSince != 0 {
		d.report(g, &span{kind: event.Assist, start: g.assistSince, end: at, stack: d.stacks.placeOf(g.assistStack)})
	}
}
