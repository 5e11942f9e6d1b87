// Upscale serves enlarged tiles of a map, and keeps statistics on how long they take.
package main

import (
	"fmt"
	"hash/crc32"
	"log"
	"math/rand"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const clients, perClient, window = 8, 42, 30000

type statistics struct {
	mu     sync.Mutex
	millis []float64
	next   int
}

var (
	gpu   sync.Mutex
	stats = restoreStatistics()
)

func restoreStatistics() *statistics {
	s, rng := &statistics{millis: make([]float64, window)}, rand.New(rand.NewSource(1))
	for i := range s.millis {
		s.millis[i] = 5 * rng.ExpFloat64()
	}
	return s
}

func (s *statistics) observe(took time.Duration) (p99 float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.millis[s.next%window] = took.Seconds() * 1000
	s.next++
	return slices.Sorted(slices.Values(s.millis))[window*99/100]
}

func handleTile(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	gpu.Lock()
	device.Kernel(700 * time.Microsecond)
	gpu.Unlock()
	w.Header().Set("Server-Timing", fmt.Sprintf("p99;dur=%.1f", stats.observe(time.Since(start))))
	fmt.Fprintln(w, crc32.ChecksumIEEE([]byte(r.URL.Path)))
}

func pan(client *http.Client, url string, row int) (sum uint32) {
	for column := range perClient {
		resp, err := client.Get(fmt.Sprintf("%s/tiles/%d/%d", url, row, column))
		if err != nil {
			log.Fatal(err)
		}
		var answer uint32
		if _, err := fmt.Fscanln(resp.Body, &answer); err != nil {
			log.Fatal(err)
		}
		resp.Body.Close()
		sum += answer
	}
	return sum
}

func main() {
	server := httptest.NewServer(http.HandlerFunc(handleTile))
	defer server.Close()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	var sum atomic.Uint32
	var wg sync.WaitGroup
	start := time.Now()
	for id := range clients {
		wg.Go(func() { sum.Add(pan(client, server.URL, id)) })
	}
	wg.Wait()
	fmt.Printf("rate %.1f\n", clients*perClient/time.Since(start).Seconds())
	fmt.Println("checksum", sum.Load())
}
