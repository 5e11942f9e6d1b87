// Package gpu launches one small kernel through the CUDA driver, which it
// loads at run time, so that the examples build on any machine.
package gpu

import (
	"errors"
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

// RunInC keeps a CPU busy outside CUDA, as a library's own code does.
func RunInC(length time.Duration) { wait(length) }

var errStandIn = errors.New("this needs a GPU")

// A Buffer is memory on the device.
type Buffer struct{ address uint64 }

// Alloc returns a buffer, which must be freed.
func (d Device) Alloc(bytes int) (Buffer, error) {
	if !d.real {
		return Buffer{}, errStandIn
	}
	address, err := alloc(bytes)
	return Buffer{address}, err
}

// Free gives the memory back.
func (b Buffer) Free() error { return free(b.address) }

// QueueHostWork queues a function that keeps a CPU busy for length. Later kernels of the stream wait for it.
func (d Device) QueueHostWork(stream int, length time.Duration) error {
	if !d.real {
		return errStandIn
	}
	return queueHostWork(stream%maxStreams, length)
}

// Marshal makes the pair of C calls with which bindings pass an argument.
func Marshal() { marshal() }
