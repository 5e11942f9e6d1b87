package diff

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/runs"
)

// A Side is one or more runs of one program.
type Side struct {
	Name string
	Runs []runs.Run

	joined []*run // in the order of Runs
	middle *run   // by length. It speaks for the side where no median can be taken
}

// A run is the profile of all its processes, with indexes into it.
type run struct {
	*runs.Report
	processes runs.Run
	gaps      profile.Samples
	split     *profile.Split // of gaps
	sites     map[runs.SiteKey]profile.Samples
	ranges    map[string]*profile.Range
	// crowding is the part of the time that it had work for a CPU and was kept off it.
	crowding float64
}

// NewSide takes at least one run.
func NewSide(name string, all ...runs.Run) (*Side, error) {
	s := &Side{Name: name, Runs: all, joined: runs.Map(all, newRun)}
	first := s.joined[0]
	for _, r := range s.joined {
		if r.Between != first.Between || r.HasDevice() != first.HasDevice() {
			return nil, fmt.Errorf("%s: %s and %s do not hold the same kind of work, so they are not runs of one program",
				name, first.Name, r.Name)
		}
	}
	s.middle = slices.SortedFunc(slices.Values(s.joined), func(a, b *run) int {
		return cmp.Or(cmp.Compare(a.Span.Len(), b.Span.Len()), cmp.Compare(a.Length(), b.Length()))
	})[len(all)/2]
	return s, nil
}

func newRun(processes runs.Run) *run {
	r := &run{Report: processes.Joined(), processes: processes}
	r.gaps, r.sites, r.ranges = r.Of(profile.Gap), map[runs.SiteKey]profile.Samples{}, map[string]*profile.Range{}
	r.split = r.gaps.Split()
	for _, site := range r.Sites() {
		r.sites[runs.KeyOf(site[0])] = site
	}
	// These gaps are the same under any --min-gap.
	seen := r.Of(profile.Gap, profile.ShortGap).Without(func(s *profile.Sample) bool { return s.IsBrief }).Split()
	for _, named := range r.Ranges {
		r.ranges[named.Name] = named
		seen.Add(&named.Causes)
	}
	if throttled := seen.By[profile.Throttled]; profile.Ratio(throttled, seen.Total()) > leastShare {
		r.crowding = profile.Ratio(throttled, throttled+seen.By[profile.Running]+seen.By[profile.Native])
	}
	return r
}

// stretch returns by how much the machine's load may have lengthened any part of the run. An assist or a
// pause takes longer too, and that is not counted as throttled. Time with no known cause may all be throttled.
func (r *run) stretch() float64 {
	unseen := profile.Ratio(r.split.By[profile.Unknown], r.split.Total())
	return min(max(1/(1-r.crowding), 1+unseen/2), mostStretch)
}

// each returns the median of an amount over the side's runs.
func (s *Side) each(of func(*run) Amount) Amount {
	return median(runs.Map(s.joined, func(r *run) Amount {
		a := of(r)
		a.stretch = r.stretch()
		// The neighbours still share its caches, which was seen to cost about the root of the rest.
		if a.isOnCPU {
			a.stretch = math.Sqrt(a.stretch)
		}
		return a
	}))
}

func (s *Side) median(of func(*run) float64) float64 {
	return s.each(func(r *run) Amount { return Amount{Value: of(r)} }).Value
}

func (s *Side) all(test func(*run) bool) bool {
	return !slices.ContainsFunc(s.joined, func(r *run) bool { return !test(r) })
}

// request returns the name of the ranges that the findings are about more than gaps, as a server's are.
func (s *Side) request() string {
	if r := s.middle; r.IsAboutFocus && (!r.HasDevice() || r.Focus == r.Between) {
		return r.Focus
	}
	return ""
}

// isMachines reports whether a cause's time says nothing of the program.
func isMachines(c profile.Cause) bool {
	return c == profile.Throttled || c == profile.Profiler || c == profile.OtherProcess
}

// shareOf returns the share of the devices' time that the gaps which match have.
func (r *run) shareOf(samples profile.Samples, match func(*profile.Sample) bool) Amount {
	a := amountOf(r.Worst, samples, match).over(r.Length())
	a.IsKnown = r.Length() > 0
	return a
}

func amountOf(worst []*profile.WorstGap, samples profile.Samples, match func(*profile.Sample) bool) Amount {
	samples = samples.Where(match)
	a := Amount{Value: float64(samples.Time()), isOnCPU: samples.Mostly(profile.Because(profile.Running))}
	a.chance = float64(samples.Where(func(s *profile.Sample) bool { return isMachines(s.Cause) }).Time())
	// The program's own code does not run for long by chance.
	var steps []int64
	for _, gap := range worst {
		steps = append(steps, gap.MainSite().Where(match).Without(profile.Because(profile.Running, profile.Throttled)).Time())
	}
	slices.Sort(steps)
	for _, ns := range steps[max(len(steps)-hiccups, 0):] {
		a.hiccup += float64(ns)
	}
	return a
}

