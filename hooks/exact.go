package hooks

import (
	"github.com/gonvtx/gonvtx/gcwatch"
	"github.com/gonvtx/gonvtx/internal/backend"
	"github.com/gonvtx/gonvtx/internal/clock"
	"github.com/gonvtx/gonvtx/internal/core"
	"github.com/gonvtx/gonvtx/internal/vocab"
)

// A layout is how one kind of event is written. Its values follow its fields,
// but for the reason, which is text and comes last.
type layout struct {
	message         string
	isRange         bool
	category, color uint32
	fields          []string
}

var (
	workFields = []string{vocab.FieldGoroutine, vocab.FieldTID, vocab.FieldBusy, vocab.FieldCount, vocab.FieldReason}
	layouts    = [...]layout{
		gcwatch.SourceChange: {vocab.SourceTrace, false, vocab.CategoryProfiler, colorNote, nil},
		gcwatch.Cycle:        {vocab.GC, true, vocab.CategoryAuto, colorGC, []string{vocab.FieldCycle, vocab.FieldHeapBefore, vocab.FieldLiveAfter, vocab.FieldGoal, vocab.FieldForced}},
		gcwatch.Pause:        {vocab.STWPrefix, true, vocab.CategoryPause, colorPause, []string{vocab.FieldGoroutine, vocab.FieldTID}},
		gcwatch.Assist:       {vocab.Assist, true, vocab.CategoryWork, colorAssist, workFields},
		gcwatch.Sweep:        {vocab.Sweep, true, vocab.CategoryWork, colorSweep, workFields},
		gcwatch.Runnable:     {vocab.Runnable, true, vocab.CategorySched, colorRunnable, workFields},
		gcwatch.Blocked:      {vocab.Blocked, true, vocab.CategorySched, colorBlocked, []string{vocab.FieldGoroutine, vocab.FieldWaker, vocab.FieldBusy, vocab.FieldCount, vocab.FieldReason}},
		gcwatch.OnThread:     {vocab.OnThread, false, vocab.CategorySched, colorNote, []string{vocab.FieldGoroutine, vocab.FieldTID, vocab.FieldMoved, vocab.FieldCreator, vocab.FieldAge}},
		gcwatch.Alloc:        {vocab.Alloc, false, vocab.CategoryMemory, colorAlloc, []string{vocab.FieldBytes, vocab.FieldGoroutine, vocab.FieldTID}},
		gcwatch.Free:         {vocab.Free, false, vocab.CategoryMemory, colorFree, []string{vocab.FieldBytes}},
		gcwatch.Decoded:      {vocab.Decoded, false, vocab.CategoryProfiler, colorNote, []string{vocab.FieldSpan, vocab.FieldHasGC, vocab.FieldHasSched, vocab.FieldMaxProcs, vocab.FieldMarking}},
		gcwatch.Dropped:      {vocab.Dropped, false, vocab.CategoryProfiler, colorPause, []string{vocab.FieldEvents, vocab.FieldCycles, vocab.FieldSpan}},
	}
)

func valuesOf(e *gcwatch.Event) [backend.MaxFields]uint64 {
	type values = [backend.MaxFields]uint64
	tid, span := uint64(e.Thread), uint64(e.End.Sub(e.Start))
	switch e.Kind {
	case gcwatch.Cycle:
		return values{e.Cycle, e.HeapBefore, e.Live, e.Goal, bit(e.Forced)}
	case gcwatch.Pause, gcwatch.Assist, gcwatch.Sweep, gcwatch.Runnable:
		return values{e.Goroutine, tid, uint64(e.Busy), e.Count}
	case gcwatch.Blocked:
		return values{e.Goroutine, e.Waker, uint64(e.Busy), e.Count}
	case gcwatch.OnThread:
		return values{e.Goroutine, tid, bit(e.Moved), e.Waker, uint64(e.Age)}
	case gcwatch.Alloc, gcwatch.Free:
		return values{e.Bytes, e.Goroutine, tid}
	case gcwatch.Decoded:
		return values{span, bit(e.Topics&gcwatch.GC != 0), bit(e.Topics&gcwatch.Sched != 0), uint64(e.MaxProcs), uint64(e.Age)}
	case gcwatch.Dropped:
		return values{e.Count, e.Cycle, span}
	}
	return values{}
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
		Start: clock.Nanos(e.Start), End: clock.Nanos(e.End), Category: l.category, Color: l.color, Values: valuesOf(e),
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
		for _, name := range layouts[key.kind].fields {
			if name != vocab.FieldReason {
				fields = append(fields, backend.Field{Name: name, Type: backend.Uint64})
			} else if key.reasonLen > 0 {
				fields = append(fields, backend.Field{Name: name, Type: backend.String, Len: key.reasonLen})
			}
		}
		s = d.NewSchema(layouts[key.kind].isRange, fields...)
		t.schemas[key] = s
	}
	return s
}
