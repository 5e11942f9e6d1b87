package attribute

import (
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// totals is what the gaps and ranges that start in some stretches of a process
// come to. Everything in it is a sum, so stretches can be added in any order.
type totals struct {
	devices []*deviceTotals
	ranges  map[model.Name]*rangeSums
}

type deviceTotals struct {
	tally    *tally
	activity map[model.StackID]Activity
}

// rangeSums is the part of a RangeTotal that needs the ranges explained.
type rangeSums struct {
	causes, tail        Split
	gpu                 int64
	launches, tailCount int
}

func (p *Process) newTotals() *totals {
	t := &totals{ranges: map[model.Name]*rangeSums{}}
	for _, d := range p.devices {
		t.devices = append(t.devices, &deviceTotals{p.newTally(d.Span), map[model.StackID]Activity{}})
	}
	return t
}

// add adds other's devices to t's.
func (t *totals) add(other *totals) {
	for i, d := range other.devices {
		sum := t.devices[i]
		sum.tally.add(d.tally)
		for stack, a := range d.activity {
			before := sum.activity[stack]
			sum.activity[stack] = Activity{before.InGaps + a.InGaps, before.Outside + a.Outside}
		}
	}
}

// addRangesTo adds to the totals of all processes, which have a place for each name.
func (t *totals) addRangesTo(ranges []*RangeTotal) {
	for name, sums := range t.ranges {
		r := ranges[name]
		r.Causes.Add(&sums.causes)
		r.Tail.Add(&sums.tail)
		r.GPU += sums.gpu
		r.Launches += sums.launches
		r.TailCount += sums.tailCount
	}
}

// explainStretch returns the totals of one stretch. It only reads ranges.
func (p *Process) explainStretch(stretch interval.Span, ranges []*RangeTotal, r *room) *totals {
	t := p.newTotals()
	r.gapParts = p.gapParts.Starting(stretch, r.gapParts)
	r.rangeParts = p.rangeParts.Starting(stretch, r.rangeParts)
	gaps, rangeParts := r.gapParts, r.rangeParts
	e := &explainer{window: p.newWindow(hullOf(gaps).Hull(hullOf(rangeParts)), r)}
	for i := range gaps {
		t.devices[gaps[i].device].tally.count(e.window, e.explainGap(&gaps[i]))
	}
	e.causesOnly = true
	for i := range rangeParts {
		part := &rangeParts[i]
		sums := t.ranges[part.name]
		if sums == nil {
			sums = new(rangeSums)
			t.ranges[part.name] = sums
		}
		sums.add(e, part, part.whole.Len() >= ranges[part.name].P99)
	}
	if p.hasSamples && len(p.devices) > 0 {
		p.countActivity(stretch, t)
	}
	return t
}

func (sums *rangeSums) add(e *explainer, part *rangePart, isInTail bool) {
	pieces := e.explainRange(part)
	sums.causes.countAll(pieces)
	if isInTail {
		sums.tail.countAll(pieces)
		if part.isFirst() {
			sums.tailCount++
		}
	}
	count := func(by actor) {
		launches, gpu := e.launchedBy(by, part.Span)
		sums.launches += launches
		sums.gpu += gpu
	}
	count(part.owner)
	if thread := threadActor(part.tid); part.tid != 0 && thread != part.owner {
		count(thread)
	}
}

func (p *Process) countActivity(stretch interval.Span, t *totals) {
	samples, parts := p.Samples.Starting(stretch, nil), p.gapParts.Touching(stretch, nil)
	for i, d := range p.devices {
		var spans []interval.Span
		for j := range parts {
			if parts[j].device == int64(i) {
				spans = append(spans, parts[j].Span)
			}
		}
		gaps, activity := interval.Union(spans), t.devices[i].activity
		for _, s := range samples {
			if s.At < d.StartUpEnd || s.At >= d.Span.End {
				continue
			}
			a := activity[s.Stack]
			if gaps.Contains(s.At) {
				a.InGaps++
			} else {
				a.Outside++
			}
			activity[s.Stack] = a
		}
	}
}

// PlacesIn sums by place the time inside the ranges of one name, largest first.
func (p *Process) PlacesIn(name string) []PlaceTotal {
	sum := p.newTally(p.Extent)
	inParallel(p, func(stretch interval.Span, r *room) *tally {
		parts := p.rangeParts.Starting(stretch, nil)
		parts = slices.DeleteFunc(parts, func(part rangePart) bool { return p.report.Names[part.name] != name })
		t, e := p.newTally(p.Extent), &explainer{window: p.newWindow(hullOf(parts), r)}
		for i := range parts {
			t.count(e.window, e.explainRange(&parts[i]))
		}
		return t
	}, sum.add)
	places, _ := sum.finish()
	return places
}

// PlacesOf sums one gap by place, largest first. The program's own code is split
// by the samples in the gap. With too few, it has the stack of most of the
// device's samples, if there is such a one.
func (d *Device) PlacesOf(gap *Gap) []PlaceTotal {
	p := d.Process
	t, r := p.newTally(gap.Span), new(room)
	for span := range partsOf(gap.Span) {
		e := &explainer{window: p.newWindow(span, r)}
		t.count(e.window, e.explainGap(&gapPart{span, gap.Span, gap.Launch, int64(d.index)}))
	}
	places, _ := t.finish()
	for i := range places {
		at := &places[i].Place
		if mix := d.Mix(at); mix != nil && 2*mix[0].Samples > sampleCount(mix) {
			*at = at.sampledAs(mix[0])
		}
	}
	return places
}

// An ExplainedGap is a gap with the time of each cause.
type ExplainedGap struct {
	interval.Span
	Launch Launch
	Split
}

// Gaps yields the gaps in order. They would be the largest list of all, so they
// are worked out afresh each time, and each is good until the next.
func (d *Device) Gaps(yield func(*ExplainedGap) bool) {
	p := d.Process
	var parts []gapPart
	var gap ExplainedGap
	r := new(room)
	for _, stretch := range p.stretches {
		parts = p.gapParts.Starting(stretch, parts)
		parts = slices.DeleteFunc(parts, func(part gapPart) bool { return part.device != int64(d.index) })
		e := &explainer{window: p.newWindow(hullOf(parts), r), causesOnly: true}
		for i := range parts {
			part := &parts[i]
			if part.Start == part.whole.Start {
				gap = ExplainedGap{Span: part.whole, Launch: part.launch}
			}
			gap.countAll(e.explainGap(part))
			if part.End == part.whole.End && !yield(&gap) {
				return
			}
		}
	}
}
