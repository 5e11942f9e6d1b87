// Cropyield estimates harvests from tiles of satellite imagery.
package main

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const tiles, group = 240, 8

func bucket(w http.ResponseWriter, r *http.Request) {
	n, _ := strconv.Atoi(r.FormValue("tile"))
	latency := 3 * time.Millisecond
	if n%8 == 5 {
		latency = 40 * time.Millisecond
	}
	time.Sleep(latency)
	w.Write(bytes.Repeat([]byte{byte(n)}, 8192))
}

func fetch(store *httptest.Server, n int) []byte {
	resp, err := store.Client().Get(fmt.Sprint(store.URL, "?tile=", n))
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	tile, err := io.ReadAll(resp.Body)
	if err != nil {
		log.Fatal(err)
	}
	return tile
}

func download(store *httptest.Server, ready chan<- []byte) {
	defer close(ready)
	var wg sync.WaitGroup
	for n := range tiles {
		wg.Go(func() { ready <- fetch(store, n) })
		if n%group == group-1 {
			wg.Wait()
		}
	}
	wg.Wait()
}

func main() {
	store := httptest.NewServer(http.HandlerFunc(bucket))
	defer store.Close()
	ready := make(chan []byte, group)
	go download(store, ready)
	var sum uint32
	for tile := range ready {
		device.Kernel(1500 * time.Microsecond)
		sum += crc32.ChecksumIEEE(tile)
	}
	fmt.Println("checksum", sum)
}
