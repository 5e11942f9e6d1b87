// Guest is built both as a program and as a C library.
package main

import "C"

import (
	"runtime"

	"github.com/gonvtx/gonvtx"
	"github.com/gonvtx/gonvtx/nvtx"
)

func work() { defer nvtx.Func().End() }

//export GuestRun
func GuestRun() {
	for range 20 {
		runtime.GC()
		work()
	}
}

//export GuestShutdown
func GuestShutdown() { gonvtx.Shutdown() }

func main() {
	GuestRun()
	GuestShutdown()
}
