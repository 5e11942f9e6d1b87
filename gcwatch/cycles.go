package gcwatch

import (
	"slices"
	"time"
)

// A cycleList collects cycles until their numbers are known. The decoder does
// not give the number, but a reading says how many had ended by its time.
type cycleList struct {
	heap, goal uint64 // the latest in the trace
	open       cycle  // start is 0 between cycles
	ended      []cycle
	lastEnd    int64
}

type cycle struct {
	start, end         int64
	before, live, goal uint64
	forced             bool
}

func (l *cycleList) begin(at int64, forced bool) {
	l.open = cycle{start: at, before: l.heap, goal: l.goal, forced: forced}
}

func (l *cycleList) end(at int64) {
	if l.open.start == 0 {
		l.open.start = at
	}
	// Mark termination has just set the heap's size to what it found alive.
	l.open.end, l.open.live = at, l.heap
	l.ended, l.open, l.lastEnd = append(l.ended, l.open), cycle{}, at
}

func (l *cycleList) endedBy(at int64) (n int) {
	for n < len(l.ended) && l.ended[n].end <= at {
		n++
	}
	return n
}

// ageAt returns how long the first undelivered cycle had been running.
func (l *cycleList) ageAt(at int64) time.Duration {
	start := l.open.start
	if len(l.ended) > 0 {
		start = l.ended[0].start
	}
	if start == 0 {
		return 0
	}
	return time.Duration(max(at-start, 0))
}

func (l *cycleList) deliver(w *Watcher, cut reading) {
	n := l.endedBy(cut.at)
	for i, c := range l.ended[:n] {
		number := cut.cycles - uint64(n-1-i)
		w.emit(Event{Kind: Cycle, Cycle: number, Forced: c.forced, HeapBefore: c.before, Live: c.live, Goal: c.goal}, c.start, c.end)
	}
	l.ended = slices.Delete(l.ended, 0, n)
}
