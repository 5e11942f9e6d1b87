package compare

import (
	"cmp"
	"slices"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// longestSample stands in for the time behind one CPU sample, in the JSON of the first release.
// It is Go's usual period.
const longestSample = 10 * time.Millisecond

// run is what NewRun would have made of the report, as far as the JSON holds it.
func (b *baseline) run(name string) *Run {
	r := &Run{
		Name: name, Source: b.Source, Verdict: b.Verdict, Complete: b.Complete, Notes: b.Notes, Advice: b.Advice,
		Between: b.Between, Devices: len(b.Devices), Totals: b.Totals.split(),
		Pace: profile.Pace{Cycles: int(b.Pace.Cycles), Alone: b.Pace.Alone, Marking: b.Pace.Marking},
	}
	var shortGaps int64
	work := interval.Never
	for _, d := range b.Devices {
		r.Span, r.pieces, shortGaps = r.Span+int64(d.Duration), r.pieces+int(d.Work), shortGaps+int64(d.ShortGaps)
		work = work.Hull(d.span())
	}
	saved := b.Run
	if saved == nil {
		saved = b.inferRun()
	}
	r.CutShort = saved.CutShort
	r.clock = newClock(savedSpan{Start: saved.Start, Duration: saved.Duration}.span(), work)
	r.clock.hasEnds = r.clock.hasEnds && b.Run != nil
	r.setFocus(saved.FocusRange, saved.AboutRange)

	var idle, gc profile.Slices
	for c := range profile.CauseCount {
		if c.IsIdle() {
			idle.Add(&b.slices[c])
		}
		if c.IsGC() {
			gc.Add(&b.slices[c])
		}
		r.setCause(c, spread(ratio(r.Totals.By[c], r.Span), &b.slices[c], r.Span))
	}
	if b.Idle != nil {
		r.Idle = spread(*b.Idle, &idle, r.Span)
	}
	r.ShortGaps = Amount{Value: ratio(shortGaps, r.Span), Known: r.Span > 0}
	least, most := 0.0, 1.0
	if bounds := b.GCBounds; bounds != nil && bounds[0] != nil && bounds[1] != nil {
		least, most = *bounds[0], *bounds[1]
	}
	r.GC = spread(least, &gc, r.Span)
	r.GC.Hidden, r.GC.Known = most-least, b.GC != nil
	for _, d := range b.Devices {
		totals, length := d.Totals.split(), int64(d.Duration)
		share := spread(ratio(totals.GC(), length), &gc, r.Span)
		share.Hidden = ratio(totals.By[profile.Unknown], length)
		// The gaps between the default --min-gap and a higher one have no cause here, and the gate needs it.
		if time.Duration(b.MinGap) > analysis.DefaultMinGap {
			share.Hidden += ratio(int64(d.ShortGaps), length)
			r.GC.Hidden = max(r.GC.Hidden, share.Value+share.Hidden-least)
		}
		r.shares = append(r.shares, deviceGC{deviceName(name, uint32(d.PID), uint32(d.Device)), int(d.Work), share})
	}

	seen := r.Totals
	r.Ranges = map[string]Lengths{}
	for _, saved := range b.Ranges {
		r.Ranges[saved.Name] = saved.lengths()
		seen.Add(new(saved.Causes.split()))
	}
	r.crowding, r.sites = crowdingOf(&seen), b.siteTable(r.Span, int64(saved.PerSample))
	return r
}

// inferRun works out what the JSON of the first release does not say outright.
func (b *baseline) inferRun() *savedRun {
	// The time over which the profiler's cost was measured is that in which the hooks ran.
	saved := &savedRun{Duration: b.Overhead.Duration, PerSample: whole(longestSample)}
	if !b.Complete {
		saved.CutShort = "its JSON says that it is not complete"
	}
	for _, r := range b.Ranges {
		// Only the range in focus has sites, but a report with no stacks has none at all.
		// The ranges of --between were in focus too, unless they had the default name.
		if len(r.Sites) > 0 || r.Name == b.Between && r.Name != "kernel" && r.GC != nil {
			saved.FocusRange, saved.AboutRange = r.Name, len(b.Devices) == 0
		}
	}
	return saved
}

// spread returns a share that varies over the run as the time in shape does.
func spread(share float64, shape *profile.Slices, span int64) Amount {
	a := shareOf(shape, span)
	switch {
	case a.Value > 0:
		a = a.times(share / a.Value)
	case share > 0: // the gaps were removed from the JSON
		a.parts = nil
	}
	a.Value = share
	return a
}

func (s savedRange) lengths() Lengths {
	causes := s.Causes.split()
	gc := Amount{Known: s.GC != nil, Hidden: ratio(causes.By[profile.Unknown], int64(s.CPU))}
	gc.Value = *cmp.Or(s.GC, new(ratio(causes.GC(), int64(s.CPU))))
	return Lengths{
		Count: int(s.Count), P50: int64(s.P50), P99: int64(s.P99), Mean: Amount{Value: ratio(int64(s.CPU), int64(s.Count)), Known: true}, GC: gc,
		throttled: ratio(causes.By[profile.Throttled], int64(s.Count)),
	}
}

// siteTable returns nil if the report had no stacks. A site is taken to vary over the run as its cause does.
func (b *baseline) siteTable(span, perSample int64) *siteTable {
	hasIdleTime := new(b.Totals.split()).Total() > 0
	hasStacks := slices.ContainsFunc(b.Sites, func(s savedSite) bool { return s.Function != "" })
	if !hasStacks && (hasIdleTime || b.Source != "trace") {
		return nil
	}
	t := &siteTable{byKey: map[siteKey]Site{}, perSample: ratio(perSample, span)}
	for _, s := range b.Sites {
		cause := causeNamed(s.Cause)
		site := Site{Function: s.Function, File: s.File, Line: int(s.Line), Cause: cause, ns: int64(s.NS)}
		site.Share = spread(ratio(site.ns, span), &b.slices[cause], span)
		site.rough = s.Basis == profile.Between.String()
		t.add(site, span)
	}
	return t
}
