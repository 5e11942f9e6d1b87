// Package threads names the program's OS threads in the profile.
//
// During a capture, every Go thread gets a name: "go main", "go thread 1"
// and so on. A name given with [Name] or [Pin], or one that a C library set on
// the OS thread, is kept. Names exist in the profile only: the kernel's thread
// names, which ps and top show, are never changed.
//
// On Linux, a new thread is named within a few tenths of a second, or later if
// there are hundreds. If a C library has unnamed threads of its own, a Go thread
// is named only once it has annotated or has been seen waiting in Go.
package threads

import (
	"runtime"
	"sync"

	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

func init() {
	capture.Register(names.start)
}

// Gettid returns the OS id of the calling thread. Unless the goroutine is
// locked to its thread, it may be on another by the time Gettid returns.
func Gettid() uint32 { return sys.ThreadID() }

// Name names a thread, in place of any earlier name. A name given before a
// capture starts takes effect then.
func Name(tid uint32, name string) { names.give(tid, name) }

// NameAll sets how threads without a name of their own are named, now and
// later. index is 0 for the main thread, and counts the others from 1. A nil
// function restores the default names, and an empty result keeps the default
// for that thread. name is called from any goroutine, one call at a time, and
// must not call NameAll, gonvtx.Flush or gonvtx.Shutdown.
func NameAll(name func(tid uint32, index int) string) { names.setScheme(name) }

// Pin locks the calling goroutine to its thread and names the thread. The same
// goroutine calls unpin to undo the lock; later calls do nothing. The name
// stays, since a profile has one name for a thread's whole life.
func Pin(name string) (unpin func()) {
	runtime.LockOSThread()
	tid := Gettid()
	Name(tid, name)
	var once sync.Once
	return func() {
		// On another goroutine it would undo a lock that is not ours.
		if Gettid() == tid {
			once.Do(runtime.UnlockOSThread)
		}
	}
}
