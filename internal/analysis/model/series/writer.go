package series

import (
	"slices"
	"sync"

	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

const (
	// pageEvents makes a page large enough to be worth a system call, and small
	// enough that reading a short stretch unpacks little else.
	pageEvents = 2048
	// partEvents is how many events are sorted at a time, in half a MiB or so.
	partEvents = 4 * pageEvents
	// Events that last over longEvent nanoseconds get pages of their own. One
	// wait of a minute would otherwise have its page read for all of that minute.
	longEvent = 250_000_000
)

// A Writer makes a series. It is not safe for concurrent use.
type Writer[T interval.Bounded] struct {
	series Series[T]
	part   []T // that is being filled

	// A full part is written by another goroutine, which has these to itself until it is done.
	writing sync.WaitGroup
	full    []T
	packed  []byte
}

// NewWriter returns a writer whose pages go to store, or stay in memory if that is nil.
func NewWriter[T interval.Bounded](store *Store) *Writer[T] {
	return &Writer[T]{series: Series[T]{store: store}}
}

// Add adds an event.
func (w *Writer[T]) Add(event T) {
	w.part = append(w.part, event)
	if len(w.part) == partEvents {
		w.writing.Wait()
		w.part, w.full = w.full[:0], w.part
		w.writing.Go(func() { w.writePart(w.full) })
	}
}

// Finish returns all that was added. The writer must not be used again.
func (w *Writer[T]) Finish() Series[T] {
	w.writing.Wait()
	w.writePart(w.part)
	w.part, w.full, w.packed = nil, nil, nil
	return w.series
}

func (w *Writer[T]) writePart(part []T) {
	interval.Sort(part)
	var long []T
	for events := range slices.Chunk(part, pageEvents) {
		extent, longest := measure(events)
		if longest > longEvent {
			events = slices.DeleteFunc(events, func(e T) bool {
				isLong := e.Bounds().Len() > longEvent
				if isLong {
					long = append(long, e)
				}
				return isLong
			})
			extent, _ = measure(events)
		}
		w.writePage(events, extent)
	}
	for events := range slices.Chunk(long, pageEvents) {
		extent, _ := measure(events)
		w.writePage(events, extent)
	}
}

func measure[T interval.Bounded](events []T) (extent interval.Span, longest int64) {
	extent = interval.Never
	for i := range events {
		span := events[i].Bounds()
		extent = extent.Hull(span)
		longest = max(longest, span.Len())
	}
	return extent, longest
}

func (w *Writer[T]) writePage(events []T, extent interval.Span) {
	if len(events) == 0 {
		return
	}
	w.packed = pack(wordsOf(events), len(events), w.packed)
	w.series.pages = append(w.series.pages, page{
		Span:      extent,
		lastStart: events[len(events)-1].Bounds().Start,
		count:     len(events),
		block:     w.series.store.save(w.packed),
	})
}
