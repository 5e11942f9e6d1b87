// Package device is the GPU of the corpus: the first real one, or else a stand-in that waits on the CPU.
package device

import (
	"log"
	"time"

	"github.com/gonvtx/gonvtx/examples/internal/gpu"
	"github.com/gonvtx/gonvtx/nvtx"
)

var first = gpu.Open()

// Kernel runs one kernel to its end, in a range that stands for it where there is no GPU. One goroutine at a time may call it.
func Kernel(length time.Duration) {
	defer nvtx.Start("kernel").End()
	if err := first.Launch(0, length); err != nil {
		log.Fatal(err)
	}
	if err := first.Synchronize(); err != nil {
		log.Fatal(err)
	}
}
