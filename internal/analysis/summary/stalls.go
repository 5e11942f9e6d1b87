// Package summary finds the gaps in a device's work and says what caused them.
// It is a pure function of the report, though it reorders the report's lists.
package summary

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

const (
	// DefaultMinGap is well above the cost of a launch and a synchronize.
	DefaultMinGap = 100 * time.Microsecond
	// defaultBetween names the ranges that stand for work when there is no GPU.
	defaultBetween = "kernel"
)

// Options says which gaps to look at.
type Options struct {
	MinGap time.Duration
	// Between, if set, takes ranges of that name for the work, GPU or no GPU.
	Between string
}

// Findings is the whole result.
type Findings struct {
	Report  *model.Report
	Options Options // with Between filled in, if ranges were used

	Source   string // "trace", "metrics" or "none"
	Complete bool
	Devices  []*Device // in the order of their processes
	Totals   Split

	Worst      []Worst
	Ranges     []RangeTotal
	Allocs     []AllocTotal
	Goroutines []GoroutineTotal
	Heap       Heap

	Verdict string
	Notes   []string // what is missing or distorted
	Advice  []string
}

// GCShare returns the highest share of any device.
func (f *Findings) GCShare() (share float64) {
	for _, d := range f.Devices {
		share = max(share, d.GCShare())
	}
	return share
}

// CanCheck reports whether the report shows that the GC's share is within
// budget or over it. It cannot if a device's idle time is over the budget and
// the hooks did not see what caused it.
func (f *Findings) CanCheck(budget float64) bool {
	if f.GCShare() > budget {
		return true
	}
	for _, d := range f.Devices {
		if !d.traceable && ratio(d.Totals.GC()+d.Totals.By[Unknown], d.Span.Len()) > budget {
			return false
		}
	}
	return len(f.Devices) > 0
}

// Span returns the devices' time, added up.
func (f *Findings) Span() (total int64) {
	for _, d := range f.Devices {
		total += d.Span.Len()
	}
	return total
}

// ShortGaps returns the devices' idle time in gaps under Options.MinGap.
func (f *Findings) ShortGaps() (total int64) {
	for _, d := range f.Devices {
		total += d.ShortGaps
	}
	return total
}

// GapCount returns the number of gaps on all devices.
func (f *Findings) GapCount() (n int) {
	for _, d := range f.Devices {
		n += d.gapCount
	}
	return n
}

func ratio(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }

// Analyze finds and explains the gaps in r.
func Analyze(r *model.Report, options Options) *Findings {
	f := &Findings{Report: r, Options: options}
	if !slices.ContainsFunc(r.Processes, func(p *model.Process) bool { return len(p.Work) > 0 }) {
		f.Options.Between = cmp.Or(options.Between, defaultBetween)
	}
	ranges := rangeTotals{}
	for _, p := range r.Processes {
		// Each step has two halves that write to nothing in common.
		var half sync.WaitGroup
		half.Go(func() { sortWork(p.Work); interval.Sort(p.Ranges) })
		x := newIndex(p)
		half.Wait()
		half.Go(func() { ranges.add(x) })
		if f.Options.Between != "" {
			f.addRangeDevice(x)
		} else {
			f.addDevices(x)
		}
		half.Wait()
	}
	for _, d := range f.Devices {
		f.Totals.add(&d.Totals)
	}
	f.Ranges = ranges.sorted(r.Names)
	f.findWorstRanges()
	f.sumRuntime()
	f.judge()
	return f
}
