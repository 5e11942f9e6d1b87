// Workload is the Go side of the benchmarks. It prints one line of figures.
//
//	workload mark|pair|pushpop|cgo GOROUTINES CALLS
//	workload alloc ROUNDS
package main

// static void nothing(void) {}
import "C"

import (
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/gonvtx/gonvtx"
	_ "github.com/gonvtx/gonvtx/hooks/wall"
	"github.com/gonvtx/gonvtx/nvtx"
)

var domain = nvtx.NewDomain("bench")

var loops = map[string]func(n int){
	"mark": func(n int) {
		for range n {
			domain.Mark("message")
		}
	},
	"pair": func(n int) {
		for range n {
			domain.Start("message").End()
		}
	},
	"cgo": func(n int) {
		for range n {
			C.nothing()
		}
	},
	"pushpop": func(n int) {
		for range n {
			domain.Push("message")
			domain.Pop()
		}
	},
}

func main() {
	defer gonvtx.Shutdown()
	if path := os.Getenv("WORKLOAD_CPUPROFILE"); path != "" {
		file, _ := os.Create(path)
		pprof.StartCPUProfile(file)
		defer pprof.StopCPUProfile()
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(os.Args[i])
		return n
	}
	if os.Args[1] == "alloc" {
		allocate(number(2))
		return
	}
	loop, calls := loops[os.Args[1]], number(3)
	loop(1000)
	elapsed := inParallel(number(2), func() { loop(calls) })
	fmt.Println("RESULT", float64(elapsed)/float64(calls))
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

type node struct{ left, right *node }

func tree(depth int) *node {
	if depth == 0 {
		return &node{}
	}
	return &node{tree(depth - 1), tree(depth - 1)}
}

// allocate fills two cores with short-lived trees and buffers, beside 32 MiB
// that stay alive. It prints CPU seconds, GC cycles and peak MiB.
func allocate(rounds int) {
	runtime.GOMAXPROCS(2)
	live := tree(20)
	inParallel(2, func() {
		var buffers [64][]byte
		for i := range rounds {
			runtime.KeepAlive(tree(6))
			buffers[i%len(buffers)] = make([]byte, 512<<(i%6))
		}
	})
	runtime.KeepAlive(live)
	gonvtx.Flush()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	fmt.Println("RESULT", float64(usage.Utime.Nano()+usage.Stime.Nano())/1e9, stats.NumGC, float64(usage.Maxrss)/1024)
}
