package compare

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

const (
	// maxRanges bounds a Run where each range has a name of its own, such as a request's id.
	maxRanges = 1000
	// leastCount is the fewest ranges of one name whose spread says anything.
	leastCount = 5
	// leastLength is about what it costs to record a range, in nanoseconds.
	leastLength = 5000
)

// Lengths describes the ranges of one name, in nanoseconds.
type Lengths struct {
	Count    int
	Mean     Amount
	P50, P99 int64
	GC       Amount // a share of the time inside them

	throttled float64 // of Mean
}

// A rangeParts sums the ranges of one name in parts of equal count, in order of time.
type rangeParts struct {
	seen, all    int
	time, counts [parts]float64
}

func lengthsOf(f *analysis.Findings) map[string]Lengths {
	totals := f.Ranges[:min(len(f.Ranges), maxRanges)]
	byName := map[string]*rangeParts{}
	for _, t := range totals {
		byName[t.Name] = &rangeParts{all: t.Count}
	}
	byIndex := make([]*rangeParts, len(f.Report.Names))
	for i, name := range f.Report.Names {
		byIndex[i] = byName[name]
	}
	for _, p := range f.Report.Processes {
		for r := range p.Ranges.All {
			if sums := byIndex[r.Name]; sums != nil && r.End > f.Window.Start && r.Start < f.Window.End {
				part := min(sums.seen*parts/sums.all, parts-1)
				sums.time[part] += float64(r.Clip(f.Window).Len())
				sums.counts[part]++
				sums.seen++
			}
		}
	}
	all := map[string]Lengths{}
	for _, t := range totals {
		all[t.Name] = describe(t, byName[t.Name])
	}
	return all
}

func describe(t *profile.Range, sums *rangeParts) Lengths {
	var means []float64
	for i, n := range sums.counts {
		if n > 0 {
			means = append(means, sums.time[i]/n)
		}
	}
	l := Lengths{Count: t.Count, Mean: Amount{Value: ratio(t.CPU, int64(t.Count)), Known: true, parts: means}, P50: t.P50, P99: t.P99, throttled: ratio(t.Causes.By[profile.Throttled], int64(t.Count))}
	// The collector's time is not kept for each part, but it cannot vary without the lengths varying.
	share := ratio(t.Causes.GC(), t.CPU)
	l.GC = Amount{
		Value: share, Known: t.Causes.KnowsGC(t.CPU), Hidden: ratio(t.Causes.By[profile.Unknown], t.CPU),
		luck: math.Sqrt(share*max(1-share, 0)) * stdErrOf(means) / max(l.Mean.Value, 1),
	}
	return l
}

// A RangeDelta compares the mean length of the ranges of one name.
type RangeDelta struct {
	Name string
	Delta
	GC      Delta
	Lengths [2]Lengths // before and after; Count is 0 where there are none
}

func (d *Diff) rangeDelta(name string) RangeDelta {
	before, after := d.Before.Ranges[name], d.After.Ranges[name]
	machine := math.Abs(after.throttled - before.throttled)
	// On a crowded machine an assist or a pause takes longer too, and that is not counted as throttled.
	slowdown := drift + max(d.Before.crowding, d.After.crowding)
	r := RangeDelta{
		name, newDelta(before.Mean, after.Mean, func(ns float64) float64 { return leastLength + slowdown*ns + machine }),
		shareDelta(before.GC, after.GC, d.machine), [2]Lengths{before, after},
	}
	if min(before.Count, after.Count) < leastCount {
		r.Change, r.GC.Change = Unknown, Unknown
	}
	return r
}

func (d *Diff) compareRanges() {
	names := maps.Clone(d.Before.Ranges)
	maps.Copy(names, d.After.Ranges)
	for name := range names {
		d.Ranges = append(d.Ranges, d.rangeDelta(name))
	}
	weighed := func(r RangeDelta) Delta {
		weight := float64(max(r.Lengths[0].Count, r.Lengths[1].Count))
		r.Before.Value, r.After.Value = r.Before.Value*weight, r.After.Value*weight
		return r.Delta
	}
	slices.SortFunc(d.Ranges, func(a, b RangeDelta) int {
		return cmp.Or(byImportance(weighed(a), weighed(b)), cmp.Compare(a.Name, b.Name))
	})
}