// cause allows for the time of unknown cause, which could be this one's.
func (r *run) cause(c profile.Cause) Amount {
	a := r.shareOf(r.gaps, profile.Because(c))
	if c != profile.Unknown {
		a.Hidden = profile.Ratio(r.split.By[profile.Unknown], r.Length())
		a.IsKnown = r.split.KnowsGC(r.Length()) || a.Value > 0
	}
	return a
}

func (r *run) idle() Amount {
	a := r.shareOf(r.gaps, (*profile.Sample).IsIdle)
	a.Value = r.IdleShare()
	return a
}

func (r *run) shortGaps() Amount {
	return Amount{Value: profile.Ratio(r.Of(profile.ShortGap).Where((*profile.Sample).IsIdle).Time(), r.Length()), IsKnown: r.Length() > 0}
}

func (r *run) busy() Amount {
	a := Amount{Value: 1 - r.IdleShare(), IsKnown: r.Length() > 0}
	if work := r.ranges[r.Between]; work != nil {
		a.hiccup, a.witness = hiccupIn(work)/float64(max(r.Length(), 1)), usualStep(work)
	}
	return a
}

// GCShare returns the collector's share of the worst device's time, in those gaps.
func GCShare(p *profile.Profile, gaps profile.Samples) Amount {
	least, most, isKnown := p.GCShare(gaps)
	a := amountOf(p.Worst, gaps, func(s *profile.Sample) bool { return s.IsGC })
	a = a.times(least / max(a.Value, 1))
	a.Value, a.Hidden, a.IsKnown = least, max(most-least, 0), isKnown
	return a
}

// sigmas is how many standard errors a count of CPU samples may be off by. Once in a hundred times it is off by more.
const sigmas = 2.58

func isRough(s *profile.Sample) bool { return s.Basis == profile.Between }

// site returns the share of a site. Where there were too few CPU samples a site is rough: its time
// lies somewhere after its line. isRoughElsewhere says that the site is so on the other side.
func (r *run) site(key runs.SiteKey, isRoughElsewhere bool) Amount {
	own := r.sites[key]
	a := r.shareOf(own, func(s *profile.Sample) bool { return s.Cause == key.Cause && runs.KeyOf(s) == key })
	// Time that this run places in another way than the other does may be the site's under another name.
	mayHold := func(s *profile.Sample) bool {
		return s.Cause == profile.Unknown || s.Cause == key.Cause && (s.Frame == nil || isRough(s) != isRoughElsewhere)
	}
	a.Hidden = profile.Ratio(r.gaps.Where(mayHold).Time()-own.Where(mayHold).Time(), r.Length())
	if key.Cause == profile.Running {
		var perSample float64
		for _, d := range r.Devices {
			perSample = max(perSample, profile.Ratio(d.PerSample, r.Length()))
		}
		a.chance = sigmas * math.Sqrt(a.Value*perSample)
	}
	return a
}

// hiccupIn returns the time of the slowest ranges of one name. A baseline has only that of the slowest 1%.
func hiccupIn(r *profile.Range) (ns float64) {
	for _, slow := range r.Slowest[:min(len(r.Slowest), hiccups)] {
		ns += float64(slow.Len() - r.P50)
	}
	if len(r.Slowest) == 0 {
		ns = float64(r.Tail.Total() - r.P50*int64(max(r.Count/100, 1)))
	}
	return max(ns, 0)
}

// shortestTurn is the least that Linux lets a thread run before another gets its CPU, in nanoseconds.
const shortestTurn = 750_000

// usualStep returns the median length of ranges, up to that which few of them exceed because of the machine's load.
func usualStep(r *profile.Range) float64 {
	if r.Count < profile.LeastRequests {
		return 0
	}
	return float64(min(r.P50, shortestTurn))
}

// GCShareInside returns the collector's share of the time inside ranges, which may be nil.
func GCShareInside(r *profile.Range) Amount {
	if r == nil {
		return Amount{}
	}
	gc := r.Causes.GC()
	a := Amount{Value: float64(gc), Hidden: float64(r.Causes.By[profile.Unknown]), IsKnown: r.Causes.KnowsGC(r.CPU)}
	a.hiccup = min(hiccupIn(r), float64(r.Tail.GC()))
	return a.over(r.CPU)
}
