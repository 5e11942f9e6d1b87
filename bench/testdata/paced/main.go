// Paced keeps some memory alive and makes a fixed amount of garbage, as a server
// does. It prints its GC cycles. It does not import gonvtx, so go build gives the program alone.
package main

import (
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"time"
)

var (
	liveKiB    = flag.Int("live", 1024, "KiB to keep alive")
	garbageMiB = flag.Int("garbage", 400, "MiB to allocate and drop")
	change     = flag.String("change", "", "gogc or limit: the setting that the program changes as it runs")
)

const (
	nodeBytes    = 64
	requestBytes = 64 << 10
	requestWork  = 100 * time.Microsecond
)

type node struct {
	next *node
	_    [nodeBytes - 8]byte
}

//lint:ignore U1000 storing here puts garbage on the heap
var lastBuffer []byte

// table returns short lists, which the collector can mark in parallel.
func table(bytes int) []*node {
	const length = 16
	lists := make([]*node, bytes/nodeBytes/length)
	for i := range lists {
		for range length {
			lists[i] = &node{next: lists[i]}
		}
	}
	return lists
}

func request() {
	runtime.KeepAlive(table(requestBytes / 4))
	for range 12 {
		lastBuffer = make([]byte, requestBytes/16)
	}
	for end := time.Now().Add(requestWork); time.Now().Before(end); {
	}
}

func main() {
	flag.Parse()
	began := time.Now()
	live := table(*liveKiB << 10)
	for phase := range 4 {
		switch *change {
		case "gogc":
			debug.SetGCPercent([]int{100, 400, 50, 200}[phase])
		case "limit":
			debug.SetGCPercent(-1)
			debug.SetMemoryLimit(int64(*liveKiB)<<10 + []int64{16, 32, 12, 24}[phase]<<20)
		}
		for range *garbageMiB << 20 / requestBytes / 4 {
			request()
		}
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	fmt.Println("RESULT", stats.NumGC, time.Since(began).Seconds())
	runtime.KeepAlive(live)
}
