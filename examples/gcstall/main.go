// Gcstall launches kernels in a loop and makes garbage between them, so the
// garbage collector keeps the GPU waiting. With -fixed it reuses its memory.
//
//	go run ./cmd/gonvtx profile ./examples/gcstall
//	go run ./cmd/gonvtx profile ./examples/gcstall -- -fixed
package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/gonvtx/gonvtx"
	"github.com/gonvtx/gonvtx/examples/internal/gpu"
	"github.com/gonvtx/gonvtx/nvtx"
)

var (
	steps  = flag.Int("steps", 2000, "number of kernels to launch")
	length = flag.Duration("kernel", 400*time.Microsecond, "how long each kernel runs")
	fixed  = flag.Bool("fixed", false, "reuse the batch's memory, and so make no garbage")
)

var domain = nvtx.NewDomain("gcstall")

type record struct {
	next *record
	id   int
}

// A batch is the input of one kernel.
type batch struct {
	records *record
	staging []byte
}

const (
	// A cache that stays alive, and that every cycle must mark. Like an LRU
	// list, it is one chain, so more cores do not mark it faster.
	cacheRecords = 1_000_000
	batchRecords = 100
	stagingBytes = 1 << 20
)

func newRecords(n int) (head *record) {
	for range n {
		head = &record{next: head}
	}
	return head
}

func newBatch() *batch {
	return &batch{records: newRecords(batchRecords), staging: make([]byte, stagingBytes)}
}

func (b *batch) fill(step int) {
	for r := b.records; r != nil; r = r.next {
		r.id = step
	}
	b.staging[step%len(b.staging)] = byte(step)
}

func main() {
	defer gonvtx.Shutdown()
	flag.Parse()
	device := gpu.Open()
	cache := newRecords(cacheRecords)

	start := time.Now()
	b := newBatch()
	for step := range *steps {
		prepare := domain.Start("prepare")
		if !*fixed {
			b = newBatch()
		}
		b.fill(step)
		prepare.End()

		kernel := domain.Start("kernel", nvtx.Payload(step))
		err := cmp.Or(device.Launch(0, *length), device.Synchronize())
		kernel.End()
		if err != nil {
			fmt.Fprintln(os.Stderr, "gcstall:", err)
			gonvtx.Exit(1)
		}
	}
	elapsed := time.Since(start)

	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	fmt.Printf("%d kernels in %v, %d GC cycles\n", *steps, elapsed.Round(time.Millisecond), stats.NumGC)
	runtime.KeepAlive(cache)
}
