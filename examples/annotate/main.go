// Annotate shows each kind of annotation.
//
//	go run ./cmd/gonvtx profile ./examples/annotate
package main

import (
	"fmt"
	"time"

	"github.com/gonvtx/gonvtx"
	"github.com/gonvtx/gonvtx/nvtx"
)

var (
	domain = nvtx.PackageDomain()
	io     = domain.NameCategory(1, "I/O")
	saved  = domain.Register("saved")
	queued = domain.NewCounter("batches queued")
)

func load(batch int) {
	defer domain.Func(nvtx.Category(io), nvtx.Payload(batch)).End()
	time.Sleep(2 * time.Millisecond)
}

func compute() {
	domain.Push("compute", nvtx.Color(0xff76b900))
	defer domain.Pop()
	time.Sleep(5 * time.Millisecond)
}

func main() {
	defer gonvtx.Shutdown()
	fmt.Println("recording:", nvtx.IsActive())

	// A start/end range follows each batch from one goroutine to another.
	queue := make(chan nvtx.Range, 4)
	go func() {
		defer close(queue)
		for batch := range 8 {
			whole := domain.Start("batch", nvtx.Payload(batch))
			load(batch)
			queue <- whole
			queued.Set(float64(len(queue)))
		}
	}()
	start := time.Now()
	for whole := range queue {
		compute()
		domain.Mark("", nvtx.Message(saved))
		whole.End()
	}
	domain.RangeAt(start, time.Now(), "all batches")
}
