package baseline

import (
	"math"
	"slices"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/event"
)

// longestSample stands in for the time behind one CPU sample, where the JSON does not say. It is Go's usual period.
const longestSample = 10 * time.Millisecond

func (d *document) profile() *profile.Profile {
	run := d.Run
	if run == nil {
		run = d.inferRun()
	}
	p := &profile.Profile{
		MinGap: int64(d.MinGap), Between: d.Between, From: run.From, To: run.To, Span: run.interval(),
		Focus: run.FocusRange, IsAboutFocus: run.AboutRange,
		Coverage: profile.Coverage{Source: d.Source, Complete: d.Complete, CutShort: run.CutShort},
	}
	hasSites := slices.ContainsFunc(d.Sites, func(s site) bool { return s.Function != "" })
	p.HasStacks = hasSites || d.Source == "trace" && d.Totals.split(share{}, 0).Total() == 0

	pace := profile.Pace{Cycles: int(d.Pace.Cycles), Alone: d.Pace.Alone, Marking: d.Pace.Marking}
	sites := slices.Clone(d.Sites)
	for _, saved := range d.Devices {
		device := &profile.Device{
			PID: uint32(saved.PID), ID: uint32(saved.Device), Span: saved.interval(), Length: int64(saved.Duration),
			WorkCount: int(saved.Work), PerSample: int64(run.PerSample),
		}
		p.Devices = append(p.Devices, device)
		p.Processes = append(p.Processes, &profile.Process{PID: device.PID, Pace: pace})
		p.Samples = append(p.Samples, d.samplesOf(saved, sites)...)
	}
	if d.Allocated != nil {
		p.Processes = append(p.Processes, &profile.Process{Pace: pace, Overhead: &profile.Overhead{Allocated: uint64(*d.Allocated)}})
	}
	for _, gap := range d.Worst {
		p.Worst = append(p.Worst, &profile.WorstGap{Samples: profile.Samples{gap.Site.sample(int64(gap.Site.NS))}})
	}
	for _, r := range d.Ranges {
		p.Ranges = append(p.Ranges, &profile.Range{
			Name: r.Name, Count: int(r.Count), CPU: int64(r.CPU), P50: int64(r.P50), P99: int64(r.P99),
			Causes: *r.Causes.split(r.GC, r.CPU), Tail: *r.Tail.split(share{}, 0),
		})
	}
	if p.Length() > 0 {
		d.matchShares(p)
	}
	return p
}

// inferRun works out what the JSON of the first releases does not say outright.
func (d *document) inferRun() *run {
	// The time over which the profiler's cost was measured is that in which the hooks ran. Its start is unknown.
	r := &run{span: span{Start: whole(interval.Always.Start), Duration: d.Overhead.Duration}, PerSample: whole(longestSample)}
	if !d.Complete {
		r.CutShort = "its JSON says that it is not complete"
	}
	for _, saved := range d.Ranges {
		// Only the range in focus has sites, but a report with no stacks has none at all.
		// The ranges of --between were in focus too, unless they had the default name.
		if len(saved.Sites) > 0 || saved.Name == d.Between && saved.Name != profile.DefaultBetween && saved.GC.isGiven {
			r.FocusRange, r.AboutRange = saved.Name, len(d.Devices) == 0
		}
	}
	return r
}

// samplesOf divides a device's totals among the sites, and takes that time from them. The JSON has
// the sites of all devices together, and it does not matter to a comparison which device gets which.
func (d *document) samplesOf(saved device, sites []site) (samples profile.Samples) {
	left := saved.Totals.split(saved.GC, saved.Duration)
	take := func(s *site) {
		cause := causeNamed(s.Cause)
		ns := min(int64(s.NS), left.By[cause])
		s.NS, left.By[cause] = s.NS-whole(ns), left.By[cause]-ns
		if cause == profile.STW {
			pauses := s.sample(min(ns, left.GCPauses))
			pauses.IsGC, ns, left.GCPauses = true, ns-pauses.Time, left.GCPauses-pauses.Time
			samples = append(samples, pauses)
		}
		samples = append(samples, s.sample(ns))
	}
	for i := range sites {
		take(&sites[i])
	}
	for c := range profile.CauseCount {
		take(&site{Cause: c.String(), NS: whole(left.By[c])})
	}
	// Under a raised --min-gap, the short gaps may hold any that the gate goes by.
	short := (&site{}).sample(int64(saved.ShortGaps))
	short.Kind, short.IsBrief = profile.ShortGap, d.MinGap <= profile.BriefGap
	samples = append(samples, short).Where(func(s *profile.Sample) bool { return s.Time > 0 })
	for _, s := range samples {
		s.PID, s.Device = uint32(saved.PID), uint32(saved.Device)
	}
	return samples
}

// matchShares accounts for the shares that the totals alone do not give.
func (d *document) matchShares(p *profile.Profile) {
	// A smaller difference is a rounding error.
	const slight = 1e-6
	first := p.Devices[0]
	// A GPU that processes share counts once.
	if usage, _ := p.Usage(); d.Idle.isGiven && math.Abs(d.Idle.value-profile.Ratio(usage.Idle, usage.Length)) > slight {
		for _, device := range p.Devices {
			device.Shared = new(profile.Usage)
		}
		first.Shared = &profile.Usage{Length: usage.Length, Idle: int64(d.Idle.value * float64(usage.Length))}
	}
	// A higher bound comes from work that may be missing.
	gaps := p.Of(profile.Gap)
	if _, most, _ := p.GCShare(gaps); d.GCBounds != nil && d.GCBounds[1].value > most+slight {
		bound, split := d.GCBounds[1].value, gaps.Where(first.Has).Split()
		if p.IsDamaged = bound >= 1; !p.IsDamaged {
			first.Unseen = int64((bound*float64(first.Length) - float64(split.GC()+split.By[profile.Unknown])) / (1 - bound))
		}
	}
}

func (s span) interval() interval.Span {
	return interval.Span{Start: int64(s.Start), End: int64(s.Start + s.Duration)}
}

func (s *site) sample(ns int64) *profile.Sample {
	sample := &profile.Sample{Kind: profile.Gap, Amount: profile.Amount{Time: ns}}
	sample.Cause, sample.Outside = causeNamed(s.Cause), profile.Outside(s.Outside)
	sample.IsGC = sample.Cause.IsGC()
	if s.Function != "" {
		sample.Frame = &event.Frame{Function: s.Function, File: s.File, Line: int(s.Line)}
	}
	if s.Basis == profile.Between.String() {
		sample.Basis = profile.Between
	}
	return sample
}

// causeNamed takes a cause of a later release for unknown time.
func causeNamed(name string) profile.Cause {
	for c := range profile.CauseCount {
		if c.String() == name {
			return c
		}
	}
	return profile.Unknown
}

// split takes the collector's share of some time, which says how much of the pauses was its own.
func (c causes) split(gc share, of whole) *profile.Split {
	split := new(profile.Split)
	for name, ns := range c {
		split.By[causeNamed(name)] += max(int64(ns), 0)
	}
	pauses := int64(math.Round(gc.value*float64(of))) - split.GC()
	split.GCPauses = max(min(pauses, split.By[profile.STW]), 0)
	return split
}
