package model

import "sort"

const (
	// leastGoal is the runtime's smallest heap goal with GOGC=100. It scales with GOGC.
	leastGoal = 4 << 20
	// The runtime starts a cycle no earlier than this part of the room before its goal.
	longestRunway = 0.3
	// leastLive is about what the runtime itself keeps alive. An estimate never goes below it.
	leastLive = 64 << 10
)

// GoalFor returns the heap goal that GOGC alone gives.
func GoalFor(live uint64, percent int) uint64 {
	return uint64(max(float64(live)*float64(100+percent)/100, leastGoal*float64(percent)/100))
}

// Room returns what the program may allocate from the end of the cycle to the end of the next.
func (c *Cycle) Room() uint64 { return c.NextGoal - min(c.Live, c.NextGoal) }

// CycleAlone returns a cycle with the sizes that it would have had without
// gonvtx's memory. They are the recorded ones if the collector did not count
// that memory, and an estimate if it did. The cycles, costs and settings must be sorted.
func (p *Process) CycleAlone(i int) Cycle {
	c := p.Cycles[i]
	own := min(p.ownHeapAt(c.End), c.Live-min(leastLive, c.Live))
	if own == 0 {
		return c
	}
	settings, known := p.SettingsAt(c.End)
	if !known {
		settings.GCPercent = 100
	}
	// goalAlone moves a recorded goal to a smaller live heap.
	goalAlone := func(goal, live uint64) uint64 {
		percent := settings.GCPercent
		if percent < 0 || goal == 0 { // only the memory limit sets it, whatever is live
			return goal
		}
		// What the goal has beyond the live heap's part is for stacks and globals.
		roots := goal - min(GoalFor(c.Live, percent), goal)
		return min(goal, max(GoalFor(live, percent), live+live*uint64(percent)/100+roots))
	}

	// What is allocated during a cycle counts as live. With less room, the
	// runtime allows less of that, and the room depends in turn on what is live.
	floating := min(p.allocatedDuring(i), c.Live-own-min(leastLive, c.Live-own))
	kept := c.Live - own - floating
	alone := c
	alone.Live -= own
	for range 8 { // each round cuts the error to a third, at the usual settings
		alone.NextGoal = goalAlone(c.NextGoal, alone.Live)
		if c.NextGoal > 0 {
			alone.Live = kept + min(floating, uint64(longestRunway*float64(alone.Room())))
		}
	}
	alone.NextGoal = goalAlone(c.NextGoal, alone.Live)

	// The cycle's own goal came from the cycle before, and shrinks as the next one does.
	shrunk := 1.0
	if c.NextGoal > 0 {
		shrunk = float64(alone.NextGoal) / float64(c.NextGoal)
	}
	alone.Goal = uint64(float64(c.Goal) * shrunk)
	alone.HeapBefore = min(uint64(float64(c.HeapBefore)*shrunk), c.HeapBefore-min(own, c.HeapBefore))
	return alone
}

// ownHeapAt returns how much of gonvtx's memory the collector counted at a time.
func (p *Process) ownHeapAt(at int64) uint64 {
	if len(p.Costs) == 0 {
		return 0
	}
	next := sort.Search(len(p.Costs), func(i int) bool { return p.Costs[i].End >= at })
	return p.Costs[min(next, len(p.Costs)-1)].OwnHeap
}

// allocatedDuring supposes that the program went on allocating as it had since
// the cycle before, but not past the goal.
func (p *Process) allocatedDuring(i int) uint64 {
	if i == 0 {
		return 0
	}
	last, c := &p.Cycles[i-1], &p.Cycles[i]
	growth := c.HeapBefore - min(last.Live, c.HeapBefore)
	rate := float64(growth) / float64(max(c.Start-last.End, 1))
	return uint64(min(rate*float64(c.Len()), float64(c.Goal-min(c.HeapBefore, c.Goal))))
}
