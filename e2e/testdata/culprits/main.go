// Culprits has the shapes of pipelines in which the goroutine that launches is
// not the one at fault. Ranges named "kernel" stand for the GPU's work.
//
//	culprits SHAPE
package main

// #include <unistd.h>
import "C"

import (
	"log"
	"os"
	"time"

	"github.com/gonvtx/gonvtx/nvtx"
)

var shapes = map[string]func(){
	"fresh-launcher": freshLauncher, "fan-out": fanOut, "wait-group": waitGroup, "owner-thread": ownerThread,
	"iterator": iterator, "deep": deep, "cond": cond, "convoy": convoy, "rwmutex": rwMutex,
	"batcher": func() { batcher(4, 0) }, "idle-server": func() { batcher(1, 100*time.Millisecond) },
	"file": file, "front-end": frontEnd, "runner": runner, "mapped-file": mappedFile,
	"busy-workers": busyWorkers, "late-return": lateReturn, "held-pause": heldPause,
}

func main() {
	if len(os.Args) != 2 || shapes[os.Args[1]] == nil {
		log.Fatal("usage: culprits SHAPE")
	}
	shapes[os.Args[1]]()
}

// runLength gives over a hundred CPU samples.
const runLength = 700 * time.Millisecond

// steps is the loop of every shape.
func steps(yield func() bool) {
	for end := time.Now().Add(runLength); time.Now().Before(end) && yield(); {
	}
}

// kernel waits in C, as a launch and a synchronize do.
func kernel(length time.Duration) {
	defer nvtx.Start("kernel").End()
	C.usleep(C.useconds_t(length.Microseconds()))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
