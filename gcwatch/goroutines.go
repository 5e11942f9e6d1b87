package gcwatch

import (
	"cmp"
	"maps"
	"time"

	"golang.org/x/exp/trace"

	"github.com/gonvtx/gonvtx/internal/vocab"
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
			g.reason = vocab.ReasonProfiler
		}
	case to == trace.GoWaiting && stack.inGCPhase:
		g.reason = vocab.ReasonGCPhase
	case to == trace.GoWaiting && stack.inLibrary && g.reason != "preempted" && g.assistSince == 0:
		g.reason = vocab.ReasonProfiler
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
			held := span{kind: Runnable, start: max(p.start, s.start), end: p.end, tid: s.tid, reason: vocab.ReasonProfiler}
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
			s.kind, s.reason = Blocked, cmp.Or(s.reason, vocab.ReasonSyscall)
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

// sawStack notes where g is. runtime.GC blocks, then sweeps and yields in a
// loop, and the trace shows none of that as GC work, so the time from the first
// to the last stack inside it is reported as one wait.
func (m *model) sawStack(g *goroutine, stack stackFacts) {
	if g.role == roleUnknown {
		g.role = stack.role
	}
	// Only a yield from the sweeping loop proves that it has been in the same call all along.
	if g.forcedSince != 0 && (!stack.inForcedGC || g.state != trace.GoRunnable && m.now-g.forcedUntil > longSpan && g.forcedSince < m.cycles.lastEnd) {
		m.endForcedGC(g)
	}
	if stack.inForcedGC {
		if g.forcedUntil = m.now; g.forcedSince == 0 {
			g.forcedSince = m.now
			m.forcing = append(m.forcing, g)
		}
	}
}

func (m *model) endForcedGC(g *goroutine) {
	if s := (span{kind: Blocked, start: g.forcedSince, end: g.forcedUntil, reason: vocab.ReasonGCEnd, alone: true}); s.start != 0 {
		g.forcedSince = 0
		m.report(g, s)
	}
}

// settleForcedGCs ends the waits of goroutines that have run on for long
// without being seen in runtime.GC again.
func (m *model) settleForcedGCs() {
	still := m.forcing[:0]
	for _, g := range m.forcing {
		if g.state == trace.GoRunning && g.forcedSince < m.cycles.lastEnd && m.now-g.forcedUntil > longSpan {
			m.endForcedGC(g)
		}
		if g.forcedSince != 0 {
			still = append(still, g)
		}
	}
	m.forcing = still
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

// callC keeps the timeline able to say which goroutine made any C call.
func (m *model) callC(g *goroutine, tid uint32) {
	if g.role == roleProfiler {
		return
	}
	if g.hops < callerHops {
		g.hops = callerHops
		if creator := m.goroutines[g.creator]; creator != nil {
			m.promote(creator, g)
		}
	}
	m.merger.divide(g)
	if !m.w.wants(OnThread) {
		g.tid = 0
		return
	}
	moved := g.tid != tid || m.threads[tid].goroutine != g.id
	if !moved && m.now-g.markedAt < repeatPeriod {
		return
	}
	g.tid, g.markedAt, m.threads[tid] = tid, m.now, tenant{g.id, m.now}
	in := instant{kind: OnThread, at: m.now, goroutine: uint64(g.id), tid: tid, moved: moved}
	if g.born != 0 {
		in.creator, in.value = uint64(g.creator), uint64(m.now-g.born)
	}
	m.instants = append(m.instants, in)
}

// A tenant is the goroutine of a thread's last OnThread.
type tenant struct {
	goroutine trace.GoID
	at        int64
}

// forgetIdleThreads bounds the table when threads come and go. The next C call
// on a forgotten thread was due for an OnThread anyway.
func (m *model) forgetIdleThreads() {
	maps.DeleteFunc(m.threads, func(_ uint32, t tenant) bool { return m.now-t.at > 10*repeatPeriod })
}
