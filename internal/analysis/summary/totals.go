package summary

import (
	"cmp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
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
	if p := f.subject(); p != nil {
		f.Heap, f.Overhead, f.Memory = sumHeap(p.Process, f.Window), sumOverhead(p.Process, f.Window), p.DeviceMemory()
	}
}

// subject returns the process whose device lost most to the GC, or with no
// device the one that collected most often.
func (f *Findings) subject() *attribute.Process {
	if len(f.Devices) > 0 {
		return f.mostStalled().Process
	}
	if len(f.Processes) == 0 {
		return nil
	}
	return slices.MaxFunc(f.Processes, func(a, b *attribute.Process) int {
		return cmp.Or(len(a.Cycles)-len(b.Cycles), len(a.Decoded)-len(b.Decoded))
	})
}

func (f *Findings) mostStalled() *attribute.Device {
	return slices.MaxFunc(f.Devices, func(a, b *attribute.Device) int {
		return cmp.Or(cmp.Compare(a.Totals.GC(), b.Totals.GC()), cmp.Compare(a.Idle(), b.Idle()))
	})
}

func (f *Findings) sumGoroutines(p *attribute.Process) []GoroutineTotal {
	var totals ranking[Group, GoroutineTotal]
	assists := map[uint64]interval.Span{} // each goroutine's latest; the losses are sorted
	for i := range p.Losses {
		l := &p.Losses[i]
		if !l.Touches(f.Window) {
			continue
		}
		group := Group{p.PID, p.GoroutineName(l.Goroutine), l.Goroutine}
		if l.Goroutine == 0 {
			group.Function = functionOf(p.Stacks[l.Stack].Start())
		}
		t, inside := totals.at(group.key(), GoroutineTotal{Group: group}), l.Clip(f.Window)
		if t.Goroutine = cmp.Or(t.Goroutine, l.Goroutine); inside == l.Span {
			t.By[attribute.CauseOf(l.Kind)] += l.Busy
		} else {
			t.By[attribute.CauseOf(l.Kind)] += int64(float64(l.Busy) * ratio(inside.Len(), l.Len()))
		}
		t.HasMore = t.HasMore || l.Goroutine == 0
		assist, seen := assists[l.Goroutine]
		if !seen && l.Goroutine != 0 {
			t.Members++
		}
		if solid := l.IsSolid() && l.Goroutine != 0; solid && l.Kind == model.Assist {
			assist = inside
		} else if solid {
			t.By[attribute.Assist] -= l.Clip(assist).Len() // a wait inside an assist counts once
		}
		assists[l.Goroutine] = assist
	}
	return slices.DeleteFunc(totals.list, func(g GoroutineTotal) bool { return g.stalled() <= 0 })
}

// quantile sorts values, and returns 0 if there are none.
func quantile[T int64 | uint64](values []T, q float64) T {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[int(q*float64(len(values)-1))]
}
