package gcwatch_test

import (
	"fmt"
	"log"
	"runtime"

	"github.com/gonvtx/gonvtx/gcwatch"
)

func Example() {
	w, err := gcwatch.Start(gcwatch.Config{Topics: gcwatch.GC}, func(e gcwatch.Event) {
		if e.Kind == gcwatch.Cycle && e.Forced {
			fmt.Println("a forced cycle, seen by", e.Source)
		}
	})
	if err != nil {
		log.Fatal(err)
	}
	runtime.GC()
	w.Stop()
	// Output: a forced cycle, seen by trace
}
