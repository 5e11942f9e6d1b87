package attribute

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/series"
)

// A Device is one process's work on one GPU, or its ranges that stand for that.
type Device struct {
	Process *Process
	ID      uint32        // as the process numbers it
	GPU     model.GPU     // as the machine does
	Span    interval.Span // from its first work to its last, or all of a sample
	// Unseen is the part of Span in which work may be missing from the report. It is neither idle nor busy.
	Unseen int64
	// Others is the devices of other processes that take turns with it on one GPU.
	Others []*Device

	WorkCount int
	// LaunchCount is WorkCount with the nodes of each graph launch counted as one.
	LaunchCount int
	Work        []WorkTotal // largest first
	// The lengths of its kernels, of the calls that launched them, and of its gaps.
	KernelLengths, LaunchLengths, GapLengths Distribution

	Totals Split
	// ShortGaps is its idle time in gaps under Options.MinGap, which get no cause.
	// InGraphs is the part of that between the nodes of one graph.
	ShortGaps, InGraphs int64
	Doubts              [DoubtCount]int64 // Totals.By[Unknown], by reason
	Inferred            int64             // the time of the gaps whose launcher was inferred
	Places              []PlaceTotal      // Totals by place, largest first
	Worst               []Gap             // longest first
	// StartUpEnd is where start-up ends, if the first gaps are that. Else it is Span.Start.
	StartUpEnd int64
	// Activity counts the process's CPU samples from then on, by stack.
	Activity map[model.StackID]Activity

	// The same for each slice of Span.
	Slices      [SliceCount]Split
	ShortSlices Slices

	index    int   // in Process.devices
	workTime int64 // the sum of its work's lengths
	mixes    map[poolKey][]Share
}

// Activity is how many CPU samples of one stack fell in a device's gaps, and how many outside them.
type Activity struct{ InGaps, Outside int64 }

// A WorkTotal is the work of one name that one stack launched.
type WorkTotal struct {
	WorkKey
	Launches int
	Time     int64
	Bytes    uint64
}

// A WorkKey is what sets a WorkTotal apart.
type WorkKey struct {
	Stack, Sender model.StackID
	Name          model.Name
	Who           Role
	Basis         Basis
	Kind          model.WorkKind
	Direction     model.Direction
	IsPageable    bool
}

// Place returns where the work was launched.
func (k *WorkKey) Place() *Place {
	return &Place{Stack: k.Stack, Sender: k.Sender, Who: k.Who, Basis: k.Basis}
}

func ratio(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }

// Length returns the time for which the device was observed.
func (d *Device) Length() int64 { return d.Span.Len() - d.Unseen }

// GCShare returns the part of the device's time that the collector is known to have cost it.
func (d *Device) GCShare() float64 { return ratio(d.Totals.GC(), d.Length()) }

// Idle returns all the time in which the GPU ran nothing, short gaps included.
func (d *Device) Idle() int64 { return d.Totals.Idle() + d.ShortGaps }

// isInWindow reports whether the analysis covers a piece of work.
func (p *Process) isInWindow(work interval.Span) bool {
	return work.End > p.window.Start && work.Start < p.window.End
}

