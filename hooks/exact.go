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
	goroutine = field{event.FieldGoroutine, func(e *gcwatch.Event) uint64 { return e.Goroutine }}
	tid       = field{event.FieldTID, func(e *gcwatch.Event) uint64 { return uint64(e.Thread) }}
	busy      = field{event.FieldBusy, func(e *gcwatch.Event) uint64 { return uint64(e.Busy) }}
	count     = field{event.FieldCount, func(e *gcwatch.Event) uint64 { return e.Count }}
	bytes     = field{event.FieldBytes, func(e *gcwatch.Event) uint64 { return e.Bytes }}
	span      = field{event.FieldSpan, func(e *gcwatch.Event) uint64 { return uint64(e.End.Sub(e.Start)) }}
	work      = []field{goroutine, tid, busy, count}
)

var layouts = [...]layout{
	gcwatch.SourceChange: {message: event.SourceTrace, category: event.CategoryProfiler, color: colorNote},
	gcwatch.Cycle: {message: event.GC, isRange: true, category: event.CategoryAuto, color: colorGC, fields: []field{
		{event.FieldCycle, func(e *gcwatch.Event) uint64 { return e.Cycle }},
		{event.FieldHeapBefore, func(e *gcwatch.Event) uint64 { return e.HeapBefore }},
		{event.FieldLiveAfter, func(e *gcwatch.Event) uint64 { return e.Live }},
		{event.FieldGoal, func(e *gcwatch.Event) uint64 { return e.Goal }},
		{event.FieldForced, func(e *gcwatch.Event) uint64 { return bit(e.Forced) }},
	}},
	gcwatch.Pause:    {message: event.STWPrefix, isRange: true, category: event.CategoryPause, color: colorPause, fields: []field{goroutine, tid}},
	gcwatch.Assist:   {message: event.Assist, isRange: true, category: event.CategoryWork, color: colorAssist, fields: work, hasReason: true},
	gcwatch.Sweep:    {message: event.Sweep, isRange: true, category: event.CategoryWork, color: colorSweep, fields: work, hasReason: true},
	gcwatch.Runnable: {message: event.Runnable, isRange: true, category: event.CategorySched, color: colorRunnable, fields: work, hasReason: true},
	gcwatch.Blocked: {message: event.Blocked, isRange: true, category: event.CategorySched, color: colorBlocked, hasReason: true, fields: []field{
		goroutine, {event.FieldWaker, func(e *gcwatch.Event) uint64 { return e.Waker }}, busy, count,
	}},
	gcwatch.OnThread: {message: event.OnThread, category: event.CategorySched, color: colorNote, fields: []field{
		goroutine, tid,
		{event.FieldMoved, func(e *gcwatch.Event) uint64 { return bit(e.Moved) }},
		{event.FieldCreator, func(e *gcwatch.Event) uint64 { return e.Waker }},
		{event.FieldAge, func(e *gcwatch.Event) uint64 { return uint64(e.Age) }},
	}},
	gcwatch.Alloc: {message: event.Alloc, category: event.CategoryMemory, color: colorAlloc, fields: []field{bytes, goroutine, tid}},
	gcwatch.Free:  {message: event.Free, category: event.CategoryMemory, color: colorFree, fields: []field{bytes}},
	gcwatch.Decoded: {message: event.Decoded, category: event.CategoryProfiler, color: colorNote, fields: []field{
		span,
		{event.FieldHasGC, func(e *gcwatch.Event) uint64 { return bit(e.Topics&gcwatch.GC != 0) }},
		{event.FieldHasSched, func(e *gcwatch.Event) uint64 { return bit(e.Topics&gcwatch.Sched != 0) }},
		{event.FieldMaxProcs, func(e *gcwatch.Event) uint64 { return uint64(e.MaxProcs) }},
		{event.FieldMarking, func(e *gcwatch.Event) uint64 { return uint64(e.Age) }},
	}},
	gcwatch.Dropped: {message: event.Dropped, category: event.CategoryProfiler, color: colorPause, fields: []field{
		{event.FieldEvents, count.value}, {event.FieldCycles, func(e *gcwatch.Event) uint64 { return e.Cycle }}, span,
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
		l.message, l.category, l.color = event.STWProfiler+" ("+e.Reason+")", event.CategoryProfiler, colorNote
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
			fields = append(fields, sink.Field{Name: event.FieldReason, Type: sink.String, Len: key.reasonLen})
		}
		s = d.NewSchema(l.isRange, fields...)
		t.schemas[key] = s
	}
	return s
}
