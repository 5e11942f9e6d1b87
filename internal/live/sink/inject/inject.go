//go:build cgo && linux && (amd64 || arm64)

package inject

/*
#cgo LDFLAGS: -ldl -lpthread
#cgo noescape gonvtx_sightings
#cgo nocallback gonvtx_sightings
#include <stdlib.h>
#include "shim.h"
*/
import "C"

import (
	"cmp"
	"errors"
	"unsafe"

	"github.com/gonvtx/gonvtx/internal/live/sink"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

type tool struct {
	deferred bool
	clock    toolClock
}

// Attach loads the tool at path. It must not be called again once it has succeeded.
func Attach(path string) (sink.Tool, error) {
	cpath := C.CString(path)
	defer C.free(unsafe.Pointer(cpath))
	var why [1024]C.char
	if C.gonvtx_attach(cpath, &why[0], C.size_t(len(why))) == 0 {
		return nil, errors.New(C.GoString(&why[0]))
	}
	t := &tool{deferred: C.gonvtx_has_deferred() != 0}
	if t.deferred {
		C.gonvtx_probe_clock()
		t.clock.start(func() instant {
			now := C.gonvtx_read_clocks()
			return instant{int64(now.ns), int64(now.ticks)}
		})
	}
	return t, nil
}

// SaveNsys makes nsys write out its buffers, for good, and reports whether
// nsys is in this process. An attached tool must have been detached.
func SaveNsys() (found bool, err error) {
	if C.gonvtx_close_gate() == 0 {
		return true, errors.New("a call into the profiler has not returned")
	}
	return C.gonvtx_save_nsys() != 0, nil
}

// Exit leaves through C's exit, which runs every exit handler.
func Exit(code int) { C.exit(C.int(code)) }

func cstring(t sink.Text) *C.char { return (*C.char)(unsafe.Pointer(unsafe.SliceData(t))) }

func (*tool) Initialize() { C.gonvtx_initialize() }

func (*tool) NewDomain(name sink.Text) uint64 {
	return uint64(C.gonvtx_new_domain(cstring(name)))
}

func (*tool) NewString(d *sink.Domain, s sink.Text) uint64 {
	return uint64(C.gonvtx_new_string(C.uint64_t(d.Handle), cstring(s)))
}

func (*tool) NameCategory(d *sink.Domain, id uint32, name sink.Text) {
	C.gonvtx_name_category(C.uint32_t(d.Index), C.uint64_t(d.Handle), C.uint32_t(id), cstring(name))
}

func (*tool) NameThread(tid uint32, name sink.Text) {
	C.gonvtx_name_thread(C.uint32_t(tid), cstring(name))
}

func (*tool) Sightings(out []sink.Sighting) []sink.Sighting {
	var batch [64]C.gonvtx_sighting
	for {
		n := int(C.gonvtx_sightings(&batch[0], C.int(len(batch))))
		for i := range n {
			out = append(out, sink.Sighting{TID: uint32(batch[i].tid), Name: *(*sys.ThreadName)(unsafe.Pointer(&batch[i].name))})
		}
		if n < len(batch) {
			return out
		}
	}
}

func (*tool) Mark(e sink.Event) {
	C.gonvtx_mark(C.uint32_t(e.Domain.Index), C.uint64_t(e.Domain.Handle), C.uint64_t(e.Message.Handle), cstring(e.Message.Text),
		C.uint32_t(e.Category), C.uint32_t(e.Color), C.uint32_t(e.PayloadType), C.uint64_t(e.Payload))
}

func (*tool) Start(e sink.Event) uint64 {
	return uint64(C.gonvtx_start(C.uint32_t(e.Domain.Index), C.uint64_t(e.Domain.Handle), C.uint64_t(e.Message.Handle), cstring(e.Message.Text),
		C.uint32_t(e.Category), C.uint32_t(e.Color), C.uint32_t(e.PayloadType), C.uint64_t(e.Payload)))
}

func (*tool) End(d *sink.Domain, _ *sink.Message, id uint64) {
	C.gonvtx_end(C.uint32_t(d.Index), C.uint64_t(d.Handle), C.uint64_t(id))
}

func (*tool) Push(e sink.Event) int {
	return int(C.gonvtx_push(C.uint32_t(e.Domain.Index), C.uint64_t(e.Domain.Handle), C.uint64_t(e.Message.Handle), cstring(e.Message.Text),
		C.uint32_t(e.Category), C.uint32_t(e.Color), C.uint32_t(e.PayloadType), C.uint64_t(e.Payload)))
}

func (*tool) Pop(d *sink.Domain) int { return int(C.gonvtx_pop(C.uint32_t(d.Index))) }

func (*tool) NewCounter(d *sink.Domain, name sink.Text) uint64 {
	return uint64(C.gonvtx_new_counter(C.uint64_t(d.Handle), cstring(name)))
}

func (*tool) Sample(d *sink.Domain, counter *sink.Message, value float64) {
	C.gonvtx_sample(C.uint64_t(d.Handle), C.uint64_t(counter.Handle), C.double(value))
}

func (t *tool) Deferred() bool { return t.deferred }

var fieldTypes = [...]C.uint64_t{
	sink.Uint64:  C.ABI_TYPE_UINT64,
	sink.Int64:   C.ABI_TYPE_INT64,
	sink.Float64: C.ABI_TYPE_DOUBLE,
	sink.Uint32:  C.ABI_TYPE_UINT32,
	sink.Int32:   C.ABI_TYPE_INT32,
	sink.Float32: C.ABI_TYPE_FLOAT,
	sink.String:  C.ABI_TYPE_CHARS,
}

func (*tool) NewSchema(d *sink.Domain, s *sink.Schema) uint64 {
	fields := C.gonvtx_fields{count: C.int(len(s.Fields))}
	for i, f := range s.Fields {
		fields.types[i], fields.names[i] = fieldTypes[f.Type], C.CString(f.Name)
		fields.lengths[i] = C.size_t(cmp.Or(f.Len, 8))
	}
	var isRange C.int
	if s.Range {
		isRange = 1
	}
	return uint64(C.gonvtx_new_schema(C.uint64_t(d.Handle), isRange, fields))
}

func (t *tool) Submit(e sink.Timed) {
	end := t.clock.ticks(e.End)
	r := C.gonvtx_record{
		start:    C.int64_t(min(t.clock.ticks(e.Start), end)),
		end:      C.int64_t(end),
		message:  C.uint64_t(e.Message.Handle),
		category: C.uint32_t(e.Category),
		color:    C.uint32_t(e.Color),
	}
	rest, labels := unsafe.Slice((*byte)(unsafe.Pointer(&r.values)), unsafe.Sizeof(r.values)), e.Labels[:]
	for i, f := range e.Schema.Fields {
		if f.Type == sink.String {
			copy(rest[:f.Len], labels[0])
			rest, labels = rest[f.Len:], labels[1:]
		} else {
			r.values[i], rest = C.uint64_t(e.Values[i]), rest[8:]
		}
	}
	C.gonvtx_submit(C.uint32_t(e.Domain.Index), C.uint64_t(e.Domain.Handle), C.uint64_t(e.Schema.Handle), r)
}

// The tool has buffers of its own, and stays for the next capture.

func (*tool) Flush()       {}
func (*tool) Hurry()       {}
func (*tool) Close() error { return nil }

func (*tool) Detach() {
	C.gonvtx_pop_all()
	C.gonvtx_close_gate()
}
