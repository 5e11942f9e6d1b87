package gcwatch

import (
	"cmp"
	"time"

	"golang.org/x/exp/trace"

	"github.com/gonvtx/gonvtx/internal/event"
)

const (
	// callerHops is the rank of a goroutine that calls C. One that wakes it has
	// one less, and so on down to 0; a ranked goroutine is reported in detail.
	callerHops = 4
	// repeatPeriod is how often OnThread is repeated, for the sake of a capture
	// that starts late.
	repeatPeriod = int64(time.Second)
	// maxSpare bounds the goroutine records kept for reuse.
	maxSpare = 1024
)

type goroutine struct {
	id, creator trace.GoID
	born        int64 // 0 if before the trace
	since       int64 // when it entered its state
	reason      string
	state       trace.GoState
	role        role
	hops        uint8
	inC         bool

	assistSince, sweepSince int64
	// It was inside runtime.GC over this time, if forcedSince is not 0.
	forcedSince, forcedUntil int64

	tid      uint32 // where it last called C
	markedAt int64  // its last OnThread
	bundle   *bundle
}

// A proc remembers when one of the profiler's goroutines last ran on a P.
type proc struct{ start, end int64 }

func (m *model) lookup(id trace.GoID) *goroutine {
	if m.recent == nil || m.recent.id != id {
		m.recent = m.goroutines[id]
	}
	return m.recent
}

func (m *model) create(id trace.GoID) *goroutine {
	var g *goroutine
	if n := len(m.spare); n > 0 {
		g, m.spare = m.spare[n-1], m.spare[:n-1]
	} else {
		g = new(goroutine)
	}
	*g = goroutine{id: id}
	m.goroutines[id] = g
	return g
}

func (m *model) destroy(g *goroutine) {
	m.endForcedGC(g)
	m.merger.close(g)
	delete(m.goroutines, g.id)
	if m.recent = nil; len(m.spare) < maxSpare {
		m.spare = append(m.spare, g)
	}
}

func (m *model) transition(e *trace.Event, t *trace.StateTransition) {
	from, to := t.Goroutine()
	g := m.lookup(t.Resource.Goroutine())
	if g == nil {
		g = m.create(t.Resource.Goroutine())
	}
	if from == to || from == trace.GoUndetermined { // a status report, not a change
		if from != to {
			g.state, g.since, g.reason, g.inC = to, m.began, "", true
		}
		if g.role == roleUnknown {
			g.role = m.stacks.describe(t.Stack).role
		}
		return
	}
	m.leave(g, e, to)
	g.state, g.since, g.reason = to, m.now, t.Reason
	if to == trace.GoNotExist {
		m.destroy(g)
		return
	}
	if t.Stack == trace.NoStack {
		g.inC = true // a thread of C's that calls into Go has no Go stack yet
		return
	}
	stack := m.stacks.describe(t.Stack)
	m.sawStack(g, stack)
	switch {
	case from == trace.GoNotExist:
		g.born, g.creator = m.now, max(e.Goroutine(), 0)
	case to == trace.GoSyscall:
		if g.inC = stack.callsC; g.inC {
			m.callC(g, threadOf(e))
		} else if stack.inLibrary {
			g.reason = event.ReasonProfiler
		}
	case to == trace.GoWaiting && stack.inGCPhase:
		g.reason = event.ReasonGCPhase
	case to == trace.GoWaiting && stack.inLibrary && g.reason != "preempted" && g.assistSince == 0:
		g.reason = event.ReasonProfiler
	}
}

// leave reports the state that g is leaving.
func (m *model) leave(g *goroutine, e *trace.Event, to trace.GoState) {
	s := span{start: g.since, end: m.now, reason: g.reason}
	switch g.state {
	case trace.GoRunning:
		if p := m.procOf(e); p != nil && g.role == roleProfiler {
			if s.start-p.end > longSpan {
				p.start = s.start
			}
			p.end = s.end
		}
	case trace.GoRunnable:
		s.kind, s.tid = Runnable, threadOf(e)
		if p := m.procOf(e); p != nil && g.hops > 0 && p.end-max(p.start, s.start) >= longSpan {
			// It was waiting for the CPU that the profiler was using.
			held := span{kind: Runnable, start: max(p.start, s.start), end: p.end, tid: s.tid, reason: event.ReasonProfiler}
			m.report(g, span{kind: Runnable, start: s.start, end: held.start, tid: s.tid, reason: s.reason})
			m.report(g, held)
			s.start = held.end
		}
		m.report(g, s)
	case trace.GoWaiting:
		s.kind = Blocked
		switch waker := m.lookup(e.Goroutine()); {
		case s.reason == "preempted": // suspended to have its stack scanned
			s.kind = Runnable
		case waker == nil || s.reason == "sleep" || s.reason == "network": // whoever polled is no cause
		case waker.isProgram():
			s.waker = uint64(waker.id)
			m.promote(waker, g)
		}
		m.report(g, s)
	case trace.GoSyscall:
		if !g.inC && s.end-s.start >= longSpan {
			s.kind, s.reason = Blocked, cmp.Or(s.reason, event.ReasonSyscall)
			m.report(g, s)
		}
	}
	if g.forcedSince != 0 && to == trace.GoRunning {
		g.forcedUntil = m.now
	}
}

func (g *goroutine) isProgram() bool { return g.role <= roleProgram }

func (m *model) procOf(e *trace.Event) *proc {
	id := int(e.Proc())
	if id < 0 {
		return nil
	}
	for id >= len(m.procs) {
		m.procs = append(m.procs, proc{})
	}
	return &m.procs[id]
}

// promote ranks a goroutine on which g depended just now.
func (m *model) promote(waker, g *goroutine) {
	if g.hops > 1 {
		waker.hops = max(waker.hops, g.hops-1)
		m.merger.divide(waker)
	}
}

func (m *model) report(g *goroutine, s span) {
	if !g.isProgram() || s.end <= s.start || !m.w.wants(s.kind) {
		return
	}
	if s.kind == Runnable || s.kind == Blocked {
		if g.forcedSince != 0 && s.start >= g.forcedSince {
			return // part of the wait for runtime.GC
		}
		// What a pause cost a goroutine is the part of its wait that the pause covers.
		s.alone = s.kind == Runnable && g.hops > 0 && (m.lastPauseEnd > s.start || m.pause.start != 0)
		if g.assistSince != 0 && m.w.wants(Assist) && s.end-s.start < longSpan && !s.alone {
			return // counted in the assist
		}
	}
	m.merger.add(g, s)
}

func (m *model) endOpenSpans(g *goroutine, at int64) {
	waiting := g.state == trace.GoRunnable || g.state == trace.GoWaiting
	switch {
	case g.forcedSince != 0 && waiting:
		g.forcedUntil = at
	case g.state == trace.GoRunnable:
		m.report(g, span{kind: Runnable, start: g.since, end: at, reason: g.reason})
	case waiting:
		m.report(g, span{kind: Blocked, start: g.since, end: at, reason: g.reason})
	}
	m.endForcedGC(g)
	if g.assistSince != 0 {
		m.report(g, span{kind: Assist, start: g.assistSince, end: at})
	}
}
