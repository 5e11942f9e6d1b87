package trace

import (
	"os"
	"runtime"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/gonvtx/gonvtx/internal/event"
)

func TestTouchingNewMemoryIsPaging(t *testing.T) {
	if _, err := os.Stat("/proc/thread-self/schedstat"); err != nil {
		t.Skip("this kernel does not count its threads' times")
	}
	// Clearing this much takes the kernel several ticks on any machine.
	memory, err := unix.Mmap(-1, 0, 512<<20, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Munmap(memory)
	unix.Madvise(memory, unix.MADV_NOHUGEPAGE)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	r := newRig(t, newRecorder)
	launch()
	r.collect(0)
	r.collect(0) // by now the thread is known to matter, and has been read
	pages := 0
	for page := range slices.Chunk(memory, os.Getpagesize()) {
		page[0] = 1
		pages++
	}
	r.collect(0)
	isRight := func(e event.Event) bool {
		return e.Thread == uint64(unix.Gettid()) && e.MinorFaults >= uint64(pages) && 0 < e.Busy && e.Busy <= e.Running
	}
	if got := r.of(event.Paging); !slices.ContainsFunc(got, isRight) {
		t.Errorf("got %+v, want the thread's %d faults", got, pages)
	}
}
