package tune

import (
	"maps"
	"slices"
)

const (
	// defaultGCPercent is Go's.
	defaultGCPercent = 100
	// leastGoal is the heap at which Go first collects, with the default GOGC. It grows with GOGC.
	leastGoal = 4 << 20
	// mostChoices bounds the settings that are chosen from the profile, so that each can run twice within maxRuns.
	mostChoices = 10
)

// heapFactors multiply the room between GC cycles. A factor f removes all but 1/f of the GC's cost, so
// the steps get wider. The first is the likeliest to be worth its memory, and a small budget reaches it first.
var heapFactors = []int{4, 16, 2, 8, 64}

// choose returns the settings that are worth a run, the most promising first.
// peak is the memory that the program needs as it is, and maxMemory is the most that it may have.
func choose(p *observation, peak, maxMemory uint64) []setting {
	room := p.heapRoom(peak, maxMemory)
	heap, procs := p.heapSettings(room), p.procsSettings()
	var all []setting
	// In turns, so that a budget that ends the search early has tried both kinds.
	for i := range max(len(heap), len(procs)) {
		if i < len(heap) {
			all = append(all, heap[i])
		}
		if i < len(procs) {
			all = append(all, procs[i])
		}
	}
	var chosen []setting
	for _, s := range slices.Concat(all, p.advised) {
		isNew := !slices.ContainsFunc(chosen, func(other setting) bool { return maps.Equal(s, other) })
		if isNew && len(chosen) < mostChoices {
			chosen = append(chosen, s)
		}
	}
	return chosen
}

// goalAt returns the heap that a GOGC allows before the next cycle.
func (p *observation) goalAt(percent int) uint64 {
	return max(p.live+p.live*uint64(percent)/100, leastGoal*uint64(percent)/100)
}

// presentGoal returns the heap that the present settings allow, or 0 if they never collect.
func (p *observation) presentGoal() uint64 {
	switch {
	case p.gcPercent < 0:
		return p.memoryLimit
	case p.memoryLimit > 0:
		return min(p.memoryLimit, p.goalAt(p.gcPercent))
	}
	return p.goalAt(p.gcPercent)
}

// heapRoom returns the largest GOMEMLIMIT that keeps the program within maxMemory. That limit
// covers neither the program's code nor C's memory. It is also a soft limit, so a tenth is left spare.
func (p *observation) heapRoom(peak, maxMemory uint64) uint64 {
	outsideHeap := peak - min(p.presentGoal(), peak)
	return (maxMemory - min(outsideHeap, maxMemory)) / 10 * 9
}

// heapSettings returns settings that let the heap grow, up to room bytes.
func (p *observation) heapSettings(room uint64) (settings []setting) {
	if p.gcPercent < 0 && p.memoryLimit == 0 {
		// The GC is off. Fresh pages cost time too, so collecting may be faster.
		return []setting{gcPercent(4 * defaultGCPercent), gcPercent(defaultGCPercent)}
	}
	if !p.collects || room <= p.presentGoal() {
		return nil
	}
	factors := heapFactors
	if p.gcPercent >= 0 && p.presentGoal() < p.goalAt(p.gcPercent) {
		factors = slices.Insert(slices.Clone(factors), 1, 1) // raises only the limit
	}
	// One step past the end is enough: the others would run in the same way.
	end := room
	if p.allocated > 0 {
		end = min(room, p.allocated)
	}
	for _, factor := range factors {
		hasSmallerPastEnd := slices.ContainsFunc(factors, func(other int) bool {
			return other < factor && p.goalFor(other) >= end
		})
		if !hasSmallerPastEnd {
			settings = append(settings, p.heapSetting(factor, room))
		}
	}
	return settings
}

// percentFor returns the GOGC of one step. Under half of Go's default, it counts from that half.
func (p *observation) percentFor(factor int) int {
	return factor * max(p.gcPercent, defaultGCPercent/2)
}

// goalFor returns the heap of one step.
func (p *observation) goalFor(factor int) uint64 {
	if p.gcPercent < 0 {
		return uint64(factor) * p.memoryLimit
	}
	return p.goalAt(p.percentFor(factor))
}

// heapSetting sets GOMEMLIMIT only where the present one is in the way, or the heap would outgrow room.
func (p *observation) heapSetting(factor int, room uint64) setting {
	goal := p.goalFor(factor)
	if p.gcPercent < 0 {
		return memoryLimit(min(goal, room))
	}
	s := setting{}
	if factor > 1 {
		s = gcPercent(p.percentFor(factor))
	}
	// The limit also counts stacks and the runtime's own tables, for which a quarter is ample.
	needed := goal + goal/4
	if needed > room || p.memoryLimit > 0 && needed > p.memoryLimit {
		return s.with(memoryLimit(min(needed, room)))
	}
	return s
}

// procsSettings tries more Ps where there are CPUs or waiting goroutines for them. It always tries
// fewer, because a profile does not show what goroutines lose to each other's locks and caches.
func (p *observation) procsSettings() (settings []setting) {
	counts := []int{p.cpus}
	if p.waitsForCPU && p.maxProcs >= p.cpus {
		// With more Ps than CPUs the system shares the CPUs out, and it is quicker to do so than Go's scheduler.
		counts = append(counts, 2*p.maxProcs)
	}
	for _, count := range append(counts, p.maxProcs/2, p.maxProcs/8) {
		if count = max(count, 1); count != p.maxProcs {
			settings = append(settings, maxProcs(count))
		}
	}
	return settings
}
