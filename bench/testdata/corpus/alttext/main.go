// Alttext serves descriptions of icons.
package main

import (
	"fmt"
	"hash/crc32"
	"image"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
	"golang.org/x/image/draw"
)

const clients, perClient = 10, 30

var gpu sync.Mutex

func handle(w http.ResponseWriter, r *http.Request) {
	icon := image.NewGray(image.Rect(0, 0, 64, 64))
	copy(icon.Pix, strings.Repeat(r.FormValue("id"), 1000))
	input := image.NewRGBA(image.Rect(0, 0, 96, 96))
	draw.BiLinear.Scale(input, input.Rect, icon, icon.Rect, draw.Src, nil)
	gpu.Lock()
	device.Kernel(4 * time.Millisecond)
	gpu.Unlock()
	fmt.Fprintln(w, crc32.ChecksumIEEE(input.Pix))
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
