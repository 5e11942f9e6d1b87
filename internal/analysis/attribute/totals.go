package attribute

import (
	"slices"
	"sync"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// totals is what the gaps that start in some stretches of a process
// come to. Everything in it is a sum, so stretches can be added in any order.
type totals struct {
	devices []*tally
}

// rangeSums is the part of a profile.Range that needs the ranges explained.
type rangeSums struct {
	name                model.Name
	isUsed              bool
	causes, tail        profile.Split
	gpu                 int64
	launches, tailCount int
}

func (p *Process) newTotals() *totals {
	t := new(totals)
	for _, d := range p.devices {
		t.devices = append(t.devices, p.newTally(d.Span))
	}
	return t
}

// add adds other's devices to t's.
func (t *totals) add(other *totals) {
	for i, d := range other.devices {
		t.devices[i].add(d)
	}
}

// addTo adds to the total of all processes, and empties the sums.
func (sums *rangeSums) addTo(r *rangeTotal) {
	r.Causes.Add(&sums.causes)
	r.Tail.Add(&sums.tail)
	r.GPU += sums.gpu
	r.Launches += sums.launches
	r.TailCount += sums.tailCount
	*sums = rangeSums{}
}

// namesAtOnce is more names than a program's loop has. Where each range has a name of its own, no number would do.
const namesAtOnce = 64

// explainStretch returns the totals of one stretch. It adds to ranges itself, while it holds adding.
func (p *Process) explainStretch(stretch interval.Span, ranges []*rangeTotal, adding *sync.Mutex, r *room) *totals {
	t := p.newTotals()
	r.gapParts = p.gapParts.Starting(stretch, r.gapParts)
	r.rangeParts = p.rangeParts.Starting(stretch, r.rangeParts)
	gaps, rangeParts := r.gapParts, r.rangeParts
	e := &explainer{window: p.newWindow(hullOf(gaps).Hull(hullOf(rangeParts)), r)}
	for i := range gaps {
		t.devices[gaps[i].device].count(e.window, e.explainGap(&gaps[i]))
	}
	e.causesOnly = true
	var recent [namesAtOnce]rangeSums
	flush := func(sums *rangeSums) {
		if sums.isUsed {
			adding.Lock()
			sums.addTo(ranges[sums.name])
			adding.Unlock()
		}
	}
	for i := range rangeParts {
		part := &rangeParts[i]
		sums := &recent[part.name%namesAtOnce]
		if sums.name != part.name {
			flush(sums)
		}
		sums.name, sums.isUsed = part.name, true
		sums.add(e, part, part.whole.Len() >= ranges[part.name].P99)
	}
	for i := range recent {
		flush(&recent[i])
	}
	return t
}

func (sums *rangeSums) add(e *explainer, part *rangePart, isInTail bool) {
	pieces := e.explainRange(part)
	countAll(&sums.causes, pieces)
	if isInTail {
		countAll(&sums.tail, pieces)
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

// samplesIn returns the time inside the ranges of one name.
func (p *Process) samplesIn(name string) profile.Samples {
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
	return p.samplesOf(places)
}

// explainWorst returns one gap with its samples. The program's own code is split
// by the samples in the gap. With too few, it has the stack of most of the
// device's samples, if there is such a one.
func (d *Device) explainWorst(gap *Gap) *profile.WorstGap {
	p := d.Process
	t, r := p.newTally(gap.Span), new(room)
	for span := range partsOf(gap.Span) {
		e := &explainer{window: p.newWindow(span, r)}
		t.count(e.window, e.explainGap(&gapPart{span, gap.Span, gap.Launch, int32(d.index), profile.Gap}))
	}
	places, _ := t.finish()
	for i := range places {
		at := &places[i].Place
		if mix := d.Mix(at); mix != nil && 2*mix[0].Samples > sampleCount(mix) {
			*at = at.SampledAs(mix[0])
		}
	}
	names := p.report.Names
	return &profile.WorstGap{
		Span: gap.Span, PID: p.PID, Device: d.ID, Samples: p.samplesOf(places),
		Before: names[gap.Before], After: names[gap.After], Range: names[p.rangeAround(gap)],
	}
}

// An ExplainedGap is a gap with the time of each cause.
type ExplainedGap struct {
	interval.Span
	Launch Launch
	profile.Split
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
		parts = slices.DeleteFunc(parts, func(part gapPart) bool { return !d.has(&part) })
		e := &explainer{window: p.newWindow(hullOf(parts), r), causesOnly: true}
		for i := range parts {
			part := &parts[i]
			if part.Start == part.whole.Start {
				gap = ExplainedGap{Span: part.whole, Launch: part.launch}
			}
			countAll(&gap.Split, e.explainGap(part))
			if part.End == part.whole.End && !yield(&gap) {
				return
			}
		}
	}
}

// has reports whether a part is of one of the device's gaps that are not short.
func (d *Device) has(part *gapPart) bool {
	return part.device == int32(d.index) && part.kind == profile.Gap
}

func countAll(split *profile.Split, pieces []Piece) {
	for i := range pieces {
		split.Count(pieces[i].Cause, pieces[i].IsGCPause, pieces[i].Time)
	}
}
