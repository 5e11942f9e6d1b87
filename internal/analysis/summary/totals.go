package summary

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// listLength bounds each ranked list in the findings.
const listLength = 20

// top returns the first of values in descending order of size, ties broken by tie.
func top[T any](values []T, size func(T) int64, tie func(a, b T) int) []T {
	slices.SortFunc(values, func(a, b T) int { return cmp.Or(cmp.Compare(size(b), size(a)), tie(a, b)) })
	return values[:min(len(values), listLength)]
}

// An AllocTotal sums one goroutine's large allocations. Goroutine is 0 if unknown.
type AllocTotal struct {
	PID            uint32
	Goroutine      uint64
	Count          int
	Bytes, Largest uint64
}

// A GoroutineTotal sums what the runtime cost one goroutine over the whole
// run. Goroutine 0 stands for those that the hooks summed together.
type GoroutineTotal struct {
	PID       uint32
	Goroutine uint64
	Split
}

// stalled returns its time lost to the runtime: not to the profiler, or by waiting of its own accord.
func (g GoroutineTotal) stalled() int64 { return g.Total() - g.By[Blocked] - g.By[Profiler] }

// Heap sums up the collector's work, in the process that the findings are most about.
type Heap struct {
	Cycles, Forced int
	Marking        int64  // the cycles' total length
	Paused         int64  // in pauses of any kind
	Live, Goal     uint64 // medians over the cycles
	Allocated      uint64 // up to the last cycle, roughly
	LargeBytes     uint64
	LargeCount     int
	MaxProcs       int
}

func (f *Findings) sumRuntime() {
	for _, p := range f.Report.Processes {
		f.Allocs = append(f.Allocs, sumAllocs(p)...)
		f.Goroutines = append(f.Goroutines, sumGoroutines(p)...)
	}
	f.Allocs = top(f.Allocs, func(a AllocTotal) int64 { return int64(a.Bytes) },
		func(a, b AllocTotal) int { return cmp.Compare(a.Goroutine, b.Goroutine) })
	f.Goroutines = top(f.Goroutines, GoroutineTotal.stalled,
		func(a, b GoroutineTotal) int { return cmp.Compare(a.Goroutine, b.Goroutine) })
	if p := f.subject(); p != nil {
		f.Heap = sumHeap(p)
	}
}

// subject returns the process whose device lost most to the GC, or with no
// device the one that collected most often.
func (f *Findings) subject() *model.Process {
	if len(f.Devices) > 0 {
		return f.mostStalled().Process
	}
	if len(f.Report.Processes) == 0 {
		return nil
	}
	return slices.MaxFunc(f.Report.Processes, func(a, b *model.Process) int { return len(a.Cycles) - len(b.Cycles) })
}

func (f *Findings) mostStalled() *Device {
	return slices.MaxFunc(f.Devices, func(a, b *Device) int {
		return cmp.Or(cmp.Compare(a.Totals.GC(), b.Totals.GC()), cmp.Compare(a.Totals.Total(), b.Totals.Total()))
	})
}

func sumAllocs(p *model.Process) []AllocTotal {
	totals := map[uint64]AllocTotal{}
	for _, a := range p.Allocs {
		if t := totals[a.Goroutine]; a.Bytes > 0 {
			totals[a.Goroutine] = AllocTotal{p.PID, a.Goroutine, t.Count + 1, t.Bytes + a.Bytes, max(t.Largest, a.Bytes)}
		}
	}
	return slices.Collect(maps.Values(totals))
}

func sumGoroutines(p *model.Process) []GoroutineTotal {
	totals := map[uint64]GoroutineTotal{}
	assists := map[uint64]interval.Span{} // each goroutine's latest; the losses are sorted
	for _, l := range p.Losses {
		t := totals[l.Goroutine]
		t.PID, t.Goroutine = p.PID, l.Goroutine
		t.By[causeOfLoss[l.Kind]] += l.Busy
		if solid := l.Busy >= l.Len()-solidSlack && l.Goroutine != 0; solid && l.Kind == model.Assist {
			assists[l.Goroutine] = l.Span
		} else if solid {
			t.By[Assist] -= l.Clip(assists[l.Goroutine]).Len() // a wait inside an assist counts once
		}
		totals[l.Goroutine] = t
	}
	return slices.DeleteFunc(slices.Collect(maps.Values(totals)), func(g GoroutineTotal) bool { return g.stalled() <= 0 })
}

func sumHeap(p *model.Process) (h Heap) {
	interval.Sort(p.Cycles)
	var lives, goals []uint64
	var previous uint64
	for _, c := range p.Cycles {
		h.Cycles++
		h.Marking += c.Len()
		if c.Forced {
			h.Forced++
		}
		if c.Exact {
			lives, goals = append(lives, c.Live), append(goals, c.Goal)
			h.Allocated += c.HeapBefore - min(previous, c.HeapBefore)
			previous = c.Live
		}
	}
	h.Live, h.Goal = quantile(lives, 0.5), quantile(goals, 0.5)
	for _, pause := range p.Pauses {
		h.Paused += pause.Len()
	}
	for _, a := range p.Allocs {
		h.LargeBytes += a.Bytes
		h.LargeCount++
	}
	for _, d := range p.Decoded {
		h.MaxProcs = d.MaxProcs
	}
	return h
}

// quantile sorts values, and returns 0 if there are none.
func quantile[T int64 | uint64](values []T, q float64) T {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[int(q*float64(len(values)-1))]
}
