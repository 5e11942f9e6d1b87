package attribute

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/series"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// A Device is a profile's device, with the way to its events.
type Device struct {
	*profile.Device
	Process *Process
	// Others is the devices of other processes that take turns with it on one GPU.
	Others []*Device

	gpu      model.GPU
	index    int   // in Process.devices
	workTime int64 // the sum of its work's lengths

	work []workTotal // largest first
	// The lengths of its kernels, of the calls that launched them, and of its gaps that are not brief.
	kernelLengths, launchLengths, gapLengths Distribution
	// estimated is its idle time in the gaps of which only some are explained.
	estimated     profile.Slices
	busyInMarking int64
	worst         []Gap // longest first
	// startUpEnd is where start-up ends, if the first gaps turn out to be that. Else it is Span.Start.
	startUpEnd int64
	mixes      map[poolKey][]Share
}

// A workTotal is the work of one name that one stack launched.
type workTotal struct {
	workKey
	Launches     int
	Time         int64
	Bytes        uint64
	isCollective bool
}

// A workKey is what sets a workTotal apart.
type workKey struct {
	Stack, Sender model.StackID
	Name          model.Name
	Who           Role
	Basis         profile.Basis
	Kind          model.WorkKind
	IsPageable    bool
}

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
				devices[id] = &Device{Device: &profile.Device{PID: p.PID, ID: id, Span: interval.Never}, Process: p}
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
		for span := range p.rangesNamed(p.options.Between) {
			add(0, span)
		}
	}

	for i, id := range slices.Sorted(maps.Keys(devices)) {
		d := devices[id]
		d.index = i
		if p.isSample() {
			d.Span = p.window
		}
		d.gpu.Number = id
		if gpu, ok := p.GPUs[id]; ok {
			d.gpu = gpu
		}
		d.GPU = d.gpu.Number
		p.devices = append(p.devices, d)
	}
}

func findSharing(devices []*Device) {
	for _, d := range devices {
		for _, other := range devices {
			if other.gpu.Is(d.gpu) && other.Process != d.Process {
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

// sharedUsage returns the time in which any process was using the GPU that d
// shares with Others, and the part of that in which the GPU ran nothing.
func (d *Device) sharedUsage() *profile.Usage {
	all := append([]*Device{d}, d.Others...)
	var inUse, unseen []interval.Span
	for _, user := range all {
		inUse = append(inUse, user.Span)
		unseen = append(unseen, user.Process.GPUUnseen...)
	}
	observed := interval.Union(inUse).Without(unseen)
	idle := observed.Len()
	for _, stretch := range d.Process.stretches {
		for _, busy := range Busy(all, stretch) {
			idle -= observed.Overlap(busy)
		}
	}
	return &profile.Usage{Length: observed.Len(), Idle: idle}
}

// finish returns the samples of the whole run's gaps, and fills in the figures that come from them.
func (d *Device) finish(t *tally) (samples profile.Samples) {
	places, mixes := t.finish()
	d.mixes = mixes
	pooled := map[poolKey]int64{}
	for i := range places {
		at := &places[i].Place
		// The GPU is not idle while another process has it, and only gaps count that time.
		if at.Cause != profile.OtherProcess || at.Kind == profile.Gap {
			samples = append(samples, d.sampleOf(&places[i]))
		}
		if at.Basis == profile.Sampled && !at.IsBrief && at.Kind != profile.BeforeWork && (at.Cause == profile.Running || at.Cause == profile.Throttled || at.Cause == profile.Paging) {
			pooled[poolKey{pool: ownPool, who: at.Who, isStartUp: at.IsStartUp}] += places[i].Time
		}
	}
	for pool, ns := range pooled {
		d.PerSample = max(d.PerSample, ns/max(sampleCount(mixes[pool]), 1))
	}
	d.Steps, d.MedianGap = d.gapLengths.Count(), d.gapLengths.Quantile(0.5)
	d.Unevenness = profile.Ratio(d.gapLengths.Quantile(0.75)-d.gapLengths.Quantile(0.25), 2*d.MedianGap)
	d.MedianKernel, d.MedianLaunch = d.kernelLengths.Quantile(0.5), d.launchLengths.Quantile(0.5)
	samples = d.scaleEstimates(samples)
	d.settleStartUp(samples)
	return samples
}

// scaleEstimates makes the brief gaps that were explained stand for all of them.
func (d *Device) scaleEstimates(samples profile.Samples) profile.Samples {
	explained := samples.Where(func(s *profile.Sample) bool { return s.Kind == profile.ShortGap && s.IsBrief })
	found, all := explained.Time(), d.estimated.Total()
	if found == all {
		return samples
	}
	if found == 0 {
		unknown := &placeTotal{Place: Place{Kind: profile.ShortGap, IsBrief: true, Cause: profile.Unknown}, Time: all, Slices: d.estimated}
		return append(samples, d.sampleOf(unknown))
	}
	var before int64
	for _, s := range explained {
		through := before + s.Time
		for i, ns := range d.estimated {
			s.Slices[i] = profile.Scale(ns, through, found) - profile.Scale(ns, before, found)
		}
		s.Time = s.Slices.Total()
		s.Count, s.WaitTime = profile.Scale(s.Count, all, found), profile.Scale(s.WaitTime, all, found)
		before = through
	}
	return samples
}

func (d *Device) sampleOf(t *placeTotal) *profile.Sample {
	s := d.Process.sampleOf(t)
	s.Device = d.ID
	return s
}

func (d *Device) workSamples() (samples profile.Samples) {
	p := d.Process
	for _, t := range d.work {
		stack := p.StackOf(&Place{Stack: t.Stack, Sender: t.Sender, Who: t.Who})
		s := &profile.Sample{Kind: profile.Work, PID: p.PID, Device: d.ID, WorkKind: t.Kind, Stack: stack}
		s.Location, s.Goroutine, s.Basis = profile.Locate(stack), p.RoleName(t.Who), t.Basis
		s.Reason, s.IsPageable = p.report.Names[t.Name], t.IsPageable
		s.Time, s.Count, s.Bytes = t.Time, int64(t.Launches), t.Bytes
		samples = append(samples, s)
	}
	return samples
}

// Mix returns the CPU samples by which the profile splits the time of pieces like
// this one, most frequent first, or nil if the piece's own Stack is all there is.
func (d *Device) Mix(at *Place) []Share { return d.mixes[poolOf(at)] }
