package diff

import (
	"cmp"
	"math"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/runs"
	"github.com/gonvtx/gonvtx/internal/analysis/samples"
)

// A Diff says what differs between two sides. It compares their times where it can
// tell how much work they did, and their shares of time in any case.
type Diff struct {
	Before, After *Side
	// Whole is all of a run. Start, Working and End divide it at the first and the last piece of work.
	Whole, Start, Working, End Delta
	// Each is the working time for one unit of work. If the runs did the same work, the unit is the run.
	Each           Delta
	Busy, Idle, GC Part
	// Each list has its changes first, the largest leading.
	Causes []Part
	Sites  []Site // nil unless both sides have stacks
	Ranges []Range

	unit unit
}

// A Part compares a part of the devices' time.
type Part struct {
	Name  string
	Share Delta
	Time  Delta // for one unit of work
}

// A Site compares the idle time of one cause in one function, which are its Name and its samples' cause.
type Site struct {
	Part
	Before, After profile.Samples // empty where it lost nothing
}

// Samples returns the site as it is on the later side that has it.
func (s Site) Samples() profile.Samples {
	if len(s.After) == 0 {
		return s.Before
	}
	return s.After
}

// Of compares two sides.
func Of(before, after *Side) *Diff {
	d := &Diff{Before: before, After: after}
	d.unit = d.findUnit()
	d.compareClocks()
	busyDrift := steadyDrift
	if before.middle.Between != "" { // ranges run on the CPU
		busyDrift = cpuDrift
	}
	d.Idle = d.part("all", cpuDrift, (*run).idle)
	d.Busy = d.part("busy", busyDrift, (*run).busy)
	d.GC = d.part("all of the GC", cpuDrift, func(r *run) Amount {
		gc := GCShare(r.Profile, r.gaps)
		gc.witness = profile.Ratio(int64(r.Allocated()), int64(d.unit.countIn(r)))
		return gc
	})
	d.compareCauses()
	d.compareSites()
	d.compareRanges()
	d.settleClocks()
	return d
}

// HasSameWork reports whether the sides' devices are of one kind: GPUs, or ranges of one name.
func (d *Diff) HasSameWork() bool {
	before, after := d.Before.middle, d.After.middle
	return before.HasDevice() && after.HasDevice() && before.Between == after.Between
}

// comparesTime reports whether causes and sites can be compared as times.
func (d *Diff) comparesTime() bool { return d.HasSameWork() && d.unit.kind != unknownWork }

// Shown returns whichever of a part's share and its time the reader should go by.
func (d *Diff) Shown(p Part) Delta {
	if d.comparesTime() {
		return p.Time
	}
	return p.Share
}

func (d *Diff) compare(r rule, of func(*run) Amount) Delta {
	return r.compare(d.Before.each(of), d.After.each(of))
}

var shareRule = rule{drift: steadyDrift, least: leastShare, isShare: true}

// Shares compares any share of a run.
func (d *Diff) Shares(of func(runs.Run) Amount) Delta {
	return d.compare(shareRule, func(r *run) Amount { return of(r.processes) })
}

// part compares a share of the devices' time, and the time behind it.
func (d *Diff) part(name string, drift float64, share func(*run) Amount) Part {
	units := float64(max(d.unit.countIn(d.Before.middle), d.unit.countIn(d.After.middle)))
	timeRule := rule{
		drift: drift, least: (leastShare + d.edge()) * d.Each.larger(), leastLone: leastLoneChange * d.Each.larger(),
		plain: longestHiccup / units, confidence: samples.Strict,
	}
	p := Part{name, d.compare(shareRule, share), d.compare(timeRule, func(r *run) Amount {
		return share(r).times(profile.Ratio(r.DeviceLength(), int64(d.unit.countIn(r))))
	})}
	switch {
	case !d.HasSameWork():
		p.Share.Change, p.Time.Change = Unknown, Unknown
	case d.unit.kind == unknownWork:
		p.Time.Change = Unknown
		// Removing another part shortens the run and so raises this one's share, but not its time for each second of work.
		perBusy := d.compare(rule{drift: drift, least: leastShare}, func(r *run) Amount { return share(r).times(1 / max(r.busy().Value, leastShare)) })
		if p.Share.IsChange() && perBusy.Change != p.Share.Change {
			p.Share.Change = Shifted
		}
	case p.Share.IsChange():
		p.Share.Change = p.Time.Change
	}
	return p
}

