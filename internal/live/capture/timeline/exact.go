package timeline

import (
	"strings"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/sink"
)

// A schemaKey tells layouts apart. Text that is empty is left out, and a tool
// needs a layout for each length.
type schemaKey struct {
	kind    event.Kind
	lengths [sink.MaxLabels]int
}

// submit writes an event with its own times and all of its fields. m may be nil.
func (t *Timeline) submit(e *event.Event, m *sink.Message) {
	spec, d := e.Kind.Spec(), t.runtime
	if spec.Domain == event.TraceDomain {
		d = t.regions
		theirs := d.Message(e.Detail)
		defer theirs.Release()
		m = t.capture.Registered(d, theirs)
	} else if m == nil {
		m = t.message(e)
	}
	timed := sink.Timed{Domain: &d.Domain, Message: m, Start: e.Start, End: e.End}
	timed.Category, timed.Color = e.Style()
	key, texts, labels, room := schemaKey{kind: e.Kind}, 0, 0, sink.MaxLabelBytes
	for i := range spec.Fields {
		f := &spec.Fields[i]
		if !f.IsText {
			timed.Values[i] = *f.Number(e)
			continue
		}
		text := *f.Text(e)
		if key.lengths[texts] = min(len(text), 1); t.capture.HasTool() {
			text = strings.ToValidUTF8(text[:min(len(text), room)], "")
			key.lengths[texts], room = len(text), room-len(text)
		}
		if texts++; text != "" {
			timed.Labels[labels], labels = text, labels+1
		}
	}
	timed.Schema = t.schema(d, key)
	t.capture.Sink.Submit(timed)
}

func (t *Timeline) schema(d *capture.Domain, key schemaKey) *sink.Schema {
	s := t.schemas[key]
	if s != nil {
		return s
	}
	var fields []sink.Field
	spec, lengths := key.kind.Spec(), key.lengths[:]
	for _, f := range spec.Fields {
		if !f.IsText {
			fields = append(fields, sink.Field{Name: f.Name, Type: sink.Uint64})
			continue
		}
		if lengths[0] > 0 {
			fields = append(fields, sink.Field{Name: f.Name, Type: sink.String, Len: lengths[0]})
		}
		lengths = lengths[1:]
	}
	s = t.capture.NewSchema(d, spec.IsRange, fields...)
	t.schemas[key] = s
	return s
}
