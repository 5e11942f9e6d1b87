package hooks

import (
	"github.com/gonvtx/gonvtx/gcwatch"
	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/sink"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// A layout is how one kind of event is written.
type layout struct {
	message         string
	isRange         bool
	category, color uint32
	fields          []field
	hasReason       bool // as text, after the fields
}

type field struct {
	name  string
	value func(*gcwatch.Event) uint64
}

var (
	goroutine = field{"goroutine", func(e *gcwatch.Event) uint64 { return e.Goroutine }}
	tid       = field{"tid", func(e *gcwatch.Event) uint64 { return uint64(e.Thread) }}
	busy      = field{"busy_ns", func(e *gcwatch.Event) uint64 { return uint64(e.Busy) }}
	count     = field{"count", func(e *gcwatch.Event) uint64 { return e.Count }}
	bytes     = field{"bytes", func(e *gcwatch.Event) uint64 { return e.Bytes }}
	span      = field{"span_ns", func(e *gcwatch.Event) uint64 { return uint64(e.End.Sub(e.Start)) }}
	work      = []field{goroutine, tid, busy, count}
)

var layouts = [...]layout{
	gcwatch.SourceChange: {message: "source trace", category: event.CategoryProfiler, color: colorNote},
	gcwatch.Cycle: {message: "GC", isRange: true, category: event.CategoryAuto, color: colorGC, fields: []field{
		{"cycle", func(e *gcwatch.Event) uint64 { return e.Cycle }},
		{"heap_before", func(e *gcwatch.Event) uint64 { return e.HeapBefore }},
		{"live_after", func(e *gcwatch.Event) uint64 { return e.Live }},
		{"goal", func(e *gcwatch.Event) uint64 { return e.Goal }},
		{"forced", func(e *gcwatch.Event) uint64 { return bit(e.Forced) }},
	}},
	gcwatch.Pause:    {message: "STW ", isRange: true, category: event.CategoryPause, color: colorPause, fields: []field{goroutine, tid}},
	gcwatch.Assist:   {message: "GC assist", isRange: true, category: event.CategoryWork, color: colorAssist, fields: work, hasReason: true},
	gcwatch.Sweep:    {message: "GC sweep", isRange: true, category: event.CategoryWork, color: colorSweep, fields: work, hasReason: true},
	gcwatch.Runnable: {message: "runnable", isRange: true, category: event.CategorySched, color: colorRunnable, fields: work, hasReason: true},
	gcwatch.Blocked: {message: "blocked", isRange: true, category: event.CategorySched, color: colorBlocked, hasReason: true, fields: []field{
		goroutine, {"waker", func(e *gcwatch.Event) uint64 { return e.Waker }}, busy, count,
	}},
	gcwatch.OnThread: {message: "on thread", category: event.CategorySched, color: colorNote, fields: []field{
		goroutine, tid,
		{"moved", func(e *gcwatch.Event) uint64 { return bit(e.Moved) }},
		{"creator", func(e *gcwatch.Event) uint64 { return e.Waker }},
		{"age_ns", func(e *gcwatch.Event) uint64 { return uint64(e.Age) }},
	}},
	gcwatch.Alloc: {message: "alloc", category: event.CategoryMemory, color: colorAlloc, fields: []field{bytes, goroutine, tid}},
	gcwatch.Free:  {message: "free", category: event.CategoryMemory, color: colorFree, fields: []field{bytes}},
	gcwatch.Decoded: {message: "decoded", category: event.CategoryProfiler, color: colorNote, fields: []field{
		span,
		{"gc", func(e *gcwatch.Event) uint64 { return bit(e.Topics&gcwatch.GC != 0) }},
		{"sched", func(e *gcwatch.Event) uint64 { return bit(e.Topics&gcwatch.Sched != 0) }},
		{"gomaxprocs", func(e *gcwatch.Event) uint64 { return uint64(e.MaxProcs) }},
		{"marking_ns", func(e *gcwatch.Event) uint64 { return uint64(e.Age) }},
	}},
	gcwatch.Dropped: {message: "dropped", category: event.CategoryProfiler, color: colorPause, fields: []field{
		{"events", count.value}, {"cycles", func(e *gcwatch.Event) uint64 { return e.Cycle }}, span,
	}},
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func (t *timeline) handleExact(e *gcwatch.Event) {
	l := layouts[e.Kind]
	switch {
	case e.Kind == gcwatch.Cycle:
		l.category = categoryOf(e)
	case e.Kind == gcwatch.Pause && e.Profiler:
		l.message, l.category, l.color = "STW profiler"+" ("+e.Reason+")", event.CategoryProfiler, colorNote
	case e.Kind == gcwatch.Pause:
		l.message += e.Reason
	}
	m, label := t.message(l.message), e.Reason[:min(len(e.Reason), sink.MaxLabel)]
	timed := sink.Timed{
		Domain: &m.Domain.Domain, Schema: t.schema(m.Domain, schemaKey{e.Kind, len(label)}), Message: &m.Message().Message, Label: label,
		Start: sys.Nanos(e.Start), End: sys.Nanos(e.End), Category: l.category, Color: l.color,
	}
	for i, f := range l.fields {
		timed.Values[i] = f.value(e)
	}
	if !l.isRange {
		timed.Start = timed.End
	}
	capture.Backend.Submit(timed)
}

type schemaKey struct {
	kind      gcwatch.Kind
	reasonLen int
}

func (t *timeline) schema(d *capture.Domain, key schemaKey) *sink.Schema {
	s := t.schemas[key]
	if s == nil {
		var fields []sink.Field
		l := &layouts[key.kind]
		for _, f := range l.fields {
			fields = append(fields, sink.Field{Name: f.name, Type: sink.Uint64})
		}
		if l.hasReason && key.reasonLen > 0 {
			fields = append(fields, sink.Field{Name: "reason", Type: sink.String, Len: key.reasonLen})
		}
		s = d.NewSchema(l.isRange, fields...)
		t.schemas[key] = s
	}
	return s
}
