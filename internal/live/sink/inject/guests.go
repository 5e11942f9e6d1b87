//go:build cgo && linux && (amd64 || arm64)

package inject

/*
#include <stdlib.h>
#include "shim.h"
*/
import "C"

import (
	"sync"
	"time"
	"unsafe"

	"github.com/gonvtx/gonvtx/internal/live/sink"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// isOffered is set before main runs, if at all.
var isOffered bool

// Offer makes gonvtx the NVTX tool of the C libraries that have not used NVTX yet.
// It changes C's environment, so it must be called before the program starts threads.
func Offer() {
	name := C.CString(OwnLibrary)
	defer C.free(unsafe.Pointer(name))
	isOffered = C.gonvtx_offer(name) != 0
}

const (
	// readPeriod is how often the notes are read.
	readPeriod = 50 * time.Millisecond
	// maxOpen bounds the memory of ranges that a library never ends.
	maxOpen = 1 << 14
)

// Guests passes the marks and ranges of C libraries on to a recording.
type Guests struct {
	to         sink.Recording
	stop, done chan struct{}

	mu      sync.Mutex
	domains map[*C.char]*sink.Domain
	// open has the latest range under each key. The ranges that a thread has pushed are a list from there.
	open      map[rangeKey]*openRange
	openCount int
	spare     *openRange // a list of those that have ended
	name      sink.Text  // of the latest mark
}

// A rangeKey has the id of a range that was started, or the thread and domain of those that were pushed.
type rangeKey struct {
	id     uint64
	tid    uint32
	domain *C.char
}

type openRange struct {
	sink.Foreign
	outer *openRange
}

// Listen records what C libraries annotate from now on. It returns nil if they cannot have found gonvtx, or if there
// is no room for their notes.
func Listen(to sink.Recording) *Guests {
	if !isOffered || sys.IsCramped() || C.gonvtx_listen() == 0 {
		return nil
	}
	g := &Guests{
		to: to, stop: make(chan struct{}), done: make(chan struct{}),
		domains: map[*C.char]*sink.Domain{nil: {}}, open: map[rangeKey]*openRange{},
	}
	sys.Go(g.run)
	return g
}

func (g *Guests) run() {
	defer close(g.done)
	tick := time.NewTicker(readPeriod)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			g.Flush()
		case <-g.stop:
			return
		}
	}
}

// Flush writes the marks so far, and the ranges that have ended.
func (g *Guests) Flush() {
	g.mu.Lock()
	defer g.mu.Unlock()
	notes := C.gonvtx_take_notes()
	for rest := unsafe.Slice((*byte)(unsafe.Pointer(notes.start)), notes.size); len(rest) > 0; {
		note := (*C.gonvtx_note)(unsafe.Pointer(&rest[0]))
		name := rest[C.sizeof_gonvtx_note:][:note.name_length]
		rest = rest[note.size:]
		g.take(note, unsafe.String(unsafe.SliceData(name), len(name)))
	}
	if notes.is_cut != 0 || g.openCount > maxOpen {
		// Later ends could be taken for those of the wrong ranges.
		clear(g.open)
		g.openCount = 0
		sys.Warn("C libraries make more NVTX ranges than gonvtx can record, so some are missing")
	}
}

func (g *Guests) take(note *C.gonvtx_note, name string) {
	key := rangeKey{tid: uint32(note.tid), domain: note.domain}
	if note.kind == C.GONVTX_NOTE_START || note.kind == C.GONVTX_NOTE_END {
		key = rangeKey{id: uint64(note.id)}
	}
	begun := sink.Foreign{Domain: g.domainOf(note.domain), TID: uint32(note.tid), Start: int64(note.at)}
	switch note.kind {
	case C.GONVTX_NOTE_MARK:
		g.name = sink.AppendText(g.name, name)
		begun.Name = g.name
		g.to.WriteForeign(begun)
	case C.GONVTX_NOTE_START, C.GONVTX_NOTE_PUSH:
		r := g.spare
		if r == nil {
			r = new(openRange)
		}
		g.spare = r.outer
		begun.Name, begun.IsRange = sink.AppendText(r.Name, name), true
		r.Foreign, r.outer = begun, g.open[key]
		g.open[key] = r
		g.openCount++
	default:
		g.end(key, int64(note.at))
	}
}

// end passes over a range that began before the capture.
func (g *Guests) end(key rangeKey, at int64) {
	r := g.open[key]
	if r == nil {
		return
	}
	if r.outer == nil {
		delete(g.open, key)
	} else {
		g.open[key] = r.outer
	}
	g.openCount--
	r.End = at
	g.to.WriteForeign(r.Foreign)
	r.outer, g.spare = g.spare, r
}

func (g *Guests) domainOf(name *C.char) *sink.Domain {
	d := g.domains[name]
	if d == nil {
		d = &sink.Domain{Index: 1, Name: sink.NewText(C.GoString(name))}
		g.domains[name] = d
	}
	return d
}

// Stop writes all that is left, and ends the ranges that are still open.
func (g *Guests) Stop() error {
	C.gonvtx_stop_listening()
	close(g.stop)
	<-g.done
	g.Flush()
	g.mu.Lock()
	defer g.mu.Unlock()
	now := sys.Now()
	for key := range g.open {
		for g.open[key] != nil {
			g.end(key, now)
		}
	}
	return nil
}
