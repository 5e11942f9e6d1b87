package summary

import (
	"cmp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/event"
)

// Heap sums up the collector's work in one process. Its live heap and goal are
// the program's own, without gonvtx's memory.
type Heap struct {
	Cycles, Forced int
	Marking        int64 // the cycles' total length
	Paused         int64 // in pauses of any kind
	// Live is what the median cycle left, and Goal is what the runtime worked out from that, or 0.
	Live, Goal uint64
	Growth     uint64 // between the cycles, which is about what was allocated
	MaxProcs   int
	// Settings is those of that median cycle, or nil if the report does not say.
	Settings *model.Settings

	limited  int           // cycles whose goal the memory limit had lowered
	forcedAt model.StackID // that forced the most
}

// limitBinds reports whether the memory limit, and not GOGC, decides when most cycles start.
func (h *Heap) limitBinds() bool {
	return 2*h.limited > h.Cycles-h.Forced && h.Settings != nil && h.Settings.MemoryLimit > 0
}

func sumHeap(p *model.Process, window interval.Span) (h Heap) {
	var paced []model.Cycle
	var previous uint64
	forcers := map[model.StackID]int{}
	for i, c := range p.Cycles {
		growth := c.HeapBefore - min(previous, c.HeapBefore)
		if previous = c.Live; !c.Touches(window) {
			continue
		}
		h.Cycles, h.Marking, h.Growth = h.Cycles+1, h.Marking+c.Len(), h.Growth+growth
		if c.Forced {
			h.Forced++
			if forcers[c.Stack]++; forcers[c.Stack] > forcers[h.forcedAt] {
				h.forcedAt = c.Stack
			}
		}
		if !c.Exact {
			continue
		}
		c = p.CycleAlone(i)
		if c.NextGoal == 0 && i+1 < len(p.Cycles) && len(p.Settings) == 0 { // from before the field
			c.NextGoal = p.Cycles[i+1].Goal
		}
		paced = append(paced, c)
		s, _ := p.SettingsAt(c.End)
		isLowered := s.GCPercent < 0 || c.NextGoal < model.GoalFor(c.Live, s.GCPercent)/10*9
		if !c.Forced && s.MemoryLimit > 0 && c.NextGoal > 0 && isLowered {
			h.limited++
		}
	}
	at := window.End
	if len(paced) > 0 {
		slices.SortStableFunc(paced, func(a, b model.Cycle) int { return cmp.Compare(a.Live, b.Live) })
		median := paced[len(paced)/2]
		h.Live, h.Goal, at = median.Live, median.NextGoal, median.End
	}
	for pause := range p.Pauses.All {
		h.Paused += pause.Clip(window).Len()
	}
	for _, d := range p.Decoded {
		if d.Touches(window) {
			h.MaxProcs = d.MaxProcs
		}
	}
	if s, ok := p.SettingsAt(at); ok {
		h.Settings, h.MaxProcs = &s, cmp.Or(h.MaxProcs, s.MaxProcs)
	}
	return h
}

// forcingCall returns the function by which a stack forced a cycle.
func forcingCall(stack event.Stack) string {
	for _, f := range slices.Backward(stack) {
		switch f.Function {
		case "runtime.GC":
			return f.Function
		case "runtime/debug.FreeOSMemory", "runtime/debug.freeOSMemory":
			return "debug.FreeOSMemory"
		}
	}
	return "runtime.GC or debug.FreeOSMemory"
}

// Allocations says where memory was allocated.
type Allocations struct {
	AllocSites []AllocSite  // of objects of all sizes, largest first
	Allocs     []AllocTotal // of large objects
	// Allocated is the true total, or 0 if the report does not say. The sites
	// are estimates, and miss what came after the last cycle but one.
	Allocated uint64
}

// An AllocSite is what one line allocated.
type AllocSite struct {
	Location
	Bytes, Count uint64
	Live         uint64 // at the last cycle
	// Size is the mean size of the objects of the stack that allocated the most.
	Size uint64
	PIDs PIDs

	mostLive, mostBytes uint64
}

// garbage leaves out what was ever live at once, such as a table that lasts until main returns.
func (s AllocSite) garbage() uint64 { return s.Bytes - min(s.mostLive, s.Bytes) }

// An AllocTotal sums a group's large allocations.
type AllocTotal struct {
	Group
	Count          int
	Bytes, Largest uint64
}

// fitSites scales sites down to the true total. They are reported late, so
// those of a window include allocations from before it.
func fitSites(sites []AllocSite, total uint64) {
	var sum float64
	for _, s := range sites {
		sum += float64(s.Bytes)
	}
	for i := 0; i < len(sites) && total > 0 && sum > float64(total); i++ {
		s, factor := &sites[i], float64(total)/sum
		s.Bytes, s.Count, s.mostLive = uint64(float64(s.Bytes)*factor), uint64(float64(s.Count)*factor), uint64(float64(s.mostLive)*factor)
	}
}

func sumAllocations(processes []*attribute.Process, window interval.Span) (a Allocations) {
	var sites ranking[Location, AllocSite]
	var large ranking[Group, AllocTotal]
	for _, p := range processes {
		var stacks ranking[model.StackID, AllocSite]
		for _, s := range p.AllocSites {
			if s.At > window.End {
				break
			}
			t := stacks.at(s.Stack, AllocSite{Location: Locate(p.Stacks[s.Stack])})
			if t.Live, t.mostLive = s.Live, max(t.mostLive, s.Live); s.At >= window.Start {
				t.Bytes, t.Count = t.Bytes+s.Bytes, t.Count+s.Count
			}
		}
		for _, s := range stacks.list {
			t := sites.at(s.Location, AllocSite{Location: s.Location})
			t.Bytes, t.Count, t.Live, t.mostLive = t.Bytes+s.Bytes, t.Count+s.Count, t.Live+s.Live, t.mostLive+s.mostLive
			t.PIDs.add(p.PID)
			if s.Bytes > t.mostBytes {
				t.Size, t.mostBytes = s.Bytes/max(s.Count, 1), s.Bytes
			}
		}
		var t *AllocTotal // of the last one's goroutine, which is mostly the next one's too
		var last uint64
		for alloc := range p.Allocs.All {
			if alloc.Bytes == 0 || !window.Holds(alloc.At) {
				continue
			}
			if t == nil || alloc.Goroutine != last {
				group := Group{p.PID, p.GoroutineName(alloc.Goroutine), alloc.Goroutine}
				t, last = large.at(group.key(), AllocTotal{Group: group}), alloc.Goroutine
			}
			t.Count, t.Bytes, t.Largest = t.Count+1, t.Bytes+alloc.Bytes, max(t.Largest, alloc.Bytes)
		}
		if o := sumOverhead(p.Process, window); o != nil {
			a.Allocated += o.Allocated
		}
	}
	if window != interval.Always {
		fitSites(sites.list, a.Allocated)
	}
	a.AllocSites = sites.largestFirst(func(s AllocSite) int64 { return int64(s.Bytes) })
	slices.SortFunc(large.list, func(a, b AllocTotal) int { return a.compare(b.Group) })
	a.Allocs = large.largestFirst(func(t AllocTotal) int64 { return int64(t.Bytes) })
	a.Allocs = a.Allocs[:min(len(a.Allocs), listLength)]
	return a
}
