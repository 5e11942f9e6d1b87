package trace

import (
	"cmp"
	"slices"
)

// An allocFinder recovers allocations from the trace's reports of the heap's
// size. A thread reads the clock some time after it adds to the size, so the
// reports of different threads are out of order. But the size only falls while
// the world is stopped: between two pauses, sorting by size gives the true
// order, and each step is exactly one thread's allocation.
type allocFinder struct {
	sizes []heapSize
	base  uint64 // the size before them; 0 if unknown
}

type heapSize struct {
	bytes     uint64
	at        int64
	goroutine uint64
	tid       uint32
	hidden    bool // the profiler's own
}

func (f *allocFinder) forget() { *f = allocFinder{} }

// resolve reports the allocations of at least min bytes, up to the last one
// made by the given time. The size before a later one may yet be to come.
func (f *allocFinder) resolve(by int64, min uint64, found func(heapSize, uint64)) {
	slices.SortFunc(f.sizes, func(a, b heapSize) int { return cmp.Compare(a.bytes, b.bytes) })
	n := len(f.sizes)
	for n > 0 && f.sizes[n-1].at > by {
		n--
	}
	for _, s := range f.sizes[:n] {
		if f.base != 0 && s.bytes > f.base && s.bytes-f.base >= min && !s.hidden {
			found(s, s.bytes-f.base)
		}
		f.base = s.bytes
	}
	f.sizes = slices.Delete(f.sizes, 0, n)
}
