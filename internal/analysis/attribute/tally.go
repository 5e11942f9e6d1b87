package attribute

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// SliceCount is the number of equal slices of time for which totals are kept
// too, so that their noise can be told from how they vary.
const SliceCount = 16

// Slices is time in each slice of a span.
type Slices [SliceCount]int64

// Add adds other's time to s.
func (s *Slices) Add(other *Slices) {
	for i, ns := range other {
		s[i] += ns
	}
}

// SliceOf returns slice i of whole.
func SliceOf(whole interval.Span, i int) interval.Span {
	return interval.Span{Start: whole.Start + whole.Len()*int64(i)/SliceCount, End: whole.Start + whole.Len()*int64(i+1)/SliceCount}
}

// SliceAt returns the index of the slice of whole that holds a time, or is nearest to it.
func SliceAt(whole interval.Span, at int64) int {
	return int(max(min((at-whole.Start)*SliceCount/max(whole.Len(), 1), SliceCount-1), 0))
}

// add shares ns out among the slices of whole that span overlaps.
func (s *Slices) add(whole, span interval.Span, ns int64) {
	i, last := SliceAt(whole, span.Start), SliceAt(whole, span.End)
	for total := ns; i < last; i++ {
		part := min(scale(total, SliceOf(whole, i).Clip(span).Len(), span.Len()), ns)
		s[i], ns = s[i]+part, ns-part
	}
	s[last] += ns
}

// A PlaceTotal is all the time of one place.
type PlaceTotal struct {
	Place
	Time   int64
	Slices Slices
}

// A Share is how many CPU samples had one stack.
type Share struct {
	Stack   model.StackID
	Samples int64
}

// A tally sums pieces by place. Most stretches of the program's own code are
// shorter than the time between two CPU samples, so the samples that fall in any
// of them are pooled, for each role, and share out the time of all.
type tally struct {
	*Process
	whole   interval.Span
	sums    map[Place]*PlaceTotal
	samples map[Role]map[model.StackID]int64
}

func (p *Process) newTally(whole interval.Span) *tally {
	return &tally{p, whole, map[Place]*PlaceTotal{}, map[Role]map[model.StackID]int64{}}
}

func (t *tally) at(place Place) *PlaceTotal {
	total := t.sums[place]
	if total == nil {
		total = &PlaceTotal{Place: place}
		t.sums[place] = total
	}
	return total
}

func (t *tally) add(pieces []Piece) {
	for i := range pieces {
		piece := &pieces[i]
		total := t.at(piece.Place)
		total.Time += piece.Time
		total.Slices.add(t.whole, piece.Span, piece.Time)
		if piece.Cause != Running || len(t.Samples) == 0 {
			continue
		}
		for _, s := range t.historyOf(actor{goroutine: piece.Goroutine}).samples.within(piece.Span) {
			if t.samples[piece.Who] == nil {
				t.samples[piece.Who] = map[model.StackID]int64{}
			}
			t.samples[piece.Who][s.value]++
		}
	}
}

// The samples speak for the time if there are enoughSamples, or one for each
// sparsestSamples, which is twice the period of a program's own CPU profile.
const enoughSamples, sparsestSamples = 10, 20_000_000

// finish returns the totals, largest first, and the samples that split them.
func (t *tally) finish() ([]PlaceTotal, map[Role][]Share) {
	running := map[Role]int64{}
	for place, total := range t.sums {
		if place.Cause == Running {
			running[place.Who] += total.Time
		}
	}
	mixes := map[Role][]Share{}
	for who, counts := range t.samples {
		if n := sum(slices.Collect(maps.Values(counts))); n >= enoughSamples || n*sparsestSamples >= running[who] {
			for _, stack := range slices.Sorted(maps.Keys(counts)) {
				mixes[who] = append(mixes[who], Share{stack, counts[stack]})
			}
			slices.SortStableFunc(mixes[who], func(a, b Share) int { return cmp.Compare(b.Samples, a.Samples) })
		}
	}
	pooled := t.newTally(t.whole)
	for place, total := range t.sums {
		if place.Basis == Between && mixes[place.Who] != nil {
			pooled.at(Place{Cause: place.Cause, Who: place.Who, Basis: Sampled}).Slices.Add(&total.Slices)
			delete(t.sums, place)
		}
	}
	for place, pool := range pooled.sums {
		for i, ns := range pool.Slices {
			for stack, part := range Shares(mixes[place.Who], ns) {
				place.Stack = stack
				total := t.at(place)
				total.Time, total.Slices[i] = total.Time+part, total.Slices[i]+part
			}
		}
	}
	totals := make([]PlaceTotal, 0, len(t.sums))
	for _, total := range t.sums {
		totals = append(totals, *total)
	}
	slices.SortFunc(totals, func(a, b PlaceTotal) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.Stack, b.Stack), cmp.Compare(a.Next, b.Next), cmp.Compare(a.Reason, b.Reason))
	})
	return totals, mixes
}

// Shares splits ns among stacks in proportion to their samples. The parts add up exactly.
func Shares(mix []Share, ns int64) func(yield func(model.StackID, int64) bool) {
	return func(yield func(model.StackID, int64) bool) {
		var all, seen, given int64
		for _, share := range mix {
			all += share.Samples
		}
		for _, share := range mix {
			seen += share.Samples
			part := scale(ns, seen, all) - given
			if given += part; part > 0 && !yield(share.Stack, part) {
				return
			}
		}
	}
}

// PlacesOf sums one gap by place, largest first. The program's own code is split
// by the samples in the gap. With none, it has the stack of most of the device's
// samples, if there is such a one.
func (d *Device) PlacesOf(gap *Gap) []PlaceTotal {
	t := d.Process.newTally(gap.Span)
	t.add(gap.pieces)
	totals, _ := t.finish()
	for i := range totals {
		at, all := &totals[i].Place, int64(0)
		mix := d.Mix(at)
		for _, share := range mix {
			all += share.Samples
		}
		if mix != nil && 2*mix[0].Samples > all {
			at.Stack, at.Next, at.Basis = mix[0].Stack, 0, Sampled
		}
	}
	return totals
}
