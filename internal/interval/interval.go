// Package interval does arithmetic on sets of half-open spans of time.
package interval

import (
	"cmp"
	"slices"
	"sort"
)

// A Span is the nanoseconds from Start up to End. It is empty unless End > Start.
type Span struct{ Start, End int64 }

// Len returns the span's length, which is never negative.
func (s Span) Len() int64 { return max(s.End-s.Start, 0) }

// Clip returns the part of s inside x.
func (s Span) Clip(x Span) Span { return Span{max(s.Start, x.Start), min(s.End, x.End)} }

// Bounds returns s, so that types that embed a Span can be searched and sorted.
func (s Span) Bounds() Span { return s }

// Bounded is anything with a Span.
type Bounded interface{ Bounds() Span }

// Sort orders items by their start.
func Sort[T Bounded](items []T) {
	slices.SortFunc(items, func(a, b T) int { return cmp.Compare(a.Bounds().Start, b.Bounds().Start) })
}

// Touching returns the items that overlap x. They must be in order of both
// start and end, as they are if sorted and disjoint.
func Touching[T Bounded](items []T, x Span) []T {
	from, to := touching(items, x)
	return items[from:to]
}

func touching[T Bounded](items []T, x Span) (from, to int) {
	from = sort.Search(len(items), func(i int) bool { return items[i].Bounds().End > x.Start })
	for to = from; x.End > x.Start && to < len(items) && items[to].Bounds().Start < x.End; {
		to++
	}
	return from, to
}

// A Set is spans that are sorted, disjoint and not empty.
type Set []Span

// Union returns the time that spans cover. It reuses their memory.
func Union(spans []Span) Set {
	Sort(spans)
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

// Overlap returns how much of x is in the set.
func (s Set) Overlap(x Span) (total int64) {
	for _, y := range Touching(s, x) {
		total += y.Clip(x).Len()
	}
	return total
}

// Contains reports whether the instant t is in the set.
func (s Set) Contains(t int64) bool { return s.Overlap(Span{t, t + 1}) > 0 }

// Take removes x from the set, and appends the parts that it removed to taken.
func (s *Set) Take(x Span, taken Set) Set {
	from, to := touching(*s, x)
	if from == to {
		return taken
	}
	for _, y := range (*s)[from:to] {
		taken = append(taken, y.Clip(x))
	}
	left := make([]Span, 0, 2)
	for _, y := range [...]Span{{(*s)[from].Start, x.Start}, {x.End, (*s)[to-1].End}} {
		if y.Len() > 0 {
			left = append(left, y)
		}
	}
	*s = slices.Replace(*s, from, to, left...)
	return taken
}
