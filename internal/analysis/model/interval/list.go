package interval

// A List is items that are looked up by time. They may overlap and nest.
//
// Lookups mostly follow each other in time, so a List starts each where the
// last one ended. It is therefore not safe for concurrent use.
type List[T Bounded] struct {
	items  []T
	starts []int64
	// reaches has the latest end of each item and all before it. Those are in
	// order even where the items' own ends are not.
	reaches []int64
	last    int
}

// NewList takes items that are in order of start, and keeps them.
func NewList[T Bounded](items []T) List[T] {
	times := make([]int64, 2*len(items))
	l := List[T]{items: items, starts: times[:len(items)], reaches: times[len(items):]}
	latest := Always.Start
	for i := range items {
		span := items[i].Bounds()
		latest = max(latest, span.End)
		l.starts[i], l.reaches[i] = span.Start, latest
	}
	return l
}

// Items returns all the items.
func (l *List[T]) Items() []T { return l.items }

// Near returns a run of items that holds all those which overlap x. Where items
// nest, the run can hold others too, so the caller must clip each to x.
func (l *List[T]) Near(x Span) []T {
	from, to := l.Around(x)
	return l.items[from:to]
}

// Around returns the indexes at which the run of Near begins and ends.
func (l *List[T]) Around(x Span) (from, to int) {
	from = l.firstAbove(l.reaches, x.Start)
	to = from
	for to < len(l.starts) && l.starts[to] < x.End {
		to++
	}
	return from, to
}

// Starting returns the items that start in x, and not at its end.
func (l *List[T]) Starting(x Span) []T {
	from := l.firstAbove(l.starts, x.Start-1)
	return l.items[from:max(from, l.firstAbove(l.starts, x.End-1))]
}

// Before returns the last item that starts before at and lasts until since or later, or nil.
func (l *List[T]) Before(at, since int64) *T {
	for i := l.firstAbove(l.starts, at-1) - 1; i >= 0 && l.reaches[i] >= since; i-- {
		if l.items[i].Bounds().End >= since {
			return &l.items[i]
		}
	}
	return nil
}

// After returns the first item that starts from at on and before until, or nil.
func (l *List[T]) After(at, until int64) *T {
	i := l.firstAbove(l.starts, at-1)
	if i == len(l.starts) || l.starts[i] >= until {
		return nil
	}
	return &l.items[i]
}

// firstAbove returns the index of the first of times that is later than at. It
// takes steps of growing length from the last answer until it has passed the
// new one, and then searches between the last two steps.
func (l *List[T]) firstAbove(times []int64, at int64) int {
	low, high := l.last, l.last
	for step := 1; high < len(times) && times[high] <= at; step *= 2 {
		low = high + 1
		high = min(high+step, len(times))
	}
	for step := 1; low > 0 && times[low-1] > at; step *= 2 {
		high = low - 1
		low = max(low-step, 0)
	}
	for low < high {
		middle := (low + high) / 2
		if times[middle] > at {
			high = middle
		} else {
			low = middle + 1
		}
	}
	l.last = low
	return low
}
