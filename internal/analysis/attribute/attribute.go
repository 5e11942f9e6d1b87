// Package attribute finds the gaps in a device's work, and gives each
// nanosecond of them a cause and a stack. It writes no prose.
//
// A gap is a time when a device runs nothing. Its launcher is the goroutine
// that launched the work after it. A waker is a goroutine that ended another's
// wait. The culprit is the goroutine at the end of the chain of wakers.
//
// A run can be too long for memory, so it is read a stretch at a time, in three steps:
//
//  1. The survey learns the few facts that hold for the whole run, such as what
//     each goroutine was started with.
//  2. Going forward in time, the calls, ranges and gaps get their owners.
//  3. Each stretch of the gaps and ranges is explained by the events around it,
//     and gives totals. No stretch needs another, and their totals add up.
package attribute

import (
	"cmp"
	"runtime"
	"slices"
	"sync"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// Options says which gaps to look at.
type Options struct {
	MinGap int64
	// Between, if set, takes ranges of that name for the work.
	Between string
	// Window leaves out the work and ranges outside it, and clips those at its
	// edges. So does each process's Captured.
	Window interval.Span
	// Beside is reports of other processes from the same time, for which those in this one may have waited.
	Beside []*model.Report
	// Cuts, if not nil, is the times at which to cut the run into stretches, in
	// order. They never change the result, which is what tests use them to show.
	Cuts []int64
}

// A Result is a report, explained.
type Result struct {
	Processes []*Process    // in the report's order
	Devices   []*Device     // in the order of their processes
	Ranges    []*RangeTotal // longest first
	Totals    Split
}

// Analyze finds and explains the gaps in r. It sorts the report's plain lists.
// If the report's store has an error afterwards, the result is not whole.
func Analyze(r *model.Report, options Options) *Result {
	result := new(Result)
	for _, raw := range r.Processes {
		p := newProcess(r, raw, options)
		result.Processes = append(result.Processes, p)
		result.Devices = append(result.Devices, p.devices...)
	}
	if options.Between == "" && !r.UsesMPS {
		findSharing(result.Devices)
	}
	introduce(result.Processes, options.Beside)

	ranges := make([]*RangeTotal, len(r.Names))
	for _, p := range result.Processes {
		p.findOwners(ranges)
	}
	for _, t := range ranges {
		if t != nil {
			t.findPercentiles()
			result.Ranges = append(result.Ranges, t)
		}
	}
	slices.SortFunc(result.Ranges, func(a, b *RangeTotal) int {
		return cmp.Or(cmp.Compare(b.CPU, a.CPU), cmp.Compare(a.Name, b.Name))
	})

	for _, p := range result.Processes {
		sum := p.newTotals()
		explain := func(stretch interval.Span, r *room) *totals { return p.explainStretch(stretch, ranges, r) }
		inParallel(p, explain, func(t *totals) {
			sum.add(t)
			t.addRangesTo(ranges)
		})
		for i, d := range p.devices {
			d.finish(sum.devices[i])
			result.Totals.Add(&d.Totals)
		}
	}
	return result
}

// findOwners is the second step. Its three parts write to nothing in common.
func (p *Process) findOwners(ranges []*RangeTotal) {
	p.cutIntoStretches()
	var parts sync.WaitGroup
	parts.Go(p.sumLosses)
	parts.Go(func() {
		p.findRangeOwners(ranges)
		if p.options.Between != "" {
			p.findGaps()
		}
	})
	p.findCallOwners()
	p.sumDeviceMemory()
	if p.options.Between == "" {
		p.findGaps()
	}
	parts.Wait()
}

// maxWorkers bounds the stretches that are in memory at once, on a machine of any size.
const maxWorkers = 4

// inParallel calls work for each of a process's stretches, and add with each
// result. The results come in any order, and one at a time.
func inParallel[T any](p *Process, work func(interval.Span, *room) T, add func(T)) {
	stretches := make(chan interval.Span)
	var workers sync.WaitGroup
	var adding sync.Mutex
	for range min(runtime.GOMAXPROCS(0), maxWorkers, len(p.stretches)) {
		workers.Go(func() {
			r := new(room)
			for stretch := range stretches {
				result := work(stretch, r)
				adding.Lock()
				add(result)
				adding.Unlock()
			}
		})
	}
	for _, stretch := range p.stretches {
		stretches <- stretch
	}
	close(stretches)
	workers.Wait()
}
