// Narrate serves spoken versions of articles.
package main

import (
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
	"golang.org/x/sync/semaphore"
)

const clients, perClient = 12, 18
const budget = 256 << 10

var gpu sync.Mutex
var memory = semaphore.NewWeighted(budget)
var library = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	time.Sleep(4 * time.Millisecond)
	io.WriteString(w, strings.Repeat(r.URL.Path, 100))
}))

func footprint(seconds int64) int64 {
	return min(seconds*22050*2, budget)
}

func handle(w http.ResponseWriter, r *http.Request) {
	need := footprint(30)
	if memory.Acquire(r.Context(), need) != nil {
		return
	}
	defer memory.Release(need)
	resp, err := client.Get(library.URL + "/" + r.FormValue("id"))
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err != nil {
		log.Fatal(err)
	}
	gpu.Lock()
	device.Kernel(1500 * time.Microsecond)
	gpu.Unlock()
	fmt.Fprintln(w, crc32.ChecksumIEEE(text))
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}

func ask(url string, id int) (answer uint32) {
	resp, err := client.Get(fmt.Sprint(url, "?id=", id))
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	_, err = fmt.Fscanln(resp.Body, &answer)
	if err != nil {
		log.Fatal(err)
	}
	return answer
}

func main() {
	server := httptest.NewServer(http.HandlerFunc(handle))
	defer server.Close()
	var sum atomic.Uint32
	var wg sync.WaitGroup
	start := time.Now()
	for c := range clients {
		wg.Go(func() {
			for n := range perClient {
				sum.Add(ask(server.URL, c*perClient+n))
			}
		})
	}
	wg.Wait()
	fmt.Printf("rate %.1f\n", clients*perClient/time.Since(start).Seconds())
	fmt.Println("checksum", sum.Load())
}
