//go:build cgo && linux && (amd64 || arm64)

package gpu

/*
#include "abi.h"
#include "shim.h"
*/
import "C"

import (
	"unsafe"

	"github.com/gonvtx/gonvtx/internal/event"
)

// decode fills out from one of CUPTI's records, and reports whether it is one that gonvtx keeps.
func (r *reader) decode(raw unsafe.Pointer, out *event.GPURecord) bool {
	set := func(kind event.GPUKind, start, end C.uint64_t, correlation C.uint32_t) {
		*out = event.GPURecord{Kind: kind, Start: int64(start), End: int64(end), Correlation: uint32(correlation)}
	}
	place := func(device, stream, graph C.uint32_t) {
		out.Device, out.Stream, out.Graph = uint64(device), uint64(stream), uint64(graph)
	}
	switch kind := *(*C.uint32_t)(raw); kind {
	case C.ABI_KIND_KERNEL:
		in := (*C.abi_kernel)(raw)
		set(event.GPUKernel, in.start, in.end, in.correlation)
		place(in.device, in.stream, in.graph)
		out.Name = shortName(view(in.name))
		r.audit.noteKernel(out)
	case C.ABI_KIND_COPY:
		in := (*C.abi_copy)(raw)
		set(event.GPUCopy, in.start, in.end, in.correlation)
		place(in.device, in.stream, in.graph)
		out.Bytes, out.Direction = uint64(in.bytes), uint64(in.direction)
		out.From, out.To = uint64(in.from), uint64(in.to)
	case C.ABI_KIND_PEER_COPY:
		in := (*C.abi_peer_copy)(raw)
		set(event.GPUCopy, in.start, in.end, in.correlation)
		place(in.device, in.stream, in.graph)
		out.Bytes, out.Direction = uint64(in.bytes), uint64(in.direction)
		out.From, out.To = uint64(in.from), uint64(in.to)
	case C.ABI_KIND_MEMSET:
		in := (*C.abi_memset)(raw)
		set(event.GPUMemset, in.start, in.end, in.correlation)
		place(in.device, in.stream, in.graph)
		out.Bytes = uint64(in.bytes)
	case C.ABI_KIND_GRAPH:
		in := (*C.abi_graph)(raw)
		set(event.GPUGraph, in.start, in.end, in.correlation)
		place(in.device, in.stream, in.graph)
	case C.ABI_KIND_DRIVER, C.ABI_KIND_RUNTIME:
		in := (*C.abi_call)(raw)
		set(event.GPUCall, in.start, in.end, in.correlation)
		call := r.callOf(callKey{kind, in.id})
		out.Thread, out.Name = uint64(in.thread), call.name
		if in.status == C.ABI_SUCCESS {
			r.audit.noteCall(call.role, out)
		}
		if r.graphs != nil {
			r.graphs.noteCall(call.role, out)
		}
		return out.Name != ""
	case C.ABI_KIND_WAIT:
		in := (*C.abi_wait)(raw)
		set(event.GPUWait, in.start, in.end, in.correlation)
		out.Wait, out.Stream, out.Event = uint64(in._type), orZero(in.stream), orZero(in.event)
	case C.ABI_KIND_OVERHEAD:
		in := (*C.abi_overhead)(raw)
		set(event.GPUOverhead, in.start, in.end, 0)
		out.Thread = uint64(in.thread)
		return in.object == C.ABI_OBJECT_THREAD && isCUPTIsOwn(in._type)
	default:
		return false
	}
	return true
}

// orZero gives 0 for the value with which CUPTI says that a wait has no stream or no event.
func orZero(id C.uint32_t) uint64 {
	if id == ^C.uint32_t(0) {
		return 0
	}
	return uint64(id)
}

// isCUPTIsOwn is false for overhead such as compiling and loading, which happens without a profiler too.
func isCUPTIsOwn(overhead C.uint32_t) bool {
	switch overhead {
	case C.ABI_OVERHEAD_FLUSH, C.ABI_OVERHEAD_INSTRUMENTATION, C.ABI_OVERHEAD_RESOURCE, C.ABI_OVERHEAD_BUFFER_REQUEST:
		return true
	}
	return false
}

// view returns a C string in place, without what no recording has room for. It
// is good for as long as CUPTI keeps the string.
func view(text *C.char) string {
	if text == nil {
		return ""
	}
	start := (*byte)(unsafe.Pointer(text))
	length := 0
	for length < event.MaxGPUName && *(*byte)(unsafe.Add(unsafe.Pointer(start), length)) != 0 {
		length++
	}
	return unsafe.String(start, length)
}

// A callKey is a kind of record, and the number of a call in it.
type callKey struct{ kind, id C.uint32_t }

// A call is one function of the driver or the runtime. Its name is empty if it is not worth recording.
type call struct {
	name string
	role callRole
}

func (r *reader) callOf(key callKey) call {
	c, isKnown := r.calls[key]
	if !isKnown {
		domain := C.uint32_t(C.ABI_DOMAIN_DRIVER)
		if key.kind == C.ABI_KIND_RUNTIME {
			domain = C.ABI_DOMAIN_RUNTIME
		}
		c.name = view(C.gonvtx_gpu_call_name(domain, key.id))
		c.role = roleOf(c.name)
		r.calls[key] = c
	}
	return c
}
