package summary

import (
	"cmp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
)

// listLength bounds the lists by goroutine.
const listLength = 20

// A Group is the goroutines of one process that were started with one function
// or, where that is unknown, one goroutine.
type Group struct {
	PID      uint32
	Function string
	// Goroutine is the first of them. It is 0 for those that the hooks summed together.
	Goroutine uint64
}

func (g Group) key() Group {
	if g.Function != "" {
		g.Goroutine = 0
	}
	return g
}

func (g Group) compare(other Group) int {
	return cmp.Or(cmp.Compare(g.Goroutine, other.Goroutine), cmp.Compare(g.PID, other.PID))
}

// A GoroutineTotal sums what the runtime cost a group.
type GoroutineTotal struct {
	Group
	Members int  // that were reported one by one
	HasMore bool // the hooks summed the time of others without counting them
	attribute.Split
}

// stalled returns its time lost to the runtime: not to the profiler, or by waiting of its own accord.
func (g GoroutineTotal) stalled() int64 {
	return g.Total() - g.By[attribute.Blocked] - g.By[attribute.Profiler]
}

func (f *Findings) sumRuntime() {
	for _, p := range f.Processes {
		f.Goroutines = append(f.Goroutines, f.sumGoroutines(p)...)
	}
	slices.SortStableFunc(f.Goroutines, func(a, b GoroutineTotal) int {
		return cmp.Or(cmp.Compare(b.stalled(), a.stalled()), a.compare(b.Group))
	})
	f.Goroutines = f.Goroutines[:min(len(f.Goroutines), listLength)]
	f.Allocations = sumAllocations(f.Processes, f.Window)
	if p := f.Subject(); p != nil {
		f.Heap, f.Overhead, f.Memory = sumHeap(p.Process, f.Window), sumOverhead(p.Process, f.Window), p.DeviceMemory
	}
}

// Subject returns the process that the advice is about: that of Stalled, or with
// no device the one that collected most often. It is nil if there is none.
func (f *Findings) Subject() *attribute.Process {
	if len(f.Devices) > 0 {
		return f.Stalled.Process
	}
	if len(f.Processes) == 0 {
		return nil
	}
	return slices.MaxFunc(f.Processes, func(a, b *attribute.Process) int {
		return cmp.Or(len(a.Cycles)-len(b.Cycles), len(a.Decoded)-len(b.Decoded))
	})
}

func (f *Findings) sumGoroutines(p *attribute.Process) (totals []GoroutineTotal) {
	for _, lost := range p.Lost {
		t := GoroutineTotal{Group{p.PID, lost.Function, lost.Goroutine}, lost.Members, lost.HasMore, lost.Split}
		if t.stalled() > 0 {
			totals = append(totals, t)
		}
	}
	return totals
}
