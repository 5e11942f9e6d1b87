package interval

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// The spans nest, so their ends are not in order.
func TestListAgainstAPlainSearch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func() Span {
		start := random.Int64N(1000)
		return Span{start, start + random.Int64N(1<<random.IntN(9))}
	}
	for range 200 {
		spans := make([]Span, random.IntN(100))
		for i := range spans {
			spans[i] = some()
		}
		Sort(spans)
		list := NewList(spans)
		for range 20 {
			x := some()
			without := func(spans []Span, drop func(Span) bool) []Span { return slices.DeleteFunc(slices.Clone(spans), drop) }
			isApart := func(s Span) bool { return s.Clip(x).Len() == 0 }
			if got, want := without(list.Near(x), isApart), without(spans, isApart); !slices.Equal(got, want) {
				t.Fatalf("got %v near %v, want %v", got, x, want)
			}
			starting := without(spans, func(s Span) bool { return s.Start < x.Start || s.Start >= x.End })
			if got := list.Starting(x); !slices.Equal(got, starting) {
				t.Fatalf("got %v starting in %v, want %v", got, x, starting)
			}
			if got := list.After(x.Start, x.End); (got == nil) != (len(starting) == 0) || got != nil && *got != starting[0] {
				t.Fatalf("got %v as the first in %v, want the first of %v", got, x, starting)
			}
			before := without(spans, func(s Span) bool { return s.Start >= x.End || s.End < x.Start })
			if got := list.Before(x.End, x.Start); (got == nil) != (len(before) == 0) || got != nil && *got != before[len(before)-1] {
				t.Fatalf("got %v as the last in %v, want the last of %v", got, x, before)
			}
		}
	}
}
