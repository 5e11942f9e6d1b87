package diff

import (
	"cmp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/runs"
)

const (
	// leastCount is the fewest ranges of one name that say anything of their usual length.
	leastCount = 5
	// leastLength is about what it costs to record a range, in nanoseconds.
	leastLength = 5000
)

// A Range compares the ranges of one name.
type Range struct {
	Name     string
	Mean, GC Delta
	Lengths  [2]Lengths // before and after
}

// Lengths describes the ranges of one name on one side, in nanoseconds. Count is 0 unless every run has some.
type Lengths struct {
	Count int   `json:"count"`
	Mean  int64 `json:"mean_ns"`
	P50   int64 `json:"p50_ns"`
	P99   int64 `json:"p99_ns"`
}

func (s *Side) lengths(name string) Lengths {
	if !s.all(func(r *run) bool { return r.ranges[name] != nil }) {
		return Lengths{}
	}
	median := func(of func(*profile.Range) float64) int64 {
		return int64(s.median(func(r *run) float64 { return of(r.ranges[name]) }) + 0.5)
	}
	return Lengths{
		Count: int(median(func(r *profile.Range) float64 { return float64(r.Count) })),
		Mean:  median(func(r *profile.Range) float64 { return profile.Ratio(r.CPU, int64(r.Count)) }),
		P50:   median(func(r *profile.Range) float64 { return float64(r.P50) }),
		P99:   median(func(r *profile.Range) float64 { return float64(r.P99) }),
	}
}

// rangeNamed judges the mean length as the whole run is judged: by the causes inside.
func (d *Diff) rangeNamed(name string) Range {
	result := Range{Name: name, Lengths: [2]Lengths{d.Before.lengths(name), d.After.lengths(name)}}
	before, after := result.Lengths[0], result.Lengths[1]
	each := rule{drift: cpuDrift, least: leastLength + leastShare*float64(max(before.Mean, after.Mean)), plain: longestHiccup / float64(max(before.Count, after.Count, 1))}
	timeOf := func(part func(*profile.Split) int64) Delta {
		return d.compare(each, func(r *run) Amount {
			named := r.ranges[name]
			if named == nil {
				return Amount{}
			}
			a := Amount{Value: float64(part(&named.Causes)), IsKnown: true, hiccup: min(hiccupIn(named), float64(part(&named.Tail)))}
			a.Hidden = float64(named.Causes.By[profile.Unknown])
			return a.over(int64(named.Count))
		})
	}
	result.Mean = d.compare(each, func(r *run) Amount {
		named := r.ranges[name]
		if named == nil {
			return Amount{}
		}
		a := Amount{Value: float64(named.CPU), IsKnown: true, hiccup: hiccupIn(named), witness: usualStep(named)}
		a.chance = float64(named.Causes.By[profile.Throttled] + named.Causes.By[profile.Profiler])
		return a.over(int64(named.Count))
	})
	if !result.Mean.Interval.Bounded {
		var causes []Delta
		for c := range profile.CauseCount {
			if !isMachines(c) && c != profile.Unknown {
				causes = append(causes, timeOf(func(s *profile.Split) int64 { return s.By[c] }))
			}
		}
		throttled := timeOf(func(s *profile.Split) int64 { return s.By[profile.Throttled] })
		result.Mean.creditTo(throttled.Growth(), []Delta{result.Mean}, causes, []Delta{timeOf((*profile.Split).GC)})
	}
	result.GC = d.compare(shareRule, func(r *run) Amount { return GCShareInside(r.ranges[name]) })
	if min(before.Count, after.Count) < leastCount {
		result.Mean.Change, result.GC.Change = Unknown, Unknown
	}
	return result
}

// total returns the range's time in all, at the larger of its two counts.
func (r Range) total() Delta {
	total, count := r.Mean, float64(max(r.Lengths[0].Count, r.Lengths[1].Count))
	total.Before, total.After = total.Before.times(count), total.After.times(count)
	return total
}

func (d *Diff) compareRanges() {
	seen := map[string]bool{}
	for _, named := range slices.Concat(d.Before.middle.Ranges, d.After.middle.Ranges) {
		if !seen[named.Name] {
			seen[named.Name] = true
			d.Ranges = append(d.Ranges, d.rangeNamed(named.Name))
		}
	}
	slices.SortFunc(d.Ranges, func(a, b Range) int {
		return cmp.Or(byImportance(a.total(), b.total()), cmp.Compare(a.Name, b.Name))
	})
}

// creditToRanges is for runs with no device, whose only parts are their ranges. Those may nest, so each stands alone.
func (d *Diff) creditToRanges() {
	divisions := runs.Map(d.Ranges, func(r Range) []Delta { return []Delta{r.total()} })
	d.Whole.creditTo(0, append(divisions, []Delta{d.Whole})...)
	if d.unit.kind == perRange {
		d.Each.creditTo(0, []Delta{d.Each}, []Delta{d.rangeNamed(d.unit.name).Mean})
	}
}
