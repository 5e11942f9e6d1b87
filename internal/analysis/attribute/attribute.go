// Package attribute finds the gaps in a device's work, and gives each
// nanosecond of them a cause and a stack. It writes no prose, and is a pure
// function of the report, though it reorders the report's lists.
//
// A gap is a time when a device runs nothing. Its launcher is the goroutine
// that launched the work after it. A waker is a goroutine that ended another's wait.
package attribute

import (
	"cmp"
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
}

// A Result is a report, explained.
type Result struct {
	Processes []*Process // in the report's order
	Devices   []*Device  // in the order of their processes
	Ranges    []*RangeTotal
	Totals    Split
}

// Analyze finds and explains the gaps in r.
func Analyze(r *model.Report, options Options) *Result {
	result := new(Result)
	for _, raw := range r.Processes {
		p := newProcess(raw, r.Names, options.Window)
		result.Processes = append(result.Processes, p)
		if options.Between != "" {
			result.Devices = append(result.Devices, p.rangeDevices(options)...)
		} else {
			result.Devices = append(result.Devices, p.devices(options)...)
		}
	}
	if options.Between == "" {
		findSharing(result.Devices)
	}
	// The two halves write to nothing in common.
	var half sync.WaitGroup
	half.Go(func() { result.Ranges = sumRanges(result.Processes, r.Names) })
	for _, d := range result.Devices {
		d.sum()
		result.Totals.Add(&d.Totals)
	}
	half.Wait()
	return result
}

// sortByTime is a stable sort that is quick on a list that is sorted already, as most are.
func sortByTime[T any](list []T, at func(T) int64) {
	order := func(a, b T) int { return cmp.Compare(at(a), at(b)) }
	if !slices.IsSortedFunc(list, order) {
		slices.SortStableFunc(list, order)
	}
}
