package interval

import "sort"

// isBefore orders spans by start, and puts one before those that it holds.
func isBefore(a, b Span) bool { return a.Start < b.Start || a.Start == b.Start && a.End > b.End }

// Sort orders items by start, and puts the longer of two with one start first.
// It is stable. Events come nearly in order, and then it takes linear time.
func Sort[T Bounded](items []T) {
	var breaks []int
	var previous Span
	for i := range items {
		span := items[i].Bounds()
		if i > 0 && isBefore(span, previous) {
			breaks = append(breaks, i)
		}
		previous = span
	}
	Merge(items, breaks)
}

// Merge is Sort for items that are in order but for the indexes in breaks.
func Merge[T Bounded](items []T, breaks []int) {
	m := merger[T]{items: items}
	m.mergeAll(0, len(items), breaks)
}

type merger[T Bounded] struct{ items, spare []T }

func (m *merger[T]) mergeAll(from, to int, breaks []int) {
	if len(breaks) == 0 {
		return
	}
	half := len(breaks) / 2
	middle := breaks[half]
	m.mergeAll(from, middle, breaks[:half])
	m.mergeAll(middle, to, breaks[half+1:])
	if from < middle && middle < to {
		m.mergeTwo(from, middle, to)
	}
}

// mergeTwo moves only the items in the time that both runs have in common.
func (m *merger[T]) mergeTwo(from, middle, to int) {
	items := m.items
	right := items[middle].Bounds()
	if !isBefore(right, items[middle-1].Bounds()) {
		return
	}
	from += sort.Search(middle-from, func(i int) bool { return isBefore(right, items[from+i].Bounds()) })
	m.spare = append(m.spare[:0], items[from:middle]...)
	out, next := from, middle
	for i := range m.spare {
		left := m.spare[i].Bounds()
		for next < to && isBefore(right, left) {
			items[out] = items[next]
			out++
			next++
			if next < to {
				right = items[next].Bounds()
			}
		}
		items[out] = m.spare[i]
		out++
	}
}
