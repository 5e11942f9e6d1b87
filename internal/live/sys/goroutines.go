package sys

import (
	"runtime"
	"time"
)

// GoPrefix begins the name of the outermost function of every goroutine
// started here.
const GoPrefix = "github.com/gonvtx/gonvtx/internal/live/sys.Go"

// Go runs f on a new goroutine, whose allocations are gonvtx's own.
//
//go:noinline
func Go(f func()) {
	defer SetOwn(SetOwn(true))
	go func() { f() }()
}

// GoOnThread runs f on a new goroutine with an OS thread to itself, which
// ends with it. That is never the main thread, which belongs to the program.
func GoOnThread(f func()) {
	goOnThread(f, make(chan struct{}))
}

func goOnThread(f func(), placed chan struct{}) {
	Go(func() {
		runtime.LockOSThread()
		if IsMainThread(ThreadID()) {
			// Occupy it, so that the next attempt lands elsewhere.
			goOnThread(f, placed)
			<-placed
			runtime.UnlockOSThread()
			return
		}
		close(placed)
		f()
	})
}

// Within runs f, and reports whether it ended in time. If not, it goes on alone.
func Within(patience time.Duration, f func()) bool {
	done := make(chan struct{})
	Go(func() {
		defer close(done)
		f()
	})
	select {
	case <-done:
		return true
	case <-time.After(patience):
		return false
	}
}
