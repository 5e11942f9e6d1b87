package attribute

import (
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// addBeforeWork takes the time before a process's first work for one more gap, which that launch ends.
// A sample has no start-up, and neither has a part of a run that the user chose.
func (f *gapFinder) addBeforeWork(first Launch) {
	p := f.Process
	for _, d := range p.devices {
		if d.Span.Start < f.Span.Start {
			return
		}
	}
	before := interval.Span{Start: max(p.Extent.Start, p.window.Start), End: f.Span.Start}
	if before.Len() >= profile.BriefGap && !p.isSample() && p.options.Window.Start <= before.Start {
		f.writeParts(&Gap{Span: before, Launch: first}, profile.BeforeWork)
	}
}

const (
	// Start-up is over before earlyWork of the work has run.
	earlyWork = 0.1
	// A gap of start-up is over startUpFactor times as long as nineteen in twenty of all gaps.
	startUpFactor = 3
	// Gaps under leastStartUp of the device's time are too little to be worth setting apart.
	leastStartUp = 0.05
	// With fewer launches than leastLaunches there is no steady state to set start-up apart from.
	leastLaunches = 20
)

// findStartUpEnd looks for long gaps among the first of the work. Whether their
// causes are gone afterwards, as start-up's are, shows only once they are explained.
func (d *Device) findStartUpEnd() {
	d.startUpEnd = d.Span.Start
	usual := int64(profile.BriefGap)
	if 2*d.gapLengths.Count() > profile.WorstCount { // with fewer, the long ones are all there is
		usual = d.gapLengths.Quantile(min(0.95, 1-profile.Ratio(profile.WorstCount/4, int64(d.gapLengths.Count()))))
	}
	end, lost := d.Span.Start, int64(0)
	for _, gap := range d.worst {
		// A short one after the long ones would only draw out the end.
		if gap.WorkBefore <= earlyWork && gap.Len() > startUpFactor*usual && gap.Len() >= lost/10 {
			end = max(end, gap.End)
			lost += gap.Len()
		}
	}
	if !d.Process.isSample() && d.LaunchCount >= leastLaunches && profile.Ratio(lost, d.Span.Len()) >= leastStartUp {
		d.startUpEnd = end
	}
}

// onceFactor is how many times as long as in all the rest of the run a cause and
// function must take at the start, to count as something that is done once.
const onceFactor = 2

// settleStartUp keeps the first gaps apart only if they are mostly for what is done once.
// The collector's first cycles can be its worst, but they are no start-up.
func (d *Device) settleStartUp(samples profile.Samples) {
	type doing struct {
		cause            profile.Cause
		function, callee string
	}
	doingOf := func(s *profile.Sample) doing {
		if s.Cause == profile.CUDAAPI {
			return doing{s.Cause, s.Function(), s.Reason}
		}
		return doing{s.Cause, s.Function(), profile.FunctionOf(s.Callee)}
	}
	samples = samples.Without(func(s *profile.Sample) bool { return s.Kind == profile.BeforeWork })
	var early, once int64
	for _, group := range profile.GroupBy(samples, doingOf) {
		group = group.Without(func(s *profile.Sample) bool { return s.IsBrief })
		first := group.Where(profile.During(profile.StartUp))
		split := first.Split()
		early += split.Total()
		if own := split.Total() - split.GC(); own > onceFactor*(group.Time()-first.Time()) {
			once += own
		}
	}
	if 2*once > early {
		d.StartUp = interval.Span{Start: d.Span.Start, End: d.startUpEnd}
		return
	}
	for _, s := range samples {
		s.Phase = profile.Steady
	}
}
