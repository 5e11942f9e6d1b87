//go:build cgo && linux && amd64

package native

/*
#cgo LDFLAGS: -lpthread
#include "shim.h"
*/
import "C"

import (
	"fmt"
	"runtime"
	"sort"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/native/unwind"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

const (
	// readPeriod is how often the copies of stacks are unwound. It is short, because they
	// are large, and because a library that has been unloaded cannot be unwound.
	// If another library has taken its address by then, that one may be named in its place.
	readPeriod = 50 * time.Millisecond
	// readsPerWrite makes batches rarer than that, since each may search symbol tables.
	readsPerWrite = 4
	// patience bounds each wait for the source, which reads files and so can be stuck.
	patience = 5 * time.Second
)

// inUse is true from a Start until its source has ended, which can be after Stop has given up.
var inUse atomic.Bool

// A Source samples C code for one capture.
type Source struct {
	stop    chan struct{}
	done    chan struct{}
	isMuted atomic.Bool // Stop has given up

	mu      sync.Mutex // held for every use of the batcher
	batcher *batcher   // nil unless the source samples
}

// Start samples from now on. If it can record less than usual or nothing, a batch says why.
func Start(out Output) *Source {
	s := &Source{stop: make(chan struct{}), done: make(chan struct{})}
	if err := s.start(out); err != "" {
		out(&event.NativeBatch{Limit: err})
		close(s.done)
	}
	return s
}

func (s *Source) start(out Output) (failure string) {
	if sys.IsCramped() {
		return "ulimit -d or ulimit -v leaves too little room for the samples"
	}
	if inUse.Swap(true) {
		return "the sampler of an earlier capture had not ended"
	}
	goStart, goEnd := goCode()
	if !C.gonvtx_native_open_records(C.uintptr_t(goStart), C.uintptr_t(goEnd)) {
		inUse.Store(false)
		return "there was no memory for the samples"
	}
	if !C.gonvtx_native_start(C.bool(ticksAreSafe())) {
		inUse.Store(false)
		return "the sampler's thread could not be started"
	}
	s.batcher = newBatcher(unwind.New(goStart, goEnd), func(batch *event.NativeBatch) {
		if !s.isMuted.Load() {
			out(batch)
		}
	})
	sys.Go(s.run)
	return ""
}

// goCode returns the addresses between which the program's Go code lies.
var goCode = sync.OnceValues(func() (start, end uintptr) {
	const farther = 1 << 31 // than any code of one program
	inside, _, _, _ := runtime.Caller(0)
	below := sort.Search(int(min(inside, farther)), func(i int) bool { return runtime.FuncForPC(inside-uintptr(i)) == nil })
	above := sort.Search(farther, func(i int) bool { return runtime.FuncForPC(inside+uintptr(i)) == nil })
	return inside - uintptr(below) + 1, inside + uintptr(above)
})

// ticksAreSafe reports whether the kernel checks CPU timers only as a thread returns
// to its own code. Before Linux 5.9, and in gVisor, which says that it is 4.4, a
// tick can arrive as a system call begins, and cut it short.
var ticksAreSafe = sync.OnceValue(func() bool {
	var system unix.Utsname
	unix.Uname(&system)
	var major, minor int
	fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &major, &minor)
	return major > 5 || major == 5 && minor >= 9
})

func (s *Source) run() {
	defer close(s.done)
	defer inUse.Store(false)
	tick := time.NewTicker(readPeriod)
	defer tick.Stop()
	for reads := 1; ; reads++ {
		select {
		case <-tick.C:
			s.mu.Lock()
			s.read()
			if reads%readsPerWrite == 0 {
				s.batcher.write(s.limit())
			}
			s.mu.Unlock()
		case <-s.stop:
			s.end()
			return
		}
	}
}

func (s *Source) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	C.gonvtx_native_stop()
	s.writeAll()
	C.gonvtx_native_close_records()
	s.batcher.process.Close()
	s.batcher = nil
}

func (s *Source) writeAll() {
	s.read()
	s.read() // the first may have been for the half that an earlier one left
	s.batcher.write(s.limit())
}

// read unwinds the records so far.
func (s *Source) read() {
	taken := C.gonvtx_native_take()
	s.batcher.process.Refresh()
	for rest := unsafe.Slice((*byte)(taken.start), taken.size); len(rest) > 0; {
		r := (*C.gonvtx_native_record)(unsafe.Pointer(&rest[0]))
		stack := rest[C.sizeof_gonvtx_native_record:][:r.stack_size]
		rest = rest[r.size:]
		sample := event.NativeSample{
			Start: int64(r.start), End: int64(r.end), Weight: int64(r.weight), Thread: uint32(r.tid),
			IsWaiting: r.kind != C.GONVTX_NATIVE_RUNS, Call: int(r.call),
		}
		if r.kind == C.GONVTX_NATIVE_RUNS || r.kind == C.GONVTX_NATIVE_WAITS {
			registers := unwind.Registers{PC: uint64(r.pc), SP: uint64(r.sp), FP: uint64(r.fp)}
			s.batcher.add(sample, registers, stack, bool(r.may_have_woken))
		} else {
			s.batcher.prolong(sample, r.kind == C.GONVTX_NATIVE_WAITED)
		}
	}
}

// limit returns the gravest reason why less is recorded than usual, or "".
func (s *Source) limit() string {
	switch limits := C.gonvtx_native_limits(); {
	case limits&C.GONVTX_NATIVE_NO_SYSCALL_FILE != 0:
		return "this system does not say where a thread waits"
	case !ticksAreSafe():
		return "before Linux 5.9, a sample of C code that runs could cut a system call short"
	case limits&C.GONVTX_NATIVE_SIGNAL_TAKEN != 0:
		return "samples of C code that runs need signal 53, which the program blocks, ignores or handles in C"
	case !s.batcher.process.CanRead():
		return "this system does not let a process read its own stacks with process_vm_readv"
	case limits&C.GONVTX_NATIVE_TOO_MANY_THREADS != 0:
		return "the program has more threads than gonvtx watches"
	}
	return ""
}

// Flush writes the samples so far.
func (s *Source) Flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.batcher != nil {
		C.gonvtx_native_settle()
		s.writeAll()
	}
}

// Stop writes the last samples, and ends the sampling. Call it only once.
func (s *Source) Stop() {
	close(s.stop)
	if !sys.Within(patience, func() { <-s.done }) {
		s.isMuted.Store(true)
	}
}
