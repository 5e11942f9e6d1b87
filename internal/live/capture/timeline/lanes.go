package timeline

import (
	"unsafe"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/sink"
)

// An allowance lets a burst of slices through, and then a steady rate. A slice
// takes 15 times the room of a record, so they cannot all be drawn.
type allowance struct{ paidTo int64 }

const (
	slicesPerSecond = 500
	sliceBurst      = 10_000
)

func (a *allowance) take(at int64) bool {
	const each = int64(1e9 / slicesPerSecond)
	if a.paidTo-at >= sliceBurst*each {
		return false
	}
	a.paidTo = max(a.paidTo, at) + each
	return true
}

// draw repeats a goroutine's range in that goroutine's own lane of a recording.
// A viewer would otherwise stack the ranges of all goroutines by their names.
func (t *Timeline) draw(e *event.Event) {
	recording, ok := t.capture.Sink.(sink.Recording)
	// A task can end on another goroutine, and a sum of waits overlaps other ranges. Neither would nest.
	isSum := e.Count > 1 && e.Kind != event.Call
	if !ok || e.Goroutine == 0 || !e.Kind.Spec().IsRange || e.IsTask != 0 || isSum || !t.lanes.take(e.End) {
		return
	}
	name := e.Detail
	if e.Kind != event.Region {
		text := t.message(e).Text
		name = unsafe.String(unsafe.SliceData(text), len(text))
	}
	lane := sink.Lane{Kind: sink.GoroutineLane, ID: e.Goroutine}
	recording.Draw(sink.Slice{Lane: lane, Name: name, Start: e.Start, End: e.End})
}
