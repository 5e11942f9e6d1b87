// Package series holds lists of events that may be too long for memory. Events
// go in in any order, and any stretch of them comes out in order of time.
//
// No input is in order: the hooks write a wait when it ends, and nsys writes one
// table after another. So a [Writer] sorts what it is given a part at a time, and
// packs each part into pages (pack.go). A [Store] keeps the pages, on disk if they are many.
// Reading a stretch of a [Series] merges the pages that touch it.
package series

import (
	"cmp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// A Series is events of one type. It never changes, and is safe for concurrent
// use. The zero value is empty. T must hold no pointer, and its size must be a
// multiple of 8 bytes.
type Series[T interval.Bounded] struct {
	store *Store
	pages []page // in the order in which they were written
}

// A page is some events that are in order.
type page struct {
	interval.Span       // from the first start to the latest end
	lastStart     int64 // of its last event
	count         int
	block         block
}

// Of returns a series of the events, which it keeps in memory.
func Of[T interval.Bounded](events ...T) Series[T] {
	w := NewWriter[T](nil)
	for _, e := range events {
		w.Add(e)
	}
	return w.Finish()
}

// Len returns the number of events.
func (s *Series[T]) Len() (count int) {
	for i := range s.pages {
		count += s.pages[i].count
	}
	return count
}

// Extent returns the time from the first start to the latest end, or interval.Never.
func (s *Series[T]) Extent() interval.Span {
	extent := interval.Never
	for i := range s.pages {
		extent = extent.Hull(s.pages[i].Span)
	}
	return extent
}

// Crowd returns the most events that must be unpacked to read one instant.
func (s *Series[T]) Crowd() (most int) {
	type change struct {
		at int64
		by int
	}
	var changes []change
	for _, p := range s.pages {
		changes = append(changes, change{p.Start, p.count}, change{p.End + 1, -p.count})
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(cmp.Compare(a.at, b.at), a.by-b.by) })
	count := 0
	for _, c := range changes {
		count += c.by
		most = max(most, count)
	}
	return most
}

// Touching returns the events that have an instant in common with span, in the
// order of [interval.Sort]. It reuses the memory of buffer, which may be nil.
func (s *Series[T]) Touching(span interval.Span, buffer []T) []T {
	wants := func(p *page) bool { return p.Touches(span) }
	keeps := func(event interval.Span) bool { return event.Touches(span) }
	return s.read(span, buffer, wants, keeps)
}

// Starting is Touching for the events that start in span, and not at its end.
func (s *Series[T]) Starting(span interval.Span, buffer []T) []T {
	wants := func(p *page) bool { return p.Start < span.End && p.lastStart >= span.Start }
	keeps := func(event interval.Span) bool { return event.Start >= span.Start && event.Start < span.End }
	return s.read(span, buffer, wants, keeps)
}

func (s *Series[T]) read(span interval.Span, buffer []T, wants func(*page) bool, keeps func(interval.Span) bool) []T {
	var wanted []*page
	room := 0
	for i := range s.pages {
		if p := &s.pages[i]; wants(p) {
			wanted = append(wanted, p)
			room += p.count
		}
	}
	events := slices.Grow(buffer[:0], room)
	var breaks []int
	var packed []byte
	for _, p := range wanted {
		from := len(events)
		added := events[from : from+p.count]
		if !s.store.load(p.block, &packed) {
			continue
		}
		unpack(wordsOf(added), len(added), packed)
		if p.Start < span.Start || p.lastStart >= span.End {
			added = slices.DeleteFunc(added, func(e T) bool { return !keeps(e.Bounds()) })
		}
		events = events[:from+len(added)]
		breaks = append(breaks, from)
	}
	interval.Merge(events, breaks)
	return events
}

// batchEvents is about how many events [Series.All] holds at a time. It is
// many pages, since the pages at a batch's ends are read twice.
const batchEvents = 16 * pageEvents

// All yields every event in order. Each is good until the next.
func (s *Series[T]) All(yield func(*T) bool) {
	c := s.Cursor()
	for e := c.Peek(); e != nil && yield(e); e = c.Peek() {
		c.Next()
	}
}

// A Cursor goes through a series in order, for code that reads it beside another.
type Cursor[T interval.Bounded] struct {
	series    *Series[T]
	stretches []interval.Span // that are still to be read
	batch     []T
	at        int
}

// Cursor returns a cursor at the first event.
func (s *Series[T]) Cursor() *Cursor[T] {
	return &Cursor[T]{series: s, stretches: Between(Cuts(batchEvents, 0, s.Density()))}
}

// Peek returns the event at the cursor, or nil after the last. It is good until the Peek after Next.
func (c *Cursor[T]) Peek() *T {
	for c.at == len(c.batch) {
		if len(c.stretches) == 0 {
			return nil
		}
		c.batch, c.at = c.series.Starting(c.stretches[0], c.batch), 0
		c.stretches = c.stretches[1:]
	}
	return &c.batch[c.at]
}

// Next moves past the event that Peek returned.
func (c *Cursor[T]) Next() { c.at++ }

// A Density says about when a series has how many events.
type Density struct{ pages []page }

// Density returns what [Cuts] needs to know of the series.
func (s *Series[T]) Density() Density { return Density{s.pages} }

// Cuts returns times, in order, that have about that many events of all the
// series between them, and are at least that many nanoseconds apart.
func Cuts(events int, apart int64, all ...Density) (cuts []int64) {
	var pages []*page
	for _, d := range all {
		for i := range d.pages {
			pages = append(pages, &d.pages[i])
		}
	}
	if len(pages) == 0 {
		return nil
	}
	slices.SortFunc(pages, func(a, b *page) int { return cmp.Compare(a.Start, b.Start) })
	last, since := pages[0].Start, 0
	for _, p := range pages {
		if since >= events && p.Start > last+apart {
			cuts = append(cuts, p.Start)
			last, since = p.Start, 0
		}
		since += p.count
	}
	return cuts
}

// Between returns the stretches into which cuts divide all of time.
func Between(cuts []int64) (stretches []interval.Span) {
	from := interval.Always.Start
	for _, cut := range cuts {
		stretches = append(stretches, interval.Span{Start: from, End: cut})
		from = cut
	}
	return append(stretches, interval.Span{Start: from, End: interval.Always.End})
}
