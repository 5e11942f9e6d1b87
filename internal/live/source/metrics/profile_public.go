//go:build go1.28

package metrics

import (
	"runtime"
	"unsafe"
)

// The layout of a later Go's own records is not known, so its stacks end after 32 frames.
type profileRecord runtime.MemProfileRecord

func readHeapProfile(records []profileRecord, withFreed bool) (n int, ok bool) {
	first := (*runtime.MemProfileRecord)(unsafe.SliceData(records))
	return runtime.MemProfile(unsafe.Slice(first, len(records)), withFreed)
}

func (r *profileRecord) contents() (allocated, []uintptr) {
	public := (*runtime.MemProfileRecord)(r)
	return allocated{uint64(r.AllocBytes), uint64(r.AllocObjects), uint64(public.InUseBytes())}, public.Stack()
}
