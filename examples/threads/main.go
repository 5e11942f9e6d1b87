// Threads gives workers threads of their own, with names in the profile.
//
//	go run ./cmd/gonvtx profile ./examples/threads
package main

import (
	"fmt"
	"sync"
	"time"

	"github.com/gonvtx/gonvtx"
	"github.com/gonvtx/gonvtx/nvtx"
	"github.com/gonvtx/gonvtx/threads"
)

func main() {
	defer gonvtx.Shutdown()
	var started, done sync.WaitGroup
	const workers = 3
	started.Add(workers)
	for i := range workers {
		done.Go(func() {
			name := fmt.Sprint("worker ", i)
			defer threads.Pin(name)()
			fmt.Println(name, "is on thread", threads.Gettid())
			started.Done()
			started.Wait() // so that no two workers take turns on one thread

			defer nvtx.Start("work").End()
			time.Sleep(10 * time.Millisecond)
		})
	}
	done.Wait()
}
