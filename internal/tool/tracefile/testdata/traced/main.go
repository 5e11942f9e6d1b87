// Traced writes an execution trace to standard output. It runs 20 regions named
// "kernel", and before each waits 60 ms for produce. It forces 3 collections.
// That takes over a second, so the trace has two generations.
package main

import (
	"context"
	"log"
	"os"
	"runtime"
	"runtime/trace"
	"time"
)

const batches = 20

func produce(ready chan<- int) {
	for i := 0; i < batches; i++ {
		time.Sleep(60 * time.Millisecond)
		ready <- i
	}
	close(ready)
}

func main() {
	if err := trace.Start(os.Stdout); err != nil {
		log.Fatal(err)
	}
	defer trace.Stop()
	ready := make(chan int)
	go produce(ready)
	for i := range ready {
		trace.WithRegion(context.Background(), "kernel", func() { time.Sleep(time.Millisecond) })
		if i%7 == 0 {
			runtime.GC()
		}
	}
}
