package load

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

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
	gpus    // the carriers of a recording's GPU records
	natives // the marks that hold samples of C code
)

var domainNames = [...]string{runtimes: event.Domain, regions: event.TraceDomain, gpus: event.GPUDomain}

func domainNamed(name string) domainClass {
	switch name {
	case event.Domain:
		return runtimes
	case event.TraceDomain:
		return regions
	case event.GPUDomain:
		return gpus
	case event.NativeDomain:
		return natives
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
	message           string // the text of name
	fields            []byte // a JSON object or, in the domain natives, the message
	category, payload uint64
}

// An interpreter puts annotations into the model: the program's own as ranges, and gonvtx's as what they mean.
type interpreter struct {
	*lookup
	frames  event.Frames
	kinds   memo[event.Kind] // of the runtime's messages, by name and whether it is a range
	defined map[definition]bool
	layouts [event.KindCount]layout
	texts   map[string]string // the one copy of each short text in a field
	event   event.Event       // the one being read
	gpu     gpuReader
	native  event.NativeBatch // the one being read
}

type definition struct {
	pid  uint32
	text model.Name
}

func (b *builder) newInterpreter() *interpreter {
	return &interpreter{
		lookup: b.newLookup(), frames: event.Frames{}, texts: map[string]string{},
		defined: map[definition]bool{},
	}
}

// kindOf is event.KindOf, which is too slow to call for every event.
func (in *interpreter) kindOf(a *annotation) (kind event.Kind, detail string) {
	switch {
	case a.domain == programs, a.domain == gpus:
		return event.None, ""
	case a.domain == regions && a.isRange:
		return event.Region, a.message
	case a.domain == regions:
		return event.Log, a.message
	}
	key := uint64(a.name)<<1 | event.Bit(a.isRange)
	known, ok := in.kinds.at(key)
	if !ok {
		*known, _ = event.KindOf(domainNames[a.domain], a.message, a.isRange)
	}
	kind = *known
	return kind, a.message[len(kind.Spec().Message):]
}

func (in *interpreter) add(a *annotation) error {
	if !plausible(a.Span) {
		return nil
	}
	p, e := in.process(a.pid), &in.event
	if a.domain == gpus && a.message == event.GPUCarrier {
		return in.addCarrier(p, a)
	}
	if a.domain == natives {
		return in.addNative(p, a)
	}
	kind, detail := in.kindOf(a)
	if kind == event.StackDefinition && in.tap == nil {
		// Under nsys, a stack that is in use is defined again each second.
		if in.defined[definition{a.pid, a.name}] {
			return nil
		}
		in.defined[definition{a.pid, a.name}] = !a.isRange
	}
	if kind != event.None {
		*e = event.Event{}
		e.Kind, e.Detail, e.Start, e.End = kind, detail, a.Start, a.End
		e.SetCategory(a.category)
		if a.payload != 0 {
			e.SetPayload(a.payload)
		}
		in.readFields(e, a.fields)
	}
	if kind == event.StackDefinition {
		var err error
		e.Stack, e.Frames, err = in.frames.ParseDefinition(detail)
		if err != nil {
			kind = event.None // a program may have a domain of the same name
		}
	}
	switch {
	case kind == event.None:
		if a.isRange {
			in.addRange(p, model.Range{Span: a.Span, Name: a.name, TID: a.tid})
		}
	case kind == event.Region && in.tap == nil:
		in.addRange(p, model.Range{Span: a.Span, Name: a.name, TID: a.tid, Goroutine: e.Goroutine})
	case e.Packed != "":
		if err := event.Unpack(e, func(e *event.Event) { in.addEvent(p, e) }); err != nil {
			return fmt.Errorf("the event at %v: %w", time.Duration(a.Start), err)
		}
	default:
		in.addEvent(p, e)
	}
	return nil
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
	b, head := newBuilder(ctx), make([]byte, len(sqlite.Magic))
	b.report.Store = nil // only ranges are kept, and no file is needed for them
	b.tap = visit
	defer b.refuse(nil)
	_, err = file.ReadAt(head, 0)
	switch {
	case string(head) == sqlite.Magic:
		return b.readExport(file, info.Size())
	case err == nil || err == io.EOF:
		return b.readRecording(file)
	}
	return err
}
