package trace

import "github.com/gonvtx/gonvtx/internal/event"

// sawStack notes where g is. runtime.GC blocks, then sweeps and yields in a
// loop, and the trace shows none of that as GC work, so the time from the first
// to the last stack inside it is reported as one wait.
func (d *decoder) sawStack(g *goroutine, s *stack) {
	if s == noStack {
		return
	}
	g.adopt(s)
	// Only a yield from the sweeping loop proves that it has been in the same call all along.
	if g.forcedSince != 0 && (!s.inForcedGC || g.state != runnable && d.now-g.forcedUntil > longSpan && g.forcedSince < d.cycles.lastEnd) {
		d.endForcedGC(g)
	}
	if s.inForcedGC {
		if g.forcedUntil = d.now; g.forcedSince == 0 {
			g.forcedSince, g.forcedStack = d.now, s
			d.forcing = append(d.forcing, g)
		}
	}
}

func (d *decoder) endForcedGC(g *goroutine) {
	if start := g.forcedSince; start != 0 {
		g.forcedSince = 0
		d.report(g, &span{kind: event.Blocked, start: start, end: g.forcedUntil, reason: reasonGCEnd, stack: d.stacks.placeOf(g.forcedStack), alone: true})
	}
}

// settleForcedGCs ends the waits of goroutines that have run on for long
// without being seen in runtime.GC again.
func (d *decoder) settleForcedGCs() {
	still := d.forcing[:0]
	for _, g := range d.forcing {
		if g.state == running && g.forcedSince < d.cycles.lastEnd && d.now-g.forcedUntil > longSpan {
			d.endForcedGC(g)
		}
		if g.forcedSince != 0 {
			still = append(still, g)
		}
	}
	d.forcing = still
}
