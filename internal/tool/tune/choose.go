package tune

import (
	"cmp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/bottleneck"
)

const (
	// defaultGCPercent is Go's.
	defaultGCPercent = 100
	// leastGoal is the heap at which Go first collects, with the default GOGC. It grows with GOGC.
	leastGoal = 4 << 20
)

// heapFactors multiply the room between GC cycles. A factor f removes all but 1/f of the GC's cost, so
// the steps get wider. The first is the likeliest to be worth its memory, and a small budget reaches it first.
var heapFactors = []int{4, 16, 2, 8, 64}

// A plan has the settings that are worth a run, the most promising of each kind first.
type plan struct {
	advised   setting          // the report's first, or nil
	predicted bottleneck.Range // for advised; it is zero if the model cannot say
	heap      []setting
	procs     []setting
	heapRoom  uint64 // the GOMEMLIMIT that should keep the program within its memory
}

// choose makes the plan. peak is the memory that the program needs as it is, and maxMemory is the most that it may have.
func choose(seen *observation, peak, maxMemory uint64) plan {
	room := seen.heapRoom(peak, maxMemory)
	p := plan{heap: seen.heapSettings(room), procs: seen.procsSettings(), heapRoom: room}
	for i, remedy := range seen.advised {
		switch {
		case i == 0:
			p.advised, p.predicted = remedy.Env, *cmp.Or(remedy.Speedup, new(bottleneck.Range))
		case remedy.Env[procsVariable] != "":
			p.procs = append(p.procs, remedy.Env)
		default:
			p.heap = append(p.heap, remedy.Env)
		}
	}
	return p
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
	for _, count := range slices.Compact(append(counts, max(p.maxProcs/2, 1), max(p.maxProcs/8, 1))) {
		if count != p.maxProcs {
			settings = append(settings, maxProcs(count))
		}
	}
	return settings
}
