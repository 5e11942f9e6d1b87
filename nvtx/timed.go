package nvtx

import (
	"time"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/sink"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// MarkAt records an instant at the past time t, which should come from
// time.Now. It reports whether the mark was recorded: that needs nsys 2025.2
// or later, or the recorder. A payload appears as a field named "payload".
//
// Some versions of nsys cannot take a mark that is older than the last one of
// its thread and domain, so under a tool such a mark becomes an empty range.
func (d *Domain) MarkAt(t time.Time, msg string, attrs ...Attr) bool {
	return capture.Active.Load() && d.submit(false, t, t, msg, attrs)
}

// RangeAt records a range in the past, as [Domain.MarkAt] records an instant.
// A range that ends before it starts is not recorded.
func (d *Domain) RangeAt(start, end time.Time, msg string, attrs ...Attr) bool {
	return capture.Active.Load() && d.submit(true, start, end, msg, attrs)
}

func (d *Domain) submit(isRange bool, start, end time.Time, msg string, attrs []Attr) bool {
	c := capture.Current()
	switch {
	case !c.Sink.Deferred():
		sys.Warn("MarkAt and RangeAt record nothing: this tool takes no deferred events (nsys does from 2025.2)")
		return false
	case start.IsZero() || end.Before(start) || end.After(time.Now()):
		sys.Warn("MarkAt or RangeAt was given the zero time, a time in the future, or an end before the start; such events are not recorded")
		return false
	}
	var e sink.Event
	m := d.fill(&e, msg, attrs)
	defer m.Release()
	d = d.orDefault()
	c.Sink.Submit(sink.Timed{
		Domain: e.Domain, Schema: d.schema(c, isRange, e.PayloadType), Message: c.Registered(d.core, m),
		Start: sys.Nanos(start), End: sys.Nanos(end),
		Category: e.Category, Color: e.Color, Values: [sink.MaxFields]uint64{e.Payload},
	})
	return true
}

func (d *Domain) schema(c *capture.Capture, isRange bool, payload sink.Type) *sink.Schema {
	slot := &d.schemas[event.Bit(c.HasTool())][event.Bit(isRange)][payload]
	s := slot.Load()
	if s == nil { // two goroutines may both register one, which is harmless
		var fields []sink.Field
		if payload != sink.None {
			fields = append(fields, sink.Field{Name: event.PayloadField, Type: payload})
		}
		s = c.NewSchema(d.core, isRange, fields...)
		slot.Store(s)
	}
	return s
}
