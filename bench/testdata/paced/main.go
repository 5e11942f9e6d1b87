// Paced keeps some memory alive and makes a fixed amount of garbage, as a server
// does. It prints its GC cycles, its time and its time in assists. It imports
// gonvtx only with the tag library.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"sync"
	"time"
)

var (
	liveKiB    = flag.Int("live", 1024, "KiB to keep alive")
	garbageMiB = flag.Int("garbage", 400, "MiB to allocate and drop")
	change     = flag.String("change", "", "gogc or limit: the setting that the program changes as it runs")
	decoders   = flag.Int("json", 0, "decode JSON on this many goroutines instead, beside a heap with no pointers")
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

// decodeJSON makes about 18 KiB of garbage in each round trip.
func decodeJSON() {
	type record struct {
		Name   string
		Tags   []string
		Values []float64
	}
	live := make([]byte, *liveKiB<<10)
	records := slices.Repeat([]record{{"name", []string{"a", "bb", "ccc"}, []float64{1, 2, 3, 4}}}, 20)
	var all sync.WaitGroup
	for range *decoders {
		all.Go(func() {
			for range *garbageMiB << 10 / 18 / *decoders {
				text, _ := json.Marshal(records)
				json.Unmarshal(text, new([]map[string]any))
			}
		})
	}
	all.Wait()
	runtime.KeepAlive(live)
}

func serve() {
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
	runtime.KeepAlive(live)
}

func main() {
	flag.Parse()
	began := time.Now()
	if *decoders > 0 {
		decodeJSON()
	} else {
		serve()
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	assists := []metrics.Sample{{Name: "/cpu/classes/gc/mark/assist:cpu-seconds"}}
	metrics.Read(assists)
	fmt.Println("RESULT", stats.NumGC, time.Since(began).Seconds(), assists[0].Value.Float64())
}
