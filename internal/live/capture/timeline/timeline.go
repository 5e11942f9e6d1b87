// Package timeline joins a source to a capture's sink: it writes the runtime's
// events as the table in package event describes them. It is apart from package
// capture so that a program which only annotates links none of it.
//
// A [Timeline] takes each event on the watcher's goroutine. It writes an event from the trace with its own times
// and fields (exact.go), and one from the metrics source as it comes. stacks.go defines the stacks that events name.
// For the recorder only, crowd.go packs events that come too fast, and lanes.go draws ranges for trace viewers.
//
// [StartGPU], [SampleC] and [ListenToC] do the same job for the GPU's work, for samples of C code and for the
// ranges of C libraries. Each has a goroutine of its own, and none goes through a Timeline.
package timeline

import (
	"sync"
	"sync/atomic"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/sink"
)

// A Timeline takes the events of one watcher at a time.
type Timeline struct {
	capture                *capture.Capture
	runtime, regions       *capture.Domain
	live, goal, goroutines *capture.Counter

	messages map[messageKey]*sink.Message
	schemas  map[schemaKey]*sink.Schema
	stacks   stackTable
	crowd    crowd
	lanes    allowance
	flushing atomic.Int32 // a tool's capture may be about to end

	mu       sync.Mutex // for the open cycle, which switching off also ends
	cycle    *capture.Slot
	ticket   uint64
	number   uint64
	isForced uint64
}

type messageKey struct {
	kind   event.Kind
	detail string
}

// New returns a timeline that writes to c's sink.
func New(c *capture.Capture) *Timeline {
	d := capture.NewDomain(event.Domain)
	for id, name := range event.CategoryNames[1:] {
		d.NameCategory(uint32(id+1), name)
	}
	return &Timeline{
		capture: c, runtime: d,
		// Regions are written late, and nsys 2025.3 warns of one that is older than its domain.
		regions: capture.NewDomain(event.TraceDomain),
		live:    d.NewCounter(event.CounterLive), goal: d.NewCounter(event.CounterGoal), goroutines: d.NewCounter(event.CounterGoroutines),
		messages: map[messageKey]*sink.Message{}, schemas: map[schemaKey]*sink.Schema{}, stacks: newStackTable(c.HasTool()),
	}
}

// Write puts one event on the timeline. It may change the event.
func (t *Timeline) Write(e *event.Event) {
	switch {
	case e.Kind == event.Heap:
		t.live.Sample(float64(e.Live))
		t.goal.Sample(float64(e.Goal))
		t.goroutines.Sample(float64(e.Goroutines))
	case !e.Exact:
		t.writeNow(e)
	case !t.capture.Sink.Deferred():
	case e.Kind == event.StackDefinition:
		t.stacks.add(t, e)
	default:
		t.stacks.use(e)
		// One of these ends each delivery.
		if e.Kind == event.Decoded || e.Kind == event.Overhead {
			t.unload()
			t.define(e.End, t.flushing.Load() > 0)
		}
		if !t.pack(e) {
			t.submit(e, nil)
			t.draw(e)
		}
	}
}

// Flush calls deliver, which makes the watcher deliver, and holds nothing of that back.
func (t *Timeline) Flush(deliver func() bool) bool {
	t.flushing.Add(1)
	defer t.flushing.Add(-1)
	return deliver()
}

// message registers one of the runtime's for good, so that it never competes for the cache.
func (t *Timeline) message(e *event.Event) *sink.Message {
	key := messageKey{e.Kind, e.Detail}
	m := t.messages[key]
	if m == nil {
		m = &t.runtime.Register(e.Message()).Message().Message
		t.messages[key] = m
	}
	return m
}

// writeNow is for the metrics source, whose events have no times of their own.
func (t *Timeline) writeNow(e *event.Event) {
	if e.Kind != event.Cycle && e.Kind != event.CycleStart {
		t.capture.Sink.Mark(t.plain(e))
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	ended := e.Kind == event.Cycle
	if e.Kind = event.Cycle; t.number != e.Cycle {
		t.cycle, t.ticket = capture.StartRange(t.plain(e), t.runtime.Register(e.Message()).Message())
		t.number, t.isForced = e.Cycle, e.Forced
	}
	if !ended {
		return
	}
	if t.endCycle(); e.Forced != t.isForced { // the range had to be given its category at the start
		if e.Kind, e.Detail = event.Correction, event.WasAutomatic; e.Forced != 0 {
			e.Detail = event.WasForced
		}
		t.capture.Sink.Mark(t.plain(e))
	}
}

func (t *Timeline) plain(e *event.Event) sink.Event {
	out := sink.Event{Domain: &t.runtime.Domain, Message: t.message(e)}
	out.Category, out.Color = e.Style()
	if value, ok := e.Payload(); ok {
		out.Payload, out.PayloadType = value, sink.Uint64
	}
	return out
}

// EndCycle ends the range of a cycle whose end will not be reported.
func (t *Timeline) EndCycle() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.endCycle()
}

func (t *Timeline) endCycle() {
	if t.cycle != nil {
		t.cycle.End(t.ticket)
	}
}
