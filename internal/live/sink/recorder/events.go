package recorder

import (
	"maps"
	"math"
	"strconv"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/sink"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

func (r *recorder) NameCategory(d *sink.Domain, id uint32, name sink.Text) {
	r.categoriesMu.Lock()
	defer r.categoriesMu.Unlock()
	names := maps.Clone(*r.categories.Load())
	names[category{d.Index, id}] = name
	r.categories.Store(&names)
}

func (r *recorder) NameThread(tid uint32, name sink.Text) {
	s := &r.shards[tid%shardCount] // one shard for each thread keeps its names in order
	s.lockToAdd()
	s.buf = r.appendThreadName(s.buf, tid, name)
	r.unlock(s)
}

func (r *recorder) Mark(e sink.Event) {
	s, tid, now := r.lock()
	s.buf = r.appendHead(s.buf, 'i', e.Domain, e.Message.Text, tid, now)
	s.buf = r.appendLive(s.buf, &e)
	r.unlock(s)
}

// Start/end ranges overlap freely, so they are the format's async events.
func (r *recorder) Start(e sink.Event) uint64 {
	s, tid, now := r.lock()
	id := s.newID(tid)
	s.buf = appendID(r.appendHead(s.buf, 'b', e.Domain, e.Message.Text, tid, now), id)
	s.buf = r.appendLive(s.buf, &e)
	r.unlock(s)
	return id
}

func (r *recorder) End(d *sink.Domain, m *sink.Message, id uint64) {
	s, tid, now := r.lock()
	s.buf = append(appendID(r.appendHead(s.buf, 'e', d, m.Text, tid, now), id), '}')
	r.unlock(s)
}

func (r *recorder) Sample(d *sink.Domain, counter *sink.Message, value float64) {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return // JSON has no such numbers, and a viewer could not draw them
	}
	s, tid, now := r.lock()
	s.buf = append(r.appendHead(s.buf, 'C', d, counter.Text, tid, now), `,"args":{"value":`...)
	s.buf = append(strconv.AppendFloat(s.buf, value, 'f', -1, 64), "}}"...)
	r.unlock(s)
}

func (r *recorder) Submit(e sink.Timed) {
	tid := sys.ThreadID()
	s := r.lockFor(tid)
	b, id := s.buf, s.newID(tid)
	if e.Schema.Range {
		b = appendID(r.appendHead(b, 'b', e.Domain, e.Message.Text, tid, e.Start), id)
	} else {
		b = r.appendHead(b, 'i', e.Domain, e.Message.Text, tid, e.Start)
	}
	b = r.appendStyle(b, e.Domain, e.Category, e.Color)
	labels := e.Labels[:]
	for i, f := range e.Schema.Fields {
		if b = appendKey(b, f.Name); f.Type == sink.String {
			b, labels = appendString(b, labels[0]), labels[1:]
		} else {
			b = appendNumber(b, f.Type, e.Values[i])
		}
	}
	b = append(b, "}}"...)
	if e.Schema.Range {
		b = append(appendID(r.appendHead(b, 'e', e.Domain, e.Message.Text, tid, e.End), id), '}')
	}
	s.buf = b
	r.unlock(s)
}

// A pushed range is written as a start/end range too, since the thread's one stack in a viewer may be Go's.
func (r *recorder) WriteForeign(f sink.Foreign) {
	s := &r.shards[f.TID%shardCount] // and not lockFor, which would take the thread for one of Go's
	s.lockToAdd()
	if f.IsRange {
		id := s.newID(f.TID)
		s.buf = append(appendID(r.appendHead(s.buf, 'b', f.Domain, f.Name, f.TID, f.Start), id), '}')
		s.buf = append(appendID(r.appendHead(s.buf, 'e', f.Domain, f.Name, f.TID, f.End), id), '}')
	} else {
		s.buf = append(r.appendHead(s.buf, 'i', f.Domain, f.Name, f.TID, f.Start), '}')
	}
	r.unlock(s)
}

// appendLive ends an event with its attributes.
func (r *recorder) appendLive(b []byte, e *sink.Event) []byte {
	b = r.appendStyle(b, e.Domain, e.Category, e.Color)
	if e.PayloadType != sink.None {
		b = appendNumber(appendKey(b, event.PayloadField), e.PayloadType, e.Payload)
	}
	return append(b, "}}"...)
}
