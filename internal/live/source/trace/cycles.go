package trace

import (
	"cmp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/outlet"
)

// A cycleList collects cycles until their numbers are known. The trace does
// not give the number, but a reading says how many had ended by its time.
type cycleList struct {
	heap, goal uint64 // the latest in the trace
	open       cycle  // start is 0 between cycles
	ended      []cycle
	lastEnd    int64
}

type cycle struct {
	start, end                   int64
	before, live, goal, nextGoal uint64
	stack                        *stack
}

func (l *cycleList) begin(at int64, s *stack) {
	l.open = cycle{start: at, before: l.heap, goal: l.goal, stack: s}
}

func (l *cycleList) end(at int64) {
	if l.open.start == 0 {
		l.begin(at, noStack)
	}
	// Mark termination has just set the heap's size to what it found alive.
	l.open.end, l.open.live, l.open.nextGoal = at, l.heap, l.goal
	l.ended, l.open, l.lastEnd = append(l.ended, l.open), cycle{}, at
}

// setGoal notes a new goal. A cycle sets the next one's in its last pause, which began at pause.
func (l *cycleList) setGoal(goal uint64, pause int64) {
	if n := len(l.ended); n > 0 && pause != 0 && l.ended[n-1].end >= pause {
		l.ended[n-1].nextGoal = goal
	}
	l.goal = goal
}

func (l *cycleList) endedBy(at int64) (n int) {
	for n < len(l.ended) && l.ended[n].end <= at {
		n++
	}
	return n
}

// ageAt returns how long the first undelivered cycle had been running.
func (l *cycleList) ageAt(at int64) int64 {
	start := l.open.start
	if len(l.ended) > 0 {
		start = l.ended[0].start
	}
	if start == 0 {
		return 0
	}
	return max(at-start, 0)
}

// deliver emits the cycles that had ended at a time, of which the last has that
// number. With GOGC=off the trace gives no goal even under a memory limit, so
// goal stands in.
func (l *cycleList) deliver(out *outlet.Outlet, at int64, last, goal uint64) {
	n := l.endedBy(at)
	for i, c := range l.ended[:n] {
		if out.Wants(event.Cycle) {
			out.Emit(event.Event{
				Kind: event.Cycle, Start: c.start, End: c.end, Cycle: last - uint64(n-1-i), Forced: event.Bit(c.stack.inForcedGC), Stack: c.stack.number(out),
				HeapBefore: c.before, Live: c.live, Goal: cmp.Or(c.goal, goal), NextGoal: cmp.Or(c.nextGoal, goal),
			})
		}
	}
	l.ended = slices.Delete(l.ended, 0, n)
}
