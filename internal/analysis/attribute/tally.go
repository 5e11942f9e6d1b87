package attribute

import (
	"cmp"
	"iter"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A placeTotal is all the time of one place.
type placeTotal struct {
	Place
	Time int64
	Waits
	Slices profile.Slices
}

func (t *placeTotal) add(other *placeTotal) {
	t.Time += other.Time
	t.Waits.Add(other.Waits)
	t.Slices.Add(&other.Slices)
}

// A tally sums pieces by place, and the CPU samples in them by pool.
type tally struct {
	*Process
	whole   interval.Span
	sums    map[Place]*placeTotal
	samples map[poolKey]map[sampleKey]int64

	// recent spares count the hashing of most places, which come again and again.
	recent [64]*placeTotal

	// Pieces come in order, so nearly all lie inside the slice of the last one.
	slice       int
	insideSlice interval.Span
}

func (p *Process) newTally(whole interval.Span) *tally {
	return &tally{Process: p, whole: whole, sums: map[Place]*placeTotal{}, samples: map[poolKey]map[sampleKey]int64{}}
}

func (t *tally) at(place *Place) *placeTotal {
	total := t.sums[*place]
	if total == nil {
		total = &placeTotal{Place: *place}
		t.sums[*place] = total
	}
	return total
}

func (t *tally) count(w *window, pieces []Piece) {
	for i := range pieces {
		piece := &pieces[i]
		recent := &t.recent[(uint(piece.Stack)*uint(profile.CauseCount)+uint(piece.Cause)+uint(piece.Next))%uint(len(t.recent))]
		if *recent == nil || (*recent).Place != piece.Place {
			*recent = t.at(&piece.Place)
		}
		total := *recent
		total.Time += piece.Time
		total.Waits.Add(piece.Waits)
		if piece.Start >= t.insideSlice.Start && piece.End <= t.insideSlice.End {
			total.Slices[t.slice] += piece.Time
		} else {
			total.Slices.AddOver(t.whole, piece.Span, piece.Time)
			t.slice = profile.SliceAt(t.whole, piece.End)
			t.insideSlice = profile.SliceOf(t.whole, t.slice).Widen(-1)
		}
		if piece.pool != noPool {
			t.countSamples(w, piece)
		}
	}
}

func (t *tally) countSample(pool poolKey, key sampleKey, count int64) {
	if t.samples[pool] == nil {
		t.samples[pool] = map[sampleKey]int64{}
	}
	t.samples[pool][key] += count
}

// add adds other's sums to t's.
func (t *tally) add(other *tally) {
	for _, total := range other.sums {
		t.at(&total.Place).add(total)
	}
	for pool, counts := range other.samples {
		for key, count := range counts {
			t.countSample(pool, key, count)
		}
	}
}

// finish returns the totals, largest first, and the samples that split them.
func (t *tally) finish() ([]placeTotal, map[poolKey][]Share) {
	mixes := t.findMixes()
	// Places that differ only in what the samples replace are split as one, which keeps rounding small.
	pooled := t.newTally(t.whole)
	for place, total := range t.sums {
		if mixes[poolOf(&place)] == nil {
			continue
		}
		delete(t.sums, place)
		if place.pool == ownPool {
			place.Stack, place.Next = 0, 0
		}
		pooled.at(&place).add(total)
	}
	for place, pool := range pooled.sums {
		mix := mixes[poolOf(&place)]
		for i, ns := range pool.Slices {
			for share, part := range Shares(mix, ns) {
				total := t.at(new(place.SampledAs(share)))
				total.Time += part
				total.Slices[i] += part
			}
		}
		if pool.WaitCount > 0 {
			t.at(new(place.SampledAs(mix[0]))).Waits.Add(pool.Waits)
		}
	}

	totals := make([]placeTotal, 0, len(t.sums))
	for _, total := range t.sums {
		totals = append(totals, *total)
	}
	slices.SortFunc(totals, func(a, b placeTotal) int {
		if a.Time != b.Time {
			return cmp.Compare(b.Time, a.Time)
		}
		return t.comparePlaces(&a.Place, &b.Place)
	})
	return totals, mixes
}

// comparePlaces gives places with equal times the same order each time.
func (p *Process) comparePlaces(a, b *Place) int {
	key := func(at *Place) []uint32 {
		flags := []bool{at.IsGCPause, at.IsHeldUp, at.IsPageable, at.IsStartUp, at.IsBrief}
		key := []uint32{
			uint32(at.Cause), uint32(at.Stack), uint32(at.Next), uint32(at.WakerStack), uint32(at.Sender), uint32(at.Who),
			uint32(at.WakerWho), uint32(at.Basis), uint32(at.Doubt), uint32(at.Ending), uint32(at.pool), p.Owner(at).PID,
			uint32(at.Kind),
		}
		for _, flag := range flags {
			key = append(key, uint32(event.Bit(flag)))
		}
		return key
	}
	names := p.report.Names
	return cmp.Or(slices.Compare(key(a), key(b)), cmp.Compare(names[a.Reason], names[b.Reason]), a.Via.compare(b.Via), a.InC.compare(b.InC))
}

// Shares splits ns among a mix in proportion to the samples. The parts add up exactly.
func Shares(mix []Share, ns int64) iter.Seq2[Share, int64] {
	return func(yield func(Share, int64) bool) {
		all := sampleCount(mix)
		var seen, given int64
		for _, share := range mix {
			seen += share.Samples
			part := profile.Scale(ns, seen, all) - given
			given += part
			if part > 0 && !yield(share, part) {
				return
			}
		}
	}
}
