package trace

import (
	"strings"

	"github.com/gonvtx/gonvtx/internal/event"
)

// A pause is a stop-the-world that has not ended.
type pause struct {
	start    int64 // 0 if the world is running
	by       *goroutine
	reason   string
	stack    *stack
	profiler bool

	// holder is the last goroutine that has stopped for it, at stoppedAt.
	holder      uint64
	holderStack *stack
	stoppedAt   int64
	// isEnding is set once the Ps are handed out again, which comes before the pause's last event.
	isEnding bool
}

func (d *decoder) beginPause(g *goroutine, reason string, s *stack) {
	d.sawStack(g, s)
	isProfilers := g.role == roleProfiler && !strings.HasPrefix(reason, event.PauseGC)
	d.pause = pause{start: d.now, by: g, reason: reason, stack: s, profiler: isProfilers, stoppedAt: d.now}
}

func (p *pause) sawStop(g *goroutine, at *stack, now int64) {
	if g != p.by && !p.isEnding {
		p.holder, p.holderStack, p.stoppedAt = g.id, at, now
	}
}

func (d *decoder) endPause(t *thread) {
	d.findAllocs(d.now)
	if p := &d.pause; p.start != 0 && d.out.Wants(event.Pause) {
		e := event.Event{
			Kind: event.Pause, Start: p.start, End: d.now, Detail: p.reason, Reason: p.reason,
			Goroutine: p.by.id, Thread: uint64(t.tid()), Stack: p.stack.number(d.out),
			Holder: p.holder, HolderStack: p.holderStack.number(d.out), Stopping: uint64(p.stoppedAt - p.start),
		}
		if p.profiler {
			e.Detail = event.PauseProfiler + " (" + p.reason + ")"
		}
		d.out.Emit(e)
	}
	d.pause, d.lastPauseEnd = pause{}, d.now
}
