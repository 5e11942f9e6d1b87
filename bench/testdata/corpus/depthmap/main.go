// Depthmap serves estimates of depth, which it stores compressed.
package main

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"log"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
	"github.com/klauspost/compress/zstd"
)

const clients, perClient = 3, 100

var gpu sync.Mutex
var results sync.Map

func pack(depth []byte) []byte {
	enc, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression), zstd.WithEncoderConcurrency(1))
	if err != nil {
		log.Fatal(err)
	}
	defer enc.Close()
	return enc.EncodeAll(depth, nil)
}

func handle(w http.ResponseWriter, r *http.Request) {
	id := r.FormValue("id")
	gpu.Lock()
	device.Kernel(800 * time.Microsecond)
	gpu.Unlock()
	depth := bytes.Repeat([]byte(id+"/"), 256)
	results.Store(id, pack(depth))
	fmt.Fprintln(w, crc32.ChecksumIEEE(depth))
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