// causePart is part for the time of one cause, whose samples on both sides are given.
func (d *Diff) causePart(name string, all profile.Samples, share func(*run) Amount) Part {
	drift := cpuDrift
	if all.Mostly(func(s *profile.Sample) bool { return s.Outside == profile.OnTimer }) {
		drift = steadyDrift
	}
	p := d.part(name, drift, share)
	for _, delta := range []*Delta{&p.Share, &p.Time} {
		if c := all[0].Cause; delta.IsChange() && (isMachines(c) || c == profile.Unknown) {
			delta.Change = Unknown
		}
	}
	return p
}

// gaps returns those of every run of both sides.
func (d *Diff) gaps() (all profile.Samples) {
	for _, r := range slices.Concat(d.Before.joined, d.After.joined) {
		all = append(all, r.gaps...)
	}
	return all
}

func (d *Diff) compareCauses() {
	for _, all := range profile.GroupBy(d.gaps(), func(s *profile.Sample) profile.Cause { return s.Cause }) {
		c := all[0].Cause
		d.Causes = append(d.Causes, d.causePart(c.String(), all, func(r *run) Amount { return r.cause(c) }))
	}
	if short := d.part(runs.ShortGaps, cpuDrift, (*run).shortGaps); short.Share.larger() > 0 {
		d.Causes = append(d.Causes, short)
	}
	slices.SortStableFunc(d.Causes, func(a, b Part) int { return byImportance(d.Shown(a), d.Shown(b)) })
}

// maxSites bounds the time of a comparison, which is that of all samples for each site.
const maxSites = 1000

func (d *Diff) compareSites() {
	hasStacks := func(r *run) bool { return r.HasStacks }
	if !d.Before.all(hasStacks) || !d.After.all(hasStacks) {
		return
	}
	d.Sites = []Site{}
	groups := profile.GroupBy(d.gaps().Where(func(s *profile.Sample) bool { return s.Frame != nil }), runs.KeyOf)
	for _, all := range groups[:min(len(groups), maxSites)] {
		key := runs.KeyOf(all[0])
		var site Site
		for _, r := range d.Before.joined {
			site.Before = append(site.Before, r.sites[key]...)
		}
		site.After = all[len(site.Before):]
		site.Part = d.causePart(key.Function, all, func(r *run) Amount {
			if slices.Contains(d.Before.joined, r) {
				return r.site(key, site.After.Mostly(isRough))
			}
			return r.site(key, site.Before.Mostly(isRough))
		})
		d.Sites = append(d.Sites, site)
	}
	slices.SortStableFunc(d.Sites, func(a, b Site) int {
		return cmp.Or(byImportance(d.Shown(a.Part), d.Shown(b.Part)), cmp.Compare(a.Name, b.Name))
	})
}

// A clock divides the time of a run, in nanoseconds.
type clock struct {
	whole, working, start Amount
}

func (r *run) clock() (c clock) {
	c.whole = Amount{Value: float64(r.Span.Len()), IsKnown: r.Span.Len() > 0}
	if work := r.WorkSpan(); r.HasDevice() {
		c.working = Amount{Value: float64(work.Len()), IsKnown: true}
		// The reports of several processes have clocks of their own, and an old baseline has none.
		c.start = Amount{Value: float64(work.Start - r.Span.Start), IsKnown: len(r.processes) == 1 && r.Span.Touches(work)}
	}
	return c
}

