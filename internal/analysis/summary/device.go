package summary

import (
	"cmp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// A Device is one process's work on one GPU, or its ranges that stand for that.
type Device struct {
	Process *model.Process
	ID      uint32
	Work    []model.Work  // sorted
	Span    interval.Span // from its first work to its last
	Totals  Split
	// ShortGaps is its idle time in gaps under Options.MinGap.
	ShortGaps int64

	index     *index
	launchOf  func(*model.Work) (launch, bool)
	minGap    int64
	gapCount  int
	traceable bool // some gap could be followed to a goroutine
}

// A Gap is a time when a device ran nothing.
type Gap struct {
	interval.Span
	Split
	Goroutine     uint64 // that launched the work after it; 0 if unknown
	Before, After model.Name
}

// GCShare returns the part of the device's time that the collector cost it.
func (d *Device) GCShare() float64 { return ratio(d.Totals.GC(), d.Span.Len()) }

func sortWork(work []model.Work) {
	slices.SortFunc(work, func(a, b model.Work) int {
		if a.Device != b.Device {
			return cmp.Compare(a.Device, b.Device)
		}
		return cmp.Compare(a.Start, b.Start)
	})
}

func (f *Findings) addDevices(x *index) {
	for work := x.process.Work; len(work) > 0; {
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
	var work []model.Work
	for _, r := range x.process.Ranges {
		if f.Report.Names[r.Name] == f.Options.Between {
			work = append(work, model.Work{Span: r.Span, Name: r.Name, Correlation: r.TID})
		}
	}
	if len(work) > 0 {
		f.addDevice(x, work, func(w *model.Work) (launch, bool) {
			return launch{interval.Span{Start: w.Start, End: w.Start}, x.historyOf(x.starter(model.Range{Span: w.Span, TID: w.Correlation}))}, true
		})
	}
}

// idleTimes yields the work on either side of each time when none ran.
func (d *Device) idleTimes(yield func(before, after *model.Work) bool) {
	latest := &d.Work[0]
	for i := range d.Work[1:] {
		w := &d.Work[i+1]
		if w.Start > latest.End && !yield(latest, w) {
			return
		}
		if w.End > latest.End {
			latest = w
		}
	}
}

// Gaps yields the gaps in order. They would be the largest list of all, so they
// are worked out afresh each time, and each is good until the next.
func (d *Device) Gaps(yield func(*Gap) bool) {
	a, gap := &attributor{index: d.index}, new(Gap)
	for before, after := range d.idleTimes {
		if after.Start-before.End < d.minGap {
			continue
		}
		*gap = Gap{Span: interval.Span{Start: before.End, End: after.Start}, Before: before.Name, After: after.Name}
		if launch, ok := d.launchOf(after); ok {
			gap.Split, gap.Goroutine = a.gap(gap.Span, launch), launch.by.goroutine
		} else {
			gap.By[Unknown] = gap.Len()
		}
		if !yield(gap) {
			return
		}
	}
}

func (f *Findings) addDevice(x *index, work []model.Work, launchOf func(*model.Work) (launch, bool)) {
	d := &Device{Process: x.process, ID: work[0].Device, Work: work, Span: work[0].Span, index: x, launchOf: launchOf, minGap: int64(f.Options.MinGap)}
	for i := range work {
		d.Span.End = max(d.Span.End, work[i].End)
	}
	for before, after := range d.idleTimes {
		if length := after.Start - before.End; length < d.minGap {
			d.ShortGaps += length
		}
	}
	for gap := range d.Gaps {
		d.gapCount++
		d.traceable = d.traceable || gap.Goroutine != 0 && len(x.sawAll) > 0
		d.Totals.add(&gap.Split)
		f.rank(d, gap)
	}
	f.Devices = append(f.Devices, d)
}
