// Stepper runs a number of steps, with a collection after each. Given a file
// too, it then waits for that to exist.
package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/gonvtx/gonvtx/nvtx"
)

func main() {
	steps, _ := strconv.Atoi(os.Args[1])
	for range steps {
		step := nvtx.Start("step")
		time.Sleep(100 * time.Microsecond)
		step.End()
		runtime.GC()
		time.Sleep(100 * time.Microsecond) // so that each gap is long enough to count
	}
	fmt.Println("done")
	for len(os.Args) > 2 {
		if _, err := os.Stat(os.Args[2]); err == nil {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}
