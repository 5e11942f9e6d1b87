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
	// totalsAtOnce is how many totals are allocated together, since there can be a million.
	totalsAtOnce = 256
)

// A rangeTotal is a profile's range while its instances are counted.
type rangeTotal struct {
	profile.Range
	// lengths is nil while Slowest holds them all, and once the percentiles are known.
	lengths *Distribution
	first   [1]profile.Instance // the memory of Slowest, for a name that comes once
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
	var spare []rangeTotal
	parts, owners := partWriter{Writer: series.NewWriter[rangePart](p.report.Store)}, p.newOwnerReader()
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
		parts.add(&part)
		if totals[r.Name] == nil {
			if len(spare) == 0 {
				spare = make([]rangeTotal, min(len(totals), totalsAtOnce))
			}
			t := &spare[0]
			t.Name, t.Slowest = p.report.Names[r.Name], t.first[:0]
			totals[r.Name], spare = t, spare[1:]
		}
		totals[r.Name].count(profile.Instance{Span: span, PID: p.PID, Goroutine: part.owner.goroutine()})
	}
	parts.writeUpTo(interval.Always.End)
	p.rangeParts = parts.Finish()
}

// A partWriter cuts ranges into parts, and writes those in order of time. Written range by
// range, each page would cover much of the run, and reading any stretch would unpack them all.
type partWriter struct {
	*series.Writer[rangePart]
	coming []rangePart // the latest part of each range that goes on, in order
}

// add takes ranges in order of start.
func (w *partWriter) add(r *rangePart) {
	if len(w.coming) > 0 {
		w.writeUpTo(r.whole.Start)
	}
	if r.whole.Len() > maxParts*partLength { // its parts are longer, and would hold the others up
		for r.Span = range partsOf(r.whole) {
			w.Add(*r)
		}
		return
	}
	w.write(r, r.whole.Start)
}

func (w *partWriter) write(r *rangePart, from int64) {
	r.Span = interval.Span{Start: from, End: min(from+partLength, r.whole.End)}
	w.Add(*r)
	if r.End < r.whole.End {
		w.coming = append(w.coming, *r)
	}
}

func (w *partWriter) writeUpTo(at int64) {
	for len(w.coming) > 0 && w.coming[0].End <= at {
		last := w.coming[0]
		w.coming = w.coming[1:]
		w.write(&last, last.End)
	}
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
	if t.Count == slowestCount+1 {
		t.keepLengths()
	}
	if t.lengths != nil {
		t.lengths.add(r.Len())
	}
	if n := len(t.Slowest); n < slowestCount || r.Len() > t.Slowest[n-1].Len() {
		at := sort.Search(n, func(i int) bool { return t.Slowest[i].Len() < r.Len() })
		t.Slowest = slices.Insert(t.Slowest[:min(n, slowestCount-1)], at, r)
	}
}

func (t *rangeTotal) keepLengths() {
	t.lengths = new(Distribution)
	for _, r := range t.Slowest {
		t.lengths.add(r.Len())
	}
}

func (t *rangeTotal) findPercentiles() {
	if t.lengths == nil {
		t.P50, t.P99 = t.Slowest[t.Count/2].Len(), t.Slowest[0].Len()
		return
	}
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
