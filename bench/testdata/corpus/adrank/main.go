// Adrank serves the ranks of advertisements under the current bids.
package main

import (
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const clients, perClient = 4, 90

var gpu sync.Mutex
var mu sync.RWMutex
var bids = []byte("spring=12,summer=31")
var exchange = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
	time.Sleep(30 * time.Millisecond)
	io.WriteString(w, "spring=12,summer=31")
}))

func refresh() {
	for {
		time.Sleep(10 * time.Millisecond)
		mu.Lock()
		resp, err := client.Get(exchange.URL)
		if err != nil {
			log.Fatal(err)
		}
		latest, err := io.ReadAll(resp.Body)
		if err != nil {
			log.Fatal(err)
		}
		resp.Body.Close()
		bids = latest
		mu.Unlock()
	}
}

func bid(id string) uint32 {
	mu.RLock()
	defer mu.RUnlock()
	return crc32.ChecksumIEEE(append([]byte(id), bids...))
}

func handle(w http.ResponseWriter, r *http.Request) {
	price := bid(r.FormValue("id"))
	gpu.Lock()
	device.Kernel(time.Millisecond)
	gpu.Unlock()
	fmt.Fprintln(w, price)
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
	go refresh()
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
