package interval

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// A bitmap is the obvious model of a set: one flag for each instant.
type bitmap [120]bool

func (b *bitmap) set(s Span, to bool) (changed int64) {
	for t := s.Start; t < s.End; t++ {
		if b[t] != to {
			b[t] = to
			changed++
		}
	}
	return changed
}

func (b *bitmap) check(t *testing.T, s Set) {
	t.Helper()
	var got bitmap
	for i, x := range s {
		if x.Len() == 0 || i > 0 && x.Start < s[i-1].End {
			t.Fatalf("%v is not sorted, disjoint and free of empty spans", s)
		}
		got.set(x, true)
	}
	if got != *b {
		t.Fatalf("%v differs from its model", s)
	}
}

func TestSetsAgainstBitmaps(t *testing.T) {
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		span := func() Span { // now and then empty or backwards
			start := random.Int64N(100)
			return Span{start, start + random.Int64N(22) - 3}
		}
		var model bitmap
		var spans []Span
		var length int64
		for range random.IntN(12) {
			spans = append(spans, span())
			length += model.set(spans[len(spans)-1], true)
		}
		set := Union(spans)
		var pool Pool
		pool.Reset(set)
		for range 8 {
			model.check(t, set)
			if at := random.Int64N(120); set.Len() != length || set.Contains(at) != model[at] {
				t.Fatalf("seed %d: %v has the wrong length, or is wrong at %d", seed, set, at)
			}
			x, before := span(), model
			removed := model.set(x, false)
			overlap, taken := set.Overlap(x), pool.Take(x, nil)
			set = (&Pool{slices.Clone(pool.earlier), slices.Clone(pool.later)}).Left() // of a copy, so that the next take starts in the middle
			if overlap != removed {
				t.Fatalf("seed %d: overlap with %v is %d, want %d", seed, x, overlap, removed)
			}
			for at := range before {
				before[at] = before[at] && !model[at]
			}
			before.check(t, taken)
			length -= removed
		}
	}
}
