// Package gpu launches one small kernel through the CUDA driver, which it
// loads at run time, so that the examples build on any machine.
package gpu

import (
	"fmt"
	"os"
	"time"
)

// maxStreams is the number of streams that a Device has.
const maxStreams = 8

// A Device is the first GPU, or a stand-in that waits on the CPU.
type Device struct{ real bool }

// Open returns the first GPU. Without one it says so on stderr and returns a stand-in.
func Open() Device {
	name, err := open()
	if err != nil {
		fmt.Fprintf(os.Stderr, "no GPU (%v): waiting %s in place of each kernel\n", err, waitsIn)
		return Device{}
	}
	fmt.Fprintln(os.Stderr, "GPU:", name)
	return Device{real: true}
}

// Launch queues a kernel that runs for length. On the stand-in it returns only
// after that time.
func (d Device) Launch(stream int, length time.Duration) error {
	if !d.real {
		wait(length)
		return nil
	}
	return launch(stream%maxStreams, length)
}

// Synchronize waits for all queued kernels.
func (d Device) Synchronize() error {
	if !d.real {
		return nil
	}
	return synchronize()
}
