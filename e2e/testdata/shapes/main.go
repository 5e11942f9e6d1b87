// Shapes, which is for gonvtx build, plays one of several shapes that real programs have. Ranges named
// "kernel" stand for the GPU's work.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"runtime/trace"
	"slices"
	"sync"
	"time"

	"github.com/gonvtx/gonvtx/nvtx"
)

var shapes = map[string]func(){
	"names": names, "profiled": profiled, "server": server, "garbage": garbage, "start-up": startUp, "callback": callback, "open": open,
}

func main() {
	shapes[os.Args[1]]()
}

func kernel() {
	defer nvtx.Start("kernel").End()
	runInC()
}

type queue[T any] struct{ items chan T }

func (q queue[T]) take() T { return <-q.items }

func inlined() { runtime.GC() }

var sum float64

//go:noinline
func compute() {
	for i := range 1_000_000 {
		sum += float64(i)
	}
}

func feed(q queue[int]) {
	for {
		time.Sleep(20 * time.Millisecond)
		q.items <- 1
	}
}

// names stalls in a generic method, an inlined function, a closure and plain code.
func names() {
	q := queue[int]{make(chan int)}
	go feed(q)
	for range 20 {
		kernel()
		q.take()
		q.take()
		inlined()
		nap()
		for range 5 {
			compute()
		}
	}
}

var nap = newNap(time.Millisecond)

//go:noinline
func newNap(d time.Duration) func() { return func() { time.Sleep(d) } }

// profiled takes a CPU profile of its own.
func profiled() {
	if err := pprof.StartCPUProfile(io.Discard); err != nil {
		panic(err)
	}
	defer pprof.StopCPUProfile()
	for range 200 {
		kernel()
		compute()
	}
}

var (
	//lint:ignore U1000 storing here puts memory on the heap
	table []*float64
	//lint:ignore U1000 storing here puts memory on the heap
	scratch []byte
	//lint:ignore U1000 storing here puts memory on the heap
	small *[64]int
)

func fillTable() {
	table = slices.Repeat([]*float64{&sum}, 4<<20)
	runtime.GC()
	debug.SetGCPercent(1)
}

func parse() { scratch = make([]byte, 128<<10) }

// server has no kernels, and uses only the standard library to mark its requests.
func server() {
	fillTable()
	var mu sync.Mutex
	var requests sync.WaitGroup
	for range 100 {
		mu.Lock()
		requests.Go(func() {
			defer mu.Unlock()
			trace.WithRegion(context.Background(), "request", parse)
		})
	}
	requests.Wait()
}

func litter() { small = new([64]int) }

// garbage keeps one large table, and drops many small objects.
func garbage() {
	fillTable()
	for range 100 {
		kernel()
		for range 400 {
			litter()
		}
	}
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	fmt.Println("fact allocated", stats.TotalAlloc)
}

func startUp() {
	kernel()
	time.Sleep(2 * time.Second)
	defer nvtx.Start("loop").End()
	for range 50 {
		kernel()
	}
}

// open is still in a kernel when it ends.
func open() {
	for range 5 {
		kernel()
		inlined()
	}
	nvtx.Start("kernel")
	time.Sleep(50 * time.Millisecond)
}
