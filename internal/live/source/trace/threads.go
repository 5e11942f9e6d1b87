package trace

import (
	"maps"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/source/trace/wire"
)

// A thread is an OS thread, as the trace shows it.
type thread struct {
	id     uint64
	g      *goroutine // that it runs, or that is in a system call on it
	proc   int        // the P that it held last
	seenAt int64

	// active is the time for which it has had a goroutine, up to activeSince.
	active, activeSince int64
	ranRanked           bool
	use                 threadUse

	// tenant is the goroutine of its last OnThread, at markedAt.
	tenant   uint64
	markedAt int64

	sweepSince int64
	sweepStack *stack
}

func (t *thread) tid() uint32 {
	if t.id == wire.NoThread {
		return 0
	}
	return uint32(t.id)
}

func (t *thread) release(now int64) {
	t.active += now - t.activeSince
	t.ranRanked, t.g = t.ranRanked || t.g.rank > 0, nil
}

func (d *decoder) threadOf(id uint64) *thread {
	t := d.threads[id]
	if t == nil {
		t = &thread{id: id}
		d.threads[id] = t
	}
	t.seenAt = d.now
	return t
}

// forgetIdleThreads bounds the table when threads come and go. The next C call
// on a forgotten thread was due for an OnThread anyway.
func (d *decoder) forgetIdleThreads() {
	maps.DeleteFunc(d.threads, func(_ uint64, t *thread) bool { return t.g == nil && d.now-t.seenAt > int64(10*time.Second) })
}
