package main

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

func compress() {
	for start := time.Now(); time.Since(start) < time.Hour; {
	}
}

// fillTheProcs leaves no P free.
func fillTheProcs() {
	runtime.GOMAXPROCS(1)
	go compress()
	go compress()
}

// busyWorkers has a short sleep that no P is free to end.
func busyWorkers() {
	fillTheProcs()
	for range steps {
		time.Sleep(100 * time.Microsecond)
		kernel(5 * time.Millisecond)
	}
}

// lateReturn has a C call that ends, and then queues for a P inside its range.
func lateReturn() {
	fillTheProcs()
	for range steps {
		kernel(5 * time.Millisecond)
	}
}

// snapshot cannot be stopped within a copy. It makes a call, so that it can be between two.
//
//go:noinline
func snapshot(to, from []byte) {
	runtime.KeepAlive(time.Now())
	copy(to, from)
}

// heldPause makes garbage, and every pause waits for snapshot.
func heldPause() {
	runtime.GOMAXPROCS(4) // so that the launcher has a P of its own during a cycle
	const flags = unix.MAP_ANON | unix.MAP_PRIVATE | unix.MAP_POPULATE
	memory := must(unix.Mmap(-1, 0, 512<<20, unix.PROT_READ|unix.PROT_WRITE, flags))
	go func() {
		for {
			snapshot(memory[:len(memory)/2], memory[len(memory)/2:])
		}
	}()
	for range steps {
		runtime.KeepAlive(make([]byte, 256<<10))
		kernel(time.Millisecond)
	}
}
