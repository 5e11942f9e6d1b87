//go:build cgo && linux && (amd64 || arm64)

package gpu

/*
#include "abi.h"
#include "shim.h"
*/
import "C"

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// A reader turns the buffers that CUPTI has filled into records. For a record
// it allocates nothing, and makes no C call, which would add to Go's trace.
type reader struct {
	out    Output
	ledger ledger
	audit  audit
	graphs *graphJoiner // nil if this CUPTI needs none
	record event.GPURecord

	began    int64 // when CUPTI was attached
	lastRead int64 // when it was last asked what it had dropped
	isEnding bool
	// madeAfter is a time before the record at hand was made: a buffer is filled in order.
	madeAfter int64
	// described has a bit for each device whose UUID has been written.
	described uint64
	calls     map[callKey]call // of the few dozen calls that a program makes
}

// launchSlack is how long before its buffer was lent a piece of work can have
// begun. CUPTI makes the record as the launch returns, and a launch takes far less than this.
const launchSlack = 1e6

// graphJoins outlives a reader, because what is stale in one capture depends on those before it.
var graphJoins graphJoiner

func newReader(out Output, began int64, library Library) *reader {
	now := sys.Now()
	r := &reader{
		out: out, began: began, lastRead: began, calls: map[callKey]call{},
		ledger: ledger{out: out, seenTo: now}, audit: audit{from: now, until: math.MaxInt64},
	}
	if library.version < firstToJoinGraphs {
		r.graphs = &graphJoins
		r.graphs.beginCapture()
	}
	r.ledger.advance(sys.Now()) // so that even the shortest recording says that the GPU was watched
	return r
}

// read writes the records that are finished.
func (r *reader) read() {
	// A launch that is under way has no record yet, though its work may have begun. So the account lags a round.
	previous := r.lastRead
	C.gonvtx_gpu_flush(0)
	r.drain()
	r.ledger.advance(min(previous, int64(C.gonvtx_gpu_oldest_loan())-launchSlack))
	r.out.Flush()
}

// readLast writes all that is left, after recording stopped at the given time.
func (r *reader) readLast(stopped int64) {
	r.audit.until = stopped
	C.gonvtx_gpu_flush(0)
	r.drain()
	r.isEnding = true
	C.gonvtx_gpu_flush(1)
	r.drain()
	if kept := int64(C.gonvtx_gpu_oldest_loan()); kept < stopped {
		r.ledger.dropped.add(max(kept, r.began), stopped, 0)
	}
	if missing := r.audit.missing(); missing > 0 {
		r.ledger.close(&loss{from: r.began, count: missing}, event.GPULostUntraced, stopped)
	}
	r.ledger.finish(stopped)
	r.out.Flush()
}

func (r *reader) drain() {
	C.gonvtx_gpu_begin_reading()
	// CUPTI's count is taken first: work that is read later may end the loss.
	r.countDropped()
	for batch := C.gonvtx_gpu_read(); batch != nil; batch = C.gonvtx_gpu_read() {
		r.madeAfter = max(r.madeAfter, int64(batch.lent_at)-launchSlack, r.began)
		for _, raw := range batch.records[:batch.count] {
			r.convert(raw)
		}
		if batch.is_broken != 0 {
			r.audit.isVoid = true
			r.ledger.dropped.add(r.madeAfter, sys.Now(), 1)
		}
		if batch.is_last != 0 {
			r.madeAfter = 0
			graphJoins.endBuffer()
		}
	}
}

func (r *reader) countDropped() {
	asked := sys.Now()
	if count := C.gonvtx_gpu_dropped(); count > 0 {
		r.ledger.dropped.add(r.lastRead, sys.Now(), uint64(count))
		r.audit.isVoid = true
	}
	if loss := C.gonvtx_gpu_take_loss(); loss.count > 0 {
		r.ledger.dropped.add(max(int64(loss.from)-launchSlack, r.began), sys.Now(), uint64(loss.count))
		r.audit.isVoid = true
	}
	r.lastRead = asked
}

func (r *reader) convert(raw unsafe.Pointer) {
	out := &r.record
	if !r.decode(raw, out) {
		return
	}
	isTimed := out.Start > 0 && out.End >= out.Start
	switch {
	case isTimed && out.End < r.began:
		// An earlier capture left this behind.
	case isTimed && out.Kind.IsWork():
		if r.graphs != nil {
			r.graphs.noteWork(out)
		}
		r.describeDevice(out.Device, out.Start)
		r.ledger.work(out, r.madeAfter)
		r.out.Write(out)
	case isTimed:
		if out.Kind == event.GPUCall {
			r.madeAfter = max(r.madeAfter, out.Start)
		}
		r.out.Write(out)
	case out.Kind.IsWork() && r.isEnding:
		r.ledger.leftUnfinished(out, r.madeAfter)
	case out.Kind.IsWork(): // CUPTI had no device memory for its times
		r.ledger.dropped.add(r.madeAfter, sys.Now(), 1)
	}
}

func (r *reader) describeDevice(device uint64, at int64) {
	bit := uint64(1) << device
	if r.described&bit == bit {
		return
	}
	r.described |= bit
	var id [16]byte
	if C.gonvtx_gpu_uuid(C.int(device), (*C.uchar)(&id[0])) != 0 {
		uuid := fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
		r.out.Write(&event.GPURecord{Kind: event.GPUDevice, Start: at, End: at, Device: device, Name: uuid})
	}
}
