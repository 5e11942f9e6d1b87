// Remedies has a small program for each hint, and for each shape of pipeline that the model tells apart.
// Ranges named "kernel" stand for the GPU's work.
//
//	remedies NAME
package main

// #include <unistd.h>
import "C"

import (
	"log"
	"os"
	"time"

	"github.com/gonvtx/gonvtx/nvtx"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: remedies NAME")
	}
	if prepare := hints[os.Args[1]]; prepare != nil {
		for range steps {
			prepare()
			kernel(time.Millisecond)
		}
		return
	}
	shapes[os.Args[1]]()
}

// runLength gives over a hundred CPU samples.
const runLength = 600 * time.Millisecond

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
