package gcwatch

import (
	"golang.org/x/exp/trace"

	"github.com/gonvtx/gonvtx/internal/event"
)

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
	if s := (span{kind: Blocked, start: g.forcedSince, end: g.forcedUntil, reason: event.ReasonGCEnd, alone: true}); s.start != 0 {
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
