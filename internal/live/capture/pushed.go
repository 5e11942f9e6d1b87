package capture

import (
	"runtime"

	"github.com/gonvtx/gonvtx/internal/live/sink"
	"github.com/gonvtx/gonvtx/internal/live/sink/recorder"
)

// Push opens a nested range, locks the goroutine to its thread until the
// matching Pop, and takes over m, which is e's message.
func Push(e sink.Event, m *Message) (depth int) {
	defer m.Release()
	c := Current()
	runtime.LockOSThread()
	if depth = c.Sink.Push(e); depth < 0 {
		runtime.UnlockOSThread()
	} else if c.tool != nil {
		theRange.afterPush(e.Domain, m)
	}
	return depth
}

// Pop undoes a Push, or does nothing and returns -1. A thread with open ranges
// is locked to the goroutine that pushed them, so no other can find them. The
// Push may have been in an earlier capture, with the other kind of sink.
func Pop(d *sink.Domain) (depth int) {
	c := Current()
	if depth = -1; c.tool == nil {
		depth = recorder.Pop(d)
	}
	if depth < 0 && c.attached != nil {
		theRange.beforePop(d)
		depth = c.attached.Pop(d)
	}
	if depth < 0 && c.tool != nil && c.afterRecording {
		depth = recorder.Pop(d)
	}
	if depth >= 0 {
		runtime.UnlockOSThread()
	}
	return depth
}
