package capture

import (
	"runtime"

	"github.com/gonvtx/gonvtx/internal/live/sink"
)

// Push opens a nested range, locks the goroutine to its thread until the
// matching Pop, and takes over m, which is e's message.
func Push(e sink.Event, m *Message) (depth int) {
	defer m.Release()
	runtime.LockOSThread()
	if depth = Backend.Push(e); depth < 0 {
		runtime.UnlockOSThread()
	} else {
		capture.afterPush(e.Domain, m)
	}
	return depth
}

// Pop undoes a Push, or does nothing and returns -1. A thread with open ranges
// is locked to the goroutine that pushed them, so no other can find them.
func Pop(d *sink.Domain) (depth int) {
	capture.beforePop(d)
	if depth = Backend.Pop(d); depth >= 0 {
		runtime.UnlockOSThread()
	}
	return depth
}
