// Package own starts the library's goroutines, in a way that lets the trace
// decoder tell them from the program's.
package own

import (
	"runtime"

	"github.com/gonvtx/gonvtx/internal/osthread"
)

// FuncPrefix begins the name of the outermost function of every goroutine
// started here.
const FuncPrefix = "github.com/gonvtx/gonvtx/internal/own."

// Go runs f on a new goroutine.
//
//go:noinline
func Go(f func()) {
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
		if osthread.IsMain(osthread.ID()) {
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
