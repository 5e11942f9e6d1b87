// Sampled computes between C calls, takes a callback on a thread of C's, and
// then replaces itself with another program. It has no CPU profile of its own.
package main

// void call_back_from_thread(void);
// void nap(void);
import "C"

import (
	"os"
	"syscall"

	"github.com/gonvtx/gonvtx"
)

var sum float64

//go:noinline
func compute() {
	for i := range 5_000_000 {
		sum += float64(i)
	}
}

//export calledBack
func calledBack() { C.nap() }

func main() {
	for range 40 {
		C.nap()
		compute()
	}
	C.call_back_from_thread()
	gonvtx.Flush()
	// A profiling timer that outlived this would kill the shell.
	syscall.Exec("/bin/sh", []string{"sh", "-c", `i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done`}, os.Environ())
}