// edge returns the part of the time for each unit that is uncertain: n units have only n-1 gaps between them.
func (d *Diff) edge() float64 {
	return math.Abs(1/float64(max(d.unit.countIn(d.Before.middle), 1)) - 1/float64(max(d.unit.countIn(d.After.middle), 1)))
}

// compareClocks takes each time by itself. With one run a side, settleClocks then judges the whole ones by their parts.
func (d *Diff) compareClocks() {
	blind := rule{drift: blindDrift, least: leastShare * float64(max(d.Before.middle.Span.Len(), d.After.middle.Span.Len()))}
	compare := func(of func(*run) Amount) Delta {
		return d.compare(blind, func(r *run) Amount {
			a := of(r)
			a.chance = min(a.Value, longestHiccup/float64(max(d.unit.countIn(r), 1)))
			return a
		})
	}
	d.Whole = compare(func(r *run) Amount { return r.clock().whole })
	d.Start = compare(func(r *run) Amount { return r.clock().start })
	d.Working = compare(func(r *run) Amount { return r.clock().working })
	d.End = compare(func(r *run) Amount {
		c := r.clock()
		return Amount{Value: c.whole.Value - c.start.Value - c.working.Value, IsKnown: c.start.IsKnown}
	})
	d.Each = d.Working
	if d.unit.isCounted() {
		each := func(r *run) Amount {
			time := r.clock().working
			if !r.HasDevice() { // the ranges can be anywhere in the run
				time = r.clock().whole
			}
			return time.over(int64(d.unit.countIn(r)))
		}
		blind.least = (leastShare + d.edge()) * max(d.Before.each(each).Value, d.After.each(each).Value)
		d.Each = compare(each)
	}
}

func (d *Diff) settleClocks() {
	timeOf := func(p Part) Delta { return p.Time }
	// The GC's time is spread over several causes, and all idle time over all of them. Any division may show what no other does.
	divisions := [][]Delta{runs.Map(d.Causes, timeOf), runs.Map(d.Sites, func(s Site) Delta { return s.Time }), {d.GC.Time}, {d.Idle.Time}}
	withBusy := runs.Map(divisions, func(parts []Delta) []Delta { return append(parts, d.Busy.Time) })
	throttled := d.part("", cpuDrift, func(r *run) Amount { return r.cause(profile.Throttled) }).Time.Growth()
	switch {
	case d.comparesTime():
		d.Each.creditTo(throttled, withBusy...)
		d.Working.creditTo(throttled, withBusy...)
		d.Whole.creditTo(throttled, runs.Map(withBusy, func(parts []Delta) []Delta { return slices.Concat(parts, []Delta{d.Start, d.End}) })...)
	case d.unit.kind != unknownWork:
		d.creditToRanges()
	}
	// Several runs can agree on a change that is all the machine's.
	for _, whole := range []*Delta{&d.Whole, &d.Working, &d.Each} {
		if whole.Interval.Bounded && whole.IsChange() && d.isLoadUneven() && throttled/whole.Growth() >= 0.5 {
			whole.Change = Unknown
		}
	}
	if d.unit.kind != perRun {
		d.Whole.Change, d.Working.Change = Unknown, Unknown
	}
	if d.unit.kind == unknownWork {
		d.Each.Change = Unknown
	}
	if !d.isWhole() {
		d.Whole.Change, d.End.Change = Unknown, Unknown
	}
}

// isWhole reports whether no run is cut short.
func (d *Diff) isWhole() bool {
	isWhole := func(r *run) bool { return r.CutShort == "" }
	return d.Before.all(isWhole) && d.After.all(isWhole)
}

func (s *Side) crowding() float64 { return s.median(func(r *run) float64 { return r.crowding }) }

// isLoadUneven reports whether the machine's load could have made one side an eighth slower than the other.
func (d *Diff) isLoadUneven() bool {
	before, after := 1-d.Before.crowding(), 1-d.After.crowding()
	return max(before, after) > 1.125*min(before, after)
}
