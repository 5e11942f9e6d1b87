// Pacing reports how the collector treats it. It imports gonvtx only with the tag library.
package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/trace"
	"time"
)

var (
	live = make([]byte, liveBytes)
	//lint:ignore U1000 storing here puts garbage on the heap
	garbage []byte
	finish  = func() {}
	capture func()
)

const liveBytes = 3 << 20

func main() {
	defer finish()
	switch os.Args[1] {
	case "off":
		withoutCollector()
		return
	case "captures":
		takeCaptures()
		return
	}
	var old int
	time.Sleep(300 * time.Millisecond) // for the hooks to take their buffers
	for i := range 100_000 {
		if i == 50_000 && os.Args[1] != "keep" {
			old = debug.SetGCPercent(50)
		}
		if i == 75_000 && os.Args[1] == "undo" {
			debug.SetGCPercent(old)
		}
		if i%250 == 0 {
			kernel()
		}
		garbage = make([]byte, 8<<10)
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	finish()
	fmt.Println("fact cycles", stats.NumGC)
	fmt.Println("fact gogc", debug.SetGCPercent(100))
	fmt.Println("fact limit", debug.SetMemoryLimit(-1))
	runtime.KeepAlive(live)
}

func kernel() {
	defer trace.StartRegion(context.Background(), "kernel").End()
	time.Sleep(100 * time.Microsecond)
}

// withoutCollector allocates nothing, and makes some megabytes of trace.
func withoutCollector() {
	debug.SetGCPercent(-1)
	numbers := make(chan int)
	go func() {
		for range numbers {
		}
	}()
	var heap [2]runtime.MemStats
	for round := range heap {
		for range 500 {
			for i := range 500 {
				numbers <- i
			}
			time.Sleep(time.Millisecond)
		}
		runtime.ReadMemStats(&heap[round])
	}
	fmt.Println("fact growth", heap[1].HeapAlloc-heap[0].HeapAlloc)
}

// takeCaptures reports how far the heap rises above what the first capture left.
func takeCaptures() {
	var first, stats runtime.MemStats
	capture()
	runtime.ReadMemStats(&first)
	highest := first.HeapAlloc
	for range 100 {
		capture()
		runtime.ReadMemStats(&stats)
		highest = max(highest, stats.HeapAlloc)
	}
	fmt.Println("fact growth", highest-first.HeapAlloc)
}
