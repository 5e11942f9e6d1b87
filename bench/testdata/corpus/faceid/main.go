// Faceid serves matches of faces against enrolled templates.
package main

import (
	"bytes"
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

const clients, perClient = 2, 350

var gpu sync.Mutex
var record = bytes.Repeat([]byte("template"), 1024)
var directory = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Write(record) }))

func enrolled(id string) []byte {
	resp, err := directory.Client().Get(directory.URL + "/people/" + id)
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	template := make([]byte, 512)
	_, err = io.ReadFull(resp.Body, template)
	if err != nil {
		log.Fatal(err)
	}
	return append(template, id...)
}

func handle(w http.ResponseWriter, r *http.Request) {
	template := enrolled(r.FormValue("id"))
	gpu.Lock()
	device.Kernel(500 * time.Microsecond)
	gpu.Unlock()
	fmt.Fprintln(w, crc32.ChecksumIEEE(template))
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
