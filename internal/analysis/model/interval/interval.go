// Package interval does arithmetic on sets of half-open spans of time.
//
// A [Span] is one stretch of time, and a [Set] is spans that do not overlap. A [List] finds items by time, even
// where they overlap. A [Pool] hands out each instant once. [Sort] gives the order that lists and series keep.
package interval

import (
	"cmp"
	"iter"
	"slices"
)

// A Span is the nanoseconds from Start up to End. It is empty unless End > Start.
type Span struct{ Start, End int64 }

// Len returns the span's length, which is never negative.
func (s Span) Len() int64 { return max(s.End-s.Start, 0) }

// Clip returns the part of s inside x.
func (s Span) Clip(x Span) Span { return Span{max(s.Start, x.Start), min(s.End, x.End)} }

// Bounds returns s, so that types that embed a Span can be sorted.
func (s Span) Bounds() Span { return s }

// Bounded is anything with a Span.
type Bounded interface{ Bounds() Span }

// search returns the bounds of the spans that overlap x. They must be in order
// of both start and end, as they are if sorted and disjoint.
func search(spans []Span, x Span) (from, to int) {
	// This is sort.Search, whose calls of a function took as long as the rest.
	for high := len(spans); from < high; {
		if middle := (from + high) >> 1; spans[middle].End > x.Start {
			high = middle
		} else {
			from = middle + 1
		}
	}
	to = from
	for x.End > x.Start && to < len(spans) && spans[to].Start < x.End {
		to++
	}
	return from, to
}

// A Set is spans that are sorted, disjoint and not empty.
type Set []Span

// Union returns the time that spans cover. It reuses their memory.
func Union(spans []Span) Set {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	set := Set(spans[:0])
	for _, s := range spans {
		switch last := len(set) - 1; {
		case s.Len() == 0:
		case last >= 0 && s.Start <= set[last].End:
			set[last].End = max(set[last].End, s.End)
		default:
			set = append(set, s)
		}
	}
	return set
}

// Len returns the total length.
func (s Set) Len() (total int64) {
	for _, x := range s {
		total += x.Len()
	}
	return total
}

// Touching returns the spans that overlap x, whole.
func (s Set) Touching(x Span) Set {
	from, to := search(s, x)
	return s[from:to]
}

// Overlap returns how much of x is in the set.
func (s Set) Overlap(x Span) (total int64) {
	for _, y := range s.Touching(x) {
		total += y.Clip(x).Len()
	}
	return total
}

// Contains reports whether the instant t is in the set.
func (s Set) Contains(t int64) bool { return s.Overlap(Span{t, t + 1}) > 0 }

// Without returns the time in s that none of holes covers.
func (s Set) Without(holes []Span) Set {
	var pool Pool
	pool.Reset(s)
	for _, hole := range Union(slices.Clone(holes)) {
		pool.Take(hole, nil)
	}
	return pool.Left()
}

// Always is a span that holds every time of a report.
var Always = Span{-1 << 60, 1 << 60}

// At returns the span of the one nanosecond t.
func At(t int64) Span { return Span{t, t + 1} }

// Middle returns the time half-way through s.
func (s Span) Middle() int64 { return s.Start + s.Len()/2 }

// Holds reports whether t is in s, or at its end.
func (s Span) Holds(t int64) bool { return s.Start <= t && t <= s.End }

// Never is the span whose Hull with any other is that one.
var Never = Span{Always.End, Always.Start}

// Hull returns the shortest span that holds both.
func (s Span) Hull(x Span) Span { return Span{min(s.Start, x.Start), max(s.End, x.End)} }

// Touches reports whether s and x have an instant in common, their ends included.
func (s Span) Touches(x Span) bool { return s.Start <= x.End && x.Start <= s.End }

// Widen returns s with a margin added on both sides.
func (s Span) Widen(margin int64) Span { return Span{s.Start - margin, s.End + margin} }

// Parts yields the parts into which the set cuts x, in order, and whether each is in the set.
func (s Set) Parts(x Span) iter.Seq2[Span, bool] {
	return func(yield func(Span, bool) bool) {
		rest := x
		for _, y := range s.Touching(x) {
			if y.Start > rest.Start && !yield(Span{rest.Start, y.Start}, false) {
				return
			}
			if !yield(y.Clip(rest), true) {
				return
			}
			rest.Start = y.End
		}
		if rest.Len() > 0 {
			yield(rest, false)
		}
	}
}
