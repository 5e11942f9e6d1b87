// Launches makes tiny kernels with five C calls each, as a physics simulator
// does. Launching is its bottleneck, and Go's tracer costs it most.
//
//	go run ./cmd/gonvtx profile ./examples/launches
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/trace"
	"time"

	"github.com/gonvtx/gonvtx"
	"github.com/gonvtx/gonvtx/examples/internal/gpu"
)

var (
	steps  = flag.Int("steps", 300_000, "number of kernels to launch")
	traced = flag.Bool("trace", false, "run Go's tracer and discard its output, to see what that alone costs")
	laps   = flag.Int("lap", 0, "print the time after each lap of this many kernels")
)

func main() {
	defer gonvtx.Shutdown()
	flag.Parse()
	runtime.LockOSThread()
	device := gpu.Open()
	if *traced {
		check(trace.Start(io.Discard))
	}
	start := time.Now()
	for step := range *steps {
		gpu.Marshal()
		gpu.Marshal()
		check(device.Launch(0, time.Microsecond))
		if step%100 == 0 {
			check(device.Synchronize())
		}
		if *laps > 0 && step%*laps == 0 {
			fmt.Println("lap at", time.Since(start))
		}
	}
	check(device.Synchronize())
	fmt.Printf("%d kernels in %v, %d C calls\n", *steps, time.Since(start).Round(time.Millisecond), runtime.NumCgoCall())
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "launches:", err)
		gonvtx.Exit(1)
	}
}
