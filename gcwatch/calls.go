package gcwatch

import (
	"maps"

	"golang.org/x/exp/trace"
)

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
