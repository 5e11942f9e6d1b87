package hooks

import (
	"sync"

	"github.com/gonvtx/gonvtx/gcwatch"
	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/sink"
	"github.com/gonvtx/gonvtx/nvtx"
	"github.com/gonvtx/gonvtx/threads"
)

const (
	colorGC       = 0xffa52a2a
	colorAlloc    = 0xffffc125
	colorFree     = 0xff1e90ff
	colorPause    = 0xffe02020
	colorAssist   = 0xffe07020
	colorSweep    = 0xffd8a060
	colorRunnable = 0xff9060c0
	colorBlocked  = 0xffa8b0b8
	colorNote     = 0xff607080
)

// A timeline writes gcwatch's events in the timeline's vocabulary: as live
// events from the metrics source, and as deferred ones from the trace.
type timeline struct {
	domain                 *nvtx.Domain
	live, goal, goroutines nvtx.Counter
	messages               map[string]*capture.String
	schemas                map[schemaKey]*sink.Schema
	current                gcwatch.Event // a copy for the layouts' functions, to which a local would escape

	mu          sync.Mutex // for the live cycle, which switching off also ends
	cycle       nvtx.Range
	cycleNumber uint64
	cycleForced bool
}

func newTimeline() *timeline {
	d := nvtx.NewDomain(event.Domain)
	for id, name := range map[uint32]string{
		event.CategoryAuto: "GC auto", event.CategoryForced: "GC forced", event.CategoryPause: "pauses",
		event.CategoryWork: "GC work", event.CategorySched: "scheduler", event.CategoryMemory: "memory",
		event.CategoryProfiler: "profiler",
	} {
		d.NameCategory(id, name)
	}
	return &timeline{
		domain: d, live: d.NewCounter(event.CounterLive), goal: d.NewCounter(event.CounterGoal), goroutines: d.NewCounter(event.CounterGoroutines),
		messages: map[string]*capture.String{}, schemas: map[schemaKey]*sink.Schema{},
	}
}

func (t *timeline) handle(e gcwatch.Event) {
	if e.Kind == gcwatch.SourceChange {
		threads.Name(threads.Gettid(), event.Thread)
	}
	switch {
	case e.Kind == gcwatch.Heap:
		t.live.Set(float64(e.Live))
		t.goal.Set(float64(e.Goal))
		t.goroutines.Set(float64(e.Goroutines))
	case e.Source == gcwatch.Metrics:
		t.handleLive(&e)
	default:
		t.current = e
		t.handleExact(&t.current)
	}
}

// message registers s for good, so that it never competes for the cache.
func (t *timeline) message(s string) *capture.String {
	m := t.messages[s]
	if m == nil {
		m = capture.NewDomain(event.Domain).Register(s)
		t.messages[s] = m
	}
	return m
}

func categoryOf(cycle *gcwatch.Event) uint32 {
	if cycle.Forced {
		return event.CategoryForced
	}
	return event.CategoryAuto
}

func (t *timeline) handleLive(e *gcwatch.Event) {
	switch e.Kind {
	case gcwatch.SourceChange:
		if e.Reason != "" {
			warnOfFallback(e.Reason)
		}
		t.domain.Mark("source metrics", nvtx.Color(colorNote), nvtx.Category(event.CategoryProfiler))
	case gcwatch.Alloc:
		t.domain.Mark("alloc", nvtx.Color(colorAlloc), nvtx.Category(event.CategoryMemory), nvtx.Payload(e.Bytes))
	case gcwatch.Free:
		t.domain.Mark("free", nvtx.Color(colorFree), nvtx.Category(event.CategoryMemory), nvtx.Payload(e.Bytes))
	case gcwatch.CycleStart, gcwatch.Cycle:
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.cycleNumber != e.Cycle {
			t.cycle = t.domain.Start("GC", nvtx.Color(colorGC), nvtx.Category(categoryOf(e)), nvtx.Payload(e.Cycle))
			t.cycleNumber, t.cycleForced = e.Cycle, e.Forced
		}
		if e.Kind == gcwatch.CycleStart {
			return
		}
		t.cycle.End()
		if e.Forced != t.cycleForced { // the range had to be given its category at the start
			correction := "GC was automatic"
			if e.Forced {
				correction = "GC was forced"
			}
			t.domain.Mark(correction, nvtx.Color(colorGC), nvtx.Category(categoryOf(e)), nvtx.Payload(e.Cycle))
		}
	}
}

// endLiveCycle may be called on a nil timeline.
func (t *timeline) endLiveCycle() {
	if t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.cycle.End()
	}
}