// surveyWork finds the devices, and lets calls find their effects.
func (p *Process) surveyWork() {
	devices := map[uint32]*Device{}
	var last *Device
	add := func(id uint32, work interval.Span) {
		if !p.isInWindow(work) {
			return
		}
		if last == nil || last.ID != id {
			if devices[id] == nil {
				devices[id] = &Device{Process: p, ID: id, GPU: model.GPU{Number: id}, Span: interval.Never}
			}
			last = devices[id]
		}
		last.Span = last.Span.Hull(work.Clip(p.window))
		last.WorkCount++
		last.workTime += work.Len()
	}

	effects := series.NewWriter[effect](p.report.Store)
	captured := p.Captured()
	var firstStream uint32
	noteStream := func(stream uint32) {
		firstStream = cmp.Or(firstStream, stream)
		p.hasStreams = p.hasStreams || stream != 0 && stream != firstStream
	}
	for w := range p.Work.All {
		noteStream(w.Stream)
		if w.Correlation != 0 && w.Kind != model.Migration {
			effects.Add(effect{w.Span, w.Correlation, w.Name, w.Stream, true, w.IsPageable})
		}
		if w.Touches(p.options.Window) {
			p.WorkInWindow++
			if !w.Touches(captured) {
				p.WorkUncaptured++
			}
		}
		if p.options.Between == "" {
			add(w.Device, w.Span)
		}
	}
	for wait := range p.StreamWaits.All {
		noteStream(wait.Stream)
		if wait.Correlation != 0 {
			effects.Add(effect{Span: wait.Bounds(), correlation: wait.Correlation, stream: wait.Stream})
		}
	}
	p.effects = effects.Finish()
	if p.options.Between != "" {
		for span := range p.RangesNamed(p.options.Between) {
			add(0, span)
		}
	}

	for i, id := range slices.Sorted(maps.Keys(devices)) {
		d := devices[id]
		d.index = i
		if p.isSample() {
			d.Span = p.window
		}
		if gpu, ok := p.GPUs[id]; ok {
			d.GPU = gpu
		}
		p.devices = append(p.devices, d)
	}
}

// EachWork yields the work on the GPU in order of start. It is not for ranges that stand for work.
func (d *Device) EachWork(yield func(*model.Work) bool) {
	for w := range d.Process.Work.All {
		if w.Device == d.ID && d.Process.isInWindow(w.Span) && !yield(w) {
			return
		}
	}
}

func findSharing(devices []*Device) {
	for _, d := range devices {
		for _, other := range devices {
			if other.GPU.Is(d.GPU) && other.Process != d.Process {
				d.Others = append(d.Others, other)
			}
		}
	}
}

// Busy returns the part of a span in which any of the devices ran something.
func Busy(devices []*Device, span interval.Span) interval.Set {
	var spans []interval.Span
	for _, d := range devices {
		for _, w := range d.Process.Work.Touching(span, nil) {
			if w.Device == d.ID {
				spans = append(spans, w.Clip(d.Span).Clip(span))
			}
		}
	}
	return interval.Union(spans)
}

// SharedTime returns the time in which any process was using the GPU that d
// shares with Others, and the part of that in which the GPU ran nothing.
func (d *Device) SharedTime() (length, idle int64) {
	all := append([]*Device{d}, d.Others...)
	var inUse, unseen []interval.Span
	for _, user := range all {
		inUse = append(inUse, user.Span)
		unseen = append(unseen, user.Process.GPUUnseen...)
	}
	observed := interval.Union(inUse).Without(unseen)
	idle = observed.Len()
	for _, stretch := range d.Process.stretches {
		for _, busy := range Busy(all, stretch) {
			idle -= observed.Overlap(busy)
		}
	}
	return observed.Len(), idle
}

// finish takes the totals of the whole run.
func (d *Device) finish(t *deviceTotals) {
	d.Activity = t.activity
	d.Places, d.mixes = t.tally.finish()
	for i := range d.Places {
		total := &d.Places[i]
		d.Totals.count(&total.Place, total.Time)
		if total.Cause == Unknown {
			d.Doubts[total.Doubt] += total.Time
		}
		for slice, ns := range total.Slices {
			d.Slices[slice].count(&total.Place, ns)
		}
	}
}

// TimePerSample returns the most idle time that one CPU sample of a culprit's speaks for.
func (d *Device) TimePerSample() (most int64) {
	pooled := map[poolKey]int64{}
	for i := range d.Places {
		t := &d.Places[i]
		if t.Basis == Sampled && (t.Cause == Running || t.Cause == Throttled || t.Cause == Paging) {
			pooled[poolKey{pool: ownPool, who: t.Who, isStartUp: t.IsStartUp}] += t.Time
		}
	}
	for pool, ns := range pooled {
		most = max(most, ns/max(sampleCount(d.mixes[pool]), 1))
	}
	return most
}

// Mix returns the CPU samples by which Places splits the time of pieces like
// this one, most frequent first, or nil if the piece's own Stack is all there is.
func (d *Device) Mix(at *Place) []Share { return d.mixes[poolOf(at)] }
