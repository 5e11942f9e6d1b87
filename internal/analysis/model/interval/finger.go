package interval

import "sort"

// A Finger remembers where the last search of a list ended. Searches mostly
// follow each other in time, and one that starts nearby takes a step or two,
// where one from scratch takes twenty. Any value is good for any list.
type Finger struct{ at int }

// Search is sort.Search.
func (f *Finger) Search(n int, isPast func(int) bool) int {
	low := min(f.at, n) // the answer is from low to high
	high := low
	for step := 1; high < n && !isPast(high); step *= 2 {
		low, high = high+1, min(high+step, n)
	}
	if low <= f.at { // it has not moved forwards
		for step := 1; low > 0 && isPast(low-1); step *= 2 {
			low, high = max(low-step, 0), low-1
		}
	}
	f.at = low + sort.Search(high-low, func(i int) bool { return isPast(low + i) })
	return f.at
}

// Near is Touching, by way of a finger.
func (l *List[T]) Near(f *Finger, x Span) []T {
	if l == nil {
		return nil
	}
	from := f.span(l.spans, x)
	return l.items[from:endOf(l.spans, from, x)]
}

// Near is Touching, by way of a finger.
func (s Set) Near(f *Finger, x Span) Set {
	from := f.span(s, x)
	return s[from:endOf(s, from, x)]
}

func (f *Finger) span(spans []Span, x Span) int {
	return f.Search(len(spans), func(i int) bool { return spans[i].End > x.Start })
}
