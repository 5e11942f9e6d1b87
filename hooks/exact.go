package hooks

import (
	"github.com/gonvtx/gonvtx/gcwatch"
	"github.com/gonvtx/gonvtx/internal/backend"
	"github.com/gonvtx/gonvtx/internal/clock"
	"github.com/gonvtx/gonvtx/internal/core"
	"github.com/gonvtx/gonvtx/internal/vocab"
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
	goroutine = field{vocab.FieldGoroutine, func(e *gcwatch.Event) uint64 { return e.Goroutine }}
	tid       = field{vocab.FieldTID, func(e *gcwatch.Event) uint64 { return uint64(e.Thread) }}
	busy      = field{vocab.FieldBusy, func(e *gcwatch.Event) uint64 { return uint64(e.Busy) }}
	count     = field{vocab.FieldCount, func(e *gcwatch.Event) uint64 { return e.Count }}
	bytes     = field{vocab.FieldBytes, func(e *gcwatch.Event) uint64 { return e.Bytes }}
	span      = field{vocab.FieldSpan, func(e *gcwatch.Event) uint64 { return uint64(e.End.Sub(e.Start)) }}
	work      = []field{goroutine, tid, busy, count}
)

var layouts = [...]layout{
	gcwatch.SourceChange: {message: vocab.SourceTrace, category: vocab.CategoryProfiler, color: colorNote},
	gcwatch.Cycle: {message: vocab.GC, isRange: true, category: vocab.CategoryAuto, color: colorGC, fields: []field{
		{vocab.FieldCycle, func(e *gcwatch.Event) uint64 { return e.Cycle }},
		{vocab.FieldHeapBefore, func(e *gcwatch.Event) uint64 { return e.HeapBefore }},
		{vocab.FieldLiveAfter, func(e *gcwatch.Event) uint64 { return e.Live }},
		{vocab.FieldGoal, func(e *gcwatch.Event) uint64 { return e.Goal }},
		{vocab.FieldForced, func(e *gcwatch.Event) uint64 { return bit(e.Forced) }},
	}},
	gcwatch.Pause:    {message: vocab.STWPrefix, isRange: true, category: vocab.CategoryPause, color: colorPause, fields: []field{goroutine, tid}},
	gcwatch.Assist:   {message: vocab.Assist, isRange: true, category: vocab.CategoryWork, color: colorAssist, fields: work, hasReason: true},
	gcwatch.Sweep:    {message: vocab.Sweep, isRange: true, category: vocab.CategoryWork, color: colorSweep, fields: work, hasReason: true},
	gcwatch.Runnable: {message: vocab.Runnable, isRange: true, category: vocab.CategorySched, color: colorRunnable, fields: work, hasReason: true},
	gcwatch.Blocked: {message: vocab.Blocked, isRange: true, category: vocab.CategorySched, color: colorBlocked, hasReason: true, fields: []field{
		goroutine, {vocab.FieldWaker, func(e *gcwatch.Event) uint64 { return e.Waker }}, busy, count,
	}},
	gcwatch.OnThread: {message: vocab.OnThread, category: vocab.CategorySched, color: colorNote, fields: []field{
		goroutine, tid,
		{vocab.FieldMoved, func(e *gcwatch.Event) uint64 { return bit(e.Moved) }},
		{vocab.FieldCreator, func(e *gcwatch.Event) uint64 { return e.Waker }},
		{vocab.FieldAge, func(e *gcwatch.Event) uint64 { return uint64(e.Age) }},
	}},
	gcwatch.Alloc: {message: vocab.Alloc, category: vocab.CategoryMemory, color: colorAlloc, fields: []field{bytes, goroutine, tid}},
	gcwatch.Free:  {message: vocab.Free, category: vocab.CategoryMemory, color: colorFree, fields: []field{bytes}},
	gcwatch.Decoded: {message: vocab.Decoded, category: vocab.CategoryProfiler, color: colorNote, fields: []field{
		span,
		{vocab.FieldHasGC, func(e *gcwatch.Event) uint64 { return bit(e.Topics&gcwatch.GC != 0) }},
		{vocab.FieldHasSched, func(e *gcwatch.Event) uint64 { return bit(e.Topics&gcwatch.Sched != 0) }},
		{vocab.FieldMaxProcs, func(e *gcwatch.Event) uint64 { return uint64(e.MaxProcs) }},
		{vocab.FieldMarking, func(e *gcwatch.Event) uint64 { return uint64(e.Age) }},
	}},
	gcwatch.Dropped: {message: vocab.Dropped, category: vocab.CategoryProfiler, color: colorPause, fields: []field{
		{vocab.FieldEvents, count.value}, {vocab.FieldCycles, func(e *gcwatch.Event) uint64 { return e.Cycle }}, span,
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
		l.message, l.category, l.color = vocab.STWProfiler+" ("+e.Reason+")", vocab.CategoryProfiler, colorNote
	case e.Kind == gcwatch.Pause:
		l.message += e.Reason
	}
	m, label := t.message(l.message), e.Reason[:min(len(e.Reason), backend.MaxLabel)]
	timed := backend.Timed{
		Domain: &m.Domain.Domain, Schema: t.schema(m.Domain, schemaKey{e.Kind, len(label)}), Message: &m.Message().Message, Label: label,
		Start: clock.Nanos(e.Start), End: clock.Nanos(e.End), Category: l.category, Color: l.color,
	}
	for i, f := range l.fields {
		timed.Values[i] = f.value(e)
	}
	if !l.isRange {
		timed.Start = timed.End
	}
	core.Backend.Submit(timed)
}

type schemaKey struct {
	kind      gcwatch.Kind
	reasonLen int
}

func (t *timeline) schema(d *core.Domain, key schemaKey) *backend.Schema {
	s := t.schemas[key]
	if s == nil {
		var fields []backend.Field
		l := &layouts[key.kind]
		for _, f := range l.fields {
			fields = append(fields, backend.Field{Name: f.name, Type: backend.Uint64})
		}
		if l.hasReason && key.reasonLen > 0 {
			fields = append(fields, backend.Field{Name: vocab.FieldReason, Type: backend.String, Len: key.reasonLen})
		}
		s = d.NewSchema(l.isRange, fields...)
		t.schemas[key] = s
	}
	return s
}
