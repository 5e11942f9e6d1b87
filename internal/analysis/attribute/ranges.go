package attribute

import (
	"iter"
	"maps"
	"slices"
	"sort"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/series"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

const (
	// slowestCount is how many of its longest instances a range keeps.
	slowestCount = 5
	// A goroutine with more than maxOpenRanges open has handed them to others.
	// The limit also keeps the time to explain them in proportion to the report.
	maxOpenRanges = 64
)

// A rangeTotal is a profile's range while its instances are counted.
type rangeTotal struct {
	profile.Range
	lengths *Distribution // until the percentiles are known
}

// A rangePart is a range whose owner is known, or a part of a long one.
type rangePart struct {
	interval.Span
	whole interval.Span // clipped to the window
	owner actor
	name  model.Name
	// tid is its thread, whose launches count too where the hooks did not cover the range. It is 0 for a region.
	tid       uint32
	isCrowded bool // its owner had too many ranges open to be working on it
}

func (r *rangePart) isFirst() bool { return r.Start == r.whole.Start }

// clipped returns the part of a range that the analysis covers, if any.
func (p *Process) clipped(r *model.Range) (_ interval.Span, ok bool) {
	s := r.Clip(p.window)
	return s, s.Len() > 0 || r.Len() == 0 && p.window.Holds(r.Start)
}

// findRangeOwners also counts each range in totals, which has a place for each name.
func (p *Process) findRangeOwners(totals []*rangeTotal) {
	parts, owners := series.NewWriter[rangePart](p.report.Store), p.newOwnerReader()
	open := openRanges{ends: map[actor]*[]int64{}}
	for r := range p.Ranges.All {
		span, ok := p.clipped(r)
		if !ok {
			continue
		}
		part := rangePart{whole: span, owner: owners.starter(r), name: r.Name}
		part.isCrowded = !open.add(part.owner, span)
		if r.Goroutine == 0 {
			part.tid = r.TID
		}
		for part.Span = range partsOf(span) {
			parts.Add(part)
		}
		if totals[r.Name] == nil {
			totals[r.Name] = &rangeTotal{Range: profile.Range{Name: p.report.Names[r.Name]}, lengths: new(Distribution)}
		}
		totals[r.Name].count(profile.Instance{Span: span, PID: p.PID, Goroutine: part.owner.goroutine()})
	}
	p.rangeParts = parts.Finish()
}

// openRanges has the ends of each actor's open ranges.
type openRanges struct {
	ends     map[actor]*[]int64
	last     actor
	lastEnds *[]int64
	kept     int // the actors that were left when it last dropped those with none open
}

// add takes ranges in order of start, and reports whether there was room for this one.
func (o *openRanges) add(owner actor, s interval.Span) bool {
	hasEnded := func(end int64) bool { return end <= s.Start }
	if o.lastEnds == nil || owner != o.last {
		if len(o.ends) > 2*o.kept+stretchEvents {
			maps.DeleteFunc(o.ends, func(_ actor, ends *[]int64) bool { return hasEnded(slices.Max(*ends)) })
			o.kept = len(o.ends)
		}
		if o.ends[owner] == nil {
			o.ends[owner] = new([]int64)
		}
		o.last, o.lastEnds = owner, o.ends[owner]
	}
	ends := slices.DeleteFunc(*o.lastEnds, hasEnded)
	if len(ends) == maxOpenRanges {
		return false
	}
	*o.lastEnds = append(ends, s.End)
	return true
}

func (t *rangeTotal) count(r profile.Instance) {
	t.Count++
	t.CPU += r.Len()
	t.lengths.add(r.Len())
	if n := len(t.Slowest); n < slowestCount || r.Len() > t.Slowest[n-1].Len() {
		at := sort.Search(n, func(i int) bool { return t.Slowest[i].Len() < r.Len() })
		t.Slowest = slices.Insert(t.Slowest[:min(n, slowestCount-1)], at, r)
	}
}

func (t *rangeTotal) findPercentiles() {
	t.P50, t.P99 = t.lengths.at((t.Count-1)/2), t.lengths.at(t.Count*99/100)
	t.lengths = nil
}

// rangesNamed yields the spans of the ranges of one name, as far as the analysis covers them.
func (p *Process) rangesNamed(name string) iter.Seq[interval.Span] {
	return func(yield func(interval.Span) bool) {
		number := slices.Index(p.report.Names, name)
		if number < 0 {
			return
		}
		for r := range p.Ranges.All {
			if int(r.Name) != number {
				continue
			}
			if span, ok := p.clipped(r); ok && !yield(span) {
				return
			}
		}
	}
}

// OwnedRanges yields the ranges as far as the analysis covers them, each with its goroutine if that is known.
func (p *Process) OwnedRanges(yield func(model.Range) bool) {
	for part := range p.rangeParts.All {
		if part.isFirst() && !yield(model.Range{Span: part.whole, Name: part.name, Goroutine: part.owner.goroutine()}) {
			return
		}
	}
}

// rangeAround returns the name of the launcher's innermost range over most of a gap, or 0.
func (p *Process) rangeAround(gap *Gap) (name model.Name) {
	var innermost int64
	launcher := gap.Launch.Goroutine()
	for _, r := range p.rangeParts.Touching(interval.At(gap.Middle()), nil) {
		owner := r.owner.goroutine()
		isLaunchers := owner == launcher || owner == 0 || launcher == 0
		if isLaunchers && 2*r.whole.Clip(gap.Span).Len() > gap.Len() && (name == 0 || r.whole.Len() <= innermost) {
			name, innermost = r.name, r.whole.Len()
		}
	}
	return name
}
