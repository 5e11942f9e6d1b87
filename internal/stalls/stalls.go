// Package stalls finds the gaps in a device's work and says what caused them.
// It is a pure function of the report, though it reorders the report's lists.
package stalls

import (
	"cmp"
	"slices"
	"time"

	"github.com/gonvtx/gonvtx/internal/interval"
	"github.com/gonvtx/gonvtx/internal/report"
)

const (
	// DefaultMinGap is well above the cost of a launch and a synchronize.
	DefaultMinGap = 100 * time.Microsecond
	// DefaultBetween names the ranges that stand for work when there is no GPU.
	DefaultBetween = "kernel"
)

// Options says which gaps to look at.
type Options struct {
	MinGap time.Duration
	// Between, if set, takes ranges of that name for the work, GPU or no GPU.
	Between string
}

// Findings is the whole result.
type Findings struct {
	Report  *report.Report
	Options Options // with Between filled in, if ranges were used

	Source   string // "trace", "metrics" or "none"
	Complete bool
	Devices  []*Device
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

// A Device is one process's work on one GPU, or its ranges that stand for that.
type Device struct {
	Process *report.Process
	ID      uint32
	Work    []report.Work // sorted
	Span    interval.Span // from its first work to its last
	Gaps    []Gap
	Totals  Split
	// ShortGaps is its idle time in gaps under Options.MinGap.
	ShortGaps int64
	// Traceable is whether any gap could be followed to a goroutine.
	Traceable bool

	index *index
}

// A Gap is a time when a device ran nothing.
type Gap struct {
	interval.Span
	Split
	Goroutine     uint64 // that launched the work after it; 0 if unknown
	Before, After report.Name
}

// GCShare returns the part of the device's time that the collector cost it.
func (d *Device) GCShare() float64 { return ratio(d.Totals.GC(), d.Span.Len()) }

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
		if !d.Traceable && ratio(d.Totals.GC()+d.Totals.By[Unknown], d.Span.Len()) > budget {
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

// GapCount returns the number of gaps on all devices.
func (f *Findings) GapCount() (n int) {
	for _, d := range f.Devices {
		n += len(d.Gaps)
	}
	return n
}

func ratio(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }

// Analyze finds and explains the gaps in r.
func Analyze(r *report.Report, options Options) *Findings {
	f := &Findings{Report: r, Options: options}
	if !slices.ContainsFunc(r.Processes, func(p *report.Process) bool { return len(p.Work) > 0 }) {
		f.Options.Between = cmp.Or(options.Between, DefaultBetween)
	}
	ranges := rangeTotals{}
	for _, p := range r.Processes {
		x := newIndex(p)
		interval.Sort(p.Ranges)
		if f.Options.Between != "" {
			f.addRangeDevice(x)
		} else {
			f.addDevices(x)
		}
		ranges.add(x)
	}
	for _, d := range f.Devices {
		f.Totals.add(&d.Totals)
	}
	f.Ranges = ranges.sorted(r.Names)
	f.findWorst()
	f.sumRuntime()
	f.judge()
	return f
}

func (f *Findings) addDevices(x *index) {
	work := x.process.Work
	slices.SortFunc(work, func(a, b report.Work) int {
		if a.Device != b.Device {
			return cmp.Compare(a.Device, b.Device)
		}
		return cmp.Compare(a.Start, b.Start)
	})
	for len(work) > 0 {
		n := 1
		for n < len(work) && work[n].Device == work[0].Device {
			n++
		}
		f.addDevice(x, work[:n], x.launchOf)
		work = work[n:]
	}
}

// addRangeDevice takes each range for work that its start launched.
func (f *Findings) addRangeDevice(x *index) {
	var work []report.Work
	for _, r := range x.process.Ranges {
		if f.Report.Names[r.Name] == f.Options.Between {
			work = append(work, report.Work{Span: r.Span, Name: r.Name, Correlation: r.TID})
		}
	}
	if len(work) > 0 {
		f.addDevice(x, work, func(w *report.Work) (report.Call, bool) {
			return report.Call{Span: interval.Span{Start: w.Start, End: w.Start}, TID: w.Correlation}, true
		})
	}
}

// eachGap calls visit with the work on either side of each idle time.
func eachGap(work []report.Work, visit func(before, after *report.Work)) (lastEnd int64) {
	latest := &work[0]
	for i := range work[1:] {
		w := &work[i+1]
		if w.Start > latest.End {
			visit(latest, w)
		}
		if w.End > latest.End {
			latest = w
		}
	}
	return latest.End
}

func (f *Findings) addDevice(x *index, work []report.Work, launchOf func(*report.Work) (report.Call, bool)) {
	d := &Device{Process: x.process, ID: work[0].Device, Work: work, index: x}
	minGap, count := int64(f.Options.MinGap), 0
	d.Span = interval.Span{Start: work[0].Start, End: eachGap(work, func(before, after *report.Work) {
		if length := after.Start - before.End; length >= minGap {
			count++
		} else {
			d.ShortGaps += length
		}
	})}
	d.Gaps = make([]Gap, 0, count) // the largest list, so it is not left to grow
	a := &attributor{index: x}
	eachGap(work, func(before, after *report.Work) {
		gap := Gap{Span: interval.Span{Start: before.End, End: after.Start}, Before: before.Name, After: after.Name}
		if gap.Len() < minGap {
			return
		}
		if launch, ok := launchOf(after); ok {
			var who actor
			gap.Split, who = a.gap(gap.Span, launch)
			gap.Goroutine = who.goroutine
		} else {
			gap.By[Unknown] = gap.Len()
		}
		d.Traceable = d.Traceable || gap.Goroutine != 0 && len(x.sawAll) > 0
		d.Totals.add(&gap.Split)
		d.Gaps = append(d.Gaps, gap)
	})
	f.Devices = append(f.Devices, d)
}
