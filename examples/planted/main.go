// Planted runs a launch loop with one known cause of GPU idle time, to check
// that gonvtx stalls names it and its line, and that its advice helps.
//
//	go run ./cmd/gonvtx profile ./examples/planted -- -cause assist
//	go run ./cmd/gonvtx profile ./examples/planted -- -cause assist -fixed
package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx"
	"github.com/gonvtx/gonvtx/examples/internal/gpu"
	"github.com/gonvtx/gonvtx/nvtx"
)

var (
	cause   = flag.String("cause", "", "one of "+strings.Join(slices.Sorted(maps.Keys(plants)), ", "))
	pinned  = flag.Bool("pin", false, "lock the launcher to its thread")
	streams = flag.Int("streams", 1, "number of streams to launch on in each step")
	runFor  = flag.Duration("for", time.Second, "how long to run")
	steps   = flag.Int("steps", 0, "run this many steps, however long they take")
	length  = flag.Duration("kernel", time.Millisecond, "how long each kernel runs")

	// These apply a report's advice.
	fixed     = flag.Bool("fixed", false, "change the code that causes the stall")
	gcPercent = flag.Int("gogc", 0, "GOGC, in place of the plant's")
	limitMiB  = flag.Int64("limit", 0, "GOMEMLIMIT in MiB, in place of the plant's")
	procs     = flag.Int("procs", 0, "GOMAXPROCS, in place of the plant's")
	ahead     = flag.Int("ahead", 1, "number of steps to queue before each wait for the GPU")
)

var device gpu.Device

func main() {
	defer gonvtx.Shutdown()
	flag.Parse()
	plant, ok := plants[*cause]
	if !ok {
		flag.Usage()
		gonvtx.Exit(2)
	}
	if *pinned {
		runtime.LockOSThread()
	}
	device = gpu.Open()
	between := plant()
	for step, end := 1, time.Now().Add(*runFor); step <= *steps || *steps == 0 && time.Now().Before(end); step++ {
		between()
		kernel := nvtx.Start("kernel")
		for stream := range *streams {
			check(device.Launch(stream, *length))
		}
		if step%*ahead == 0 {
			check(device.Synchronize())
		}
		kernel.End()
	}
	check(device.Synchronize())
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "planted:", err)
		gonvtx.Exit(1)
	}
}
