// Planted runs a launch loop with one known cause of GPU idle time, to check
// that gonvtx stalls names it.
//
//	go run ./cmd/gonvtx profile ./examples/planted -- -cause assist
package main

import (
	"cmp"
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
	length  = flag.Duration("kernel", time.Millisecond, "how long each kernel runs")
)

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
	device := gpu.Open()
	between := plant()
	for end := time.Now().Add(*runFor); time.Now().Before(end); {
		between()
		kernel := nvtx.Start("kernel")
		var err error
		for stream := range *streams {
			err = cmp.Or(err, device.Launch(stream, *length))
		}
		err = cmp.Or(err, device.Synchronize())
		kernel.End()
		if err != nil {
			fmt.Fprintln(os.Stderr, "planted:", err)
			gonvtx.Exit(1)
		}
	}
}
