// Gcwatch prints the runtime's events as they come, with no profiler involved.
//
//	go run ./examples/gcwatch
package main

import (
	"fmt"
	"log"

	"github.com/gonvtx/gonvtx/gcwatch"
)

var kept []byte

func main() {
	w, err := gcwatch.Start(gcwatch.Config{Topics: gcwatch.GC | gcwatch.Allocs}, func(e gcwatch.Event) {
		switch e.Kind {
		case gcwatch.Cycle:
			fmt.Printf("cycle %d took %v and left %d bytes\n", e.Cycle, e.End.Sub(e.Start), e.Live)
		case gcwatch.Pause:
			fmt.Printf("the world stopped for %v: %s\n", e.End.Sub(e.Start), e.Reason)
		case gcwatch.Alloc:
			fmt.Printf("goroutine %d allocated %d bytes\n", e.Goroutine, e.Bytes)
		}
	})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Stop()
	for range 4 {
		kept = make([]byte, 8<<20)
	}
	fmt.Println("holding", len(kept), "bytes")
}
