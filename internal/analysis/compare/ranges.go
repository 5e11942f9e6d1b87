package compare

import (
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/summary"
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
}

func lengthsOf(f *summary.Findings) map[string]Lengths {
	byName := map[string]*[]int64{}
	for _, r := range f.Ranges[:min(len(f.Ranges), maxRanges)] {
		byName[r.Name] = new(make([]int64, 0, r.Count))
	}
	byIndex := map[model.Name]*[]int64{}
	for i, name := range f.Report.Names {
		if list, ok := byName[name]; ok {
			byIndex[model.Name(i)] = list
		}
	}
	for _, p := range f.Report.Processes {
		for _, r := range p.Ranges {
			if list, ok := byIndex[r.Name]; ok {
				*list = append(*list, r.Len())
			}
		}
	}
	all := map[string]Lengths{}
	for name, list := range byName {
		if len(*list) > 0 {
			all[name] = describe(*list)
		}
	}
	return all
}

// describe takes lengths in order of time, and sorts them.
func describe(lengths []int64) Lengths {
	n := len(lengths)
	means, total := make([]float64, min(n, parts)), 0.0
	for i := range means {
		part := lengths[i*n/len(means) : (i+1)*n/len(means)]
		for _, ns := range part {
			means[i] += float64(ns) / float64(len(part))
			total += float64(ns)
		}
	}
	mean := amountOf(means)
	mean.Value = total / float64(n)
	mean.stdErr *= 1 + 0.06*float64(parts-len(means)) // about as Student's t grows when the parts are fewer
	slices.Sort(lengths)
	return Lengths{Count: n, Mean: mean, P50: lengths[(n-1)/2], P99: lengths[(n-1)*99/100]}
}

// A RangeDelta compares the mean length of the ranges of one name.
type RangeDelta struct {
	Name string
	Delta
	Lengths [2]Lengths // before and after; Count is 0 where there are none
}

func rangeDelta(name string, before, after Lengths) RangeDelta {
	d := newDelta(before.Mean, after.Mean, func(ns float64) float64 { return leastLength + drift*ns })
	if min(before.Count, after.Count) < leastCount {
		d.Change = Unknown
	}
	return RangeDelta{name, d, [2]Lengths{before, after}}
}
