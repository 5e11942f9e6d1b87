// Receipts serves the text that it reads in scans of receipts.
package main

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"image"
	"image/jpeg"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
	"golang.org/x/image/draw"
)

const clients, perClient = 8, 25

type engine struct{ mu sync.Mutex }

var ocr engine

var scan = func() []byte {
	img := image.NewGray(image.Rect(0, 0, 384, 512))
	for i := range img.Pix {
		img.Pix[i] = uint8(i % 384 * (i / 384) >> 5)
	}
	var file bytes.Buffer
	if err := jpeg.Encode(&file, img, nil); err != nil {
		log.Fatal(err)
	}
	return file.Bytes()
}()

func (e *engine) read(data []byte) (uint32, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	src, err := jpeg.Decode(bytes.NewReader(data))
	if err != nil {
		return 0, err
	}
	page := image.NewRGBA(image.Rect(0, 0, 192, 256))
	draw.ApproxBiLinear.Scale(page, page.Rect, src, src.Bounds(), draw.Src, nil)
	device.Kernel(1500 * time.Microsecond)
	return crc32.ChecksumIEEE(page.Pix), nil
}

func handleScan(w http.ResponseWriter, r *http.Request) {
	data, err := io.ReadAll(r.Body)
	var text uint32
	if err == nil {
		text, err = ocr.read(data)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	fmt.Fprintln(w, text)
}

func upload(client *http.Client, url string, _ int) (sum uint32) {
	for range perClient {
		resp, err := client.Post(url, "image/jpeg", bytes.NewReader(scan))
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
	server := httptest.NewServer(http.HandlerFunc(handleScan))
	defer server.Close()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	var sum atomic.Uint32
	var wg sync.WaitGroup
	start := time.Now()
	for id := range clients {
		wg.Go(func() { sum.Add(upload(client, server.URL, id)) })
	}
	wg.Wait()
	fmt.Printf("rate %.1f\n", clients*perClient/time.Since(start).Seconds())
	fmt.Println("checksum", sum.Load())
}
