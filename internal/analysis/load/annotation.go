package load

import (
	"context"
	"io"
	"os"

	"github.com/gonvtx/gonvtx/internal/analysis/load/sqlite"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A domainClass says whose an NVTX domain is.
type domainClass uint8

const (
	programs domainClass = iota
	runtimes
	regions
)

var domainNames = [...]string{runtimes: event.Domain, regions: event.TraceDomain}

func domainNamed(name string) domainClass {
	switch name {
	case event.Domain:
		return runtimes
	case event.TraceDomain:
		return regions
	}
	return programs
}

// An annotation is a mark or a range.
type annotation struct {
	interval.Span
	pid, tid uint32
	name     model.Name
	isRange  bool
	domain   domainClass

	// These matter only outside the program's domains.
	fields            []byte // a JSON object
	category, payload uint64
}

// A meaning is what event.KindOf makes of a message.
type meaning struct {
	kind   event.Kind
	detail string
}

func (b *builder) meaningOf(a *annotation) meaning {
	if a.domain == programs {
		return meaning{}
	}
	key := uint64(a.name)<<16 | uint64(a.domain)<<8 | event.Bit(a.isRange)
	m, ok := b.meanings[key]
	if !ok {
		m.kind, m.detail = event.KindOf(domainNames[a.domain], b.names[a.name], a.isRange)
		b.meanings[key] = m
	}
	return m
}

func (b *builder) add(a *annotation) error {
	if !plausible(a.Span) {
		return nil
	}
	p, m, e := b.process(a.pid), b.meaningOf(a), &b.event
	if m.kind != event.None {
		*e = event.Event{Kind: m.kind, Detail: m.detail, Start: a.Start, End: a.End}
		e.SetCategory(a.category)
		if a.payload != 0 {
			e.SetPayload(a.payload)
		}
		b.readFields(e, a.fields)
	}
	if m.kind == event.StackDefinition {
		id, stack, err := b.frames.ParseDefinition(m.detail)
		if e.Stack, e.Frames = id, stack; err != nil {
			m.kind = event.None // a program may have a domain of the same name
		}
	}
	switch {
	case m.kind == event.None:
		b.addRange(a, 0)
	case m.kind == event.Region && b.tap == nil:
		b.addRange(a, e.Goroutine)
	case e.Packed != "":
		return event.Unpack(e, func(e *event.Event) { b.addEvent(p, e) })
	default:
		b.addEvent(p, e)
	}
	return nil
}

func (b *builder) addRange(a *annotation, goroutine uint64) {
	if a.isRange && plausible(a.Span) {
		p := b.process(a.pid)
		p.Ranges = push(p.Ranges, model.Range{Span: a.Span, Name: a.name, TID: a.tid, Goroutine: goroutine})
	}
}

// Events calls visit with each of gonvtx's own events in a recording or a
// SQLite export, as it was written; those in a carrier come unpacked. A
// StackDefinition has its Stack and Frames. Each is good until visit returns.
func Events(ctx context.Context, path string, visit func(pid uint32, e *event.Event)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	b, head := newBuilder(), make([]byte, len(sqlite.Magic))
	b.tap = visit
	if _, err = file.ReadAt(head, 0); string(head) == sqlite.Magic {
		_, err = b.readExport(ctx, file, info.Size())
	} else if err == nil || err == io.EOF {
		_, err = b.readRecording(ctx, file)
	}
	return err
}
