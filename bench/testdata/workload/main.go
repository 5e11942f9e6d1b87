// Workload is the Go side of the benchmarks. It prints one line of figures.
//
//	workload PEER.so mark|pair|pushpop GOROUTINES CALLS
//	workload alloc ROUNDS
package main

import (
	"io"
	"os"
	"runtime/pprof"
	"runtime/trace"
	"strconv"
	"sync"
	"time"

	"github.com/gonvtx/gonvtx"
	_ "github.com/gonvtx/gonvtx/hooks/wall"
)

func main() {
	defer gonvtx.Shutdown()
	if path := os.Getenv("WORKLOAD_CPUPROFILE"); path != "" {
		file, _ := os.Create(path)
		pprof.StartCPUProfile(file)
		defer pprof.StopCPUProfile()
	}
	if os.Getenv("BARE") != "" { // the runtime's tracer, with nothing kept or decoded
		trace.Start(io.Discard)
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(os.Args[i])
		return n
	}
	if os.Args[1] == "alloc" {
		allocate(number(2))
	} else {
		annotate(os.Args[1], os.Args[2], number(3), number(4))
	}
}

func inParallel(goroutines int, f func()) time.Duration {
	var wg sync.WaitGroup
	start := time.Now()
	for range goroutines {
		wg.Go(f)
	}
	wg.Wait()
	return time.Since(start)
}
