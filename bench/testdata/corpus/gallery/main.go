// Gallery embeds the pictures of an object store for a search by likeness.
package main

import (
	"bufio"
	"bytes"
	"fmt"
	"hash/crc32"
	"image"
	"image/png"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const pictures, batchSize, fetchers = 640, 4, 8

func newStore() *httptest.Server {
	var files [8]bytes.Buffer
	img := image.NewGray(image.Rect(0, 0, 96, 96))
	for n := range files {
		for i := range img.Pix {
			img.Pix[i] = uint8(i*(n+1) + i/96)
		}
		if err := png.Encode(&files[n], img); err != nil {
			log.Fatal(err)
		}
	}
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.URL.Path[1:])
		time.Sleep(4 * time.Millisecond) // This stands for the distance to the store.
		w.Write(files[n%len(files)].Bytes())
	}))
}

func fetchPicture(client *http.Client, url string) []byte {
	resp, err := client.Get(url)
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	img, err := png.Decode(bufio.NewReader(resp.Body))
	if err != nil {
		log.Fatal(err)
	}
	return img.(*image.Gray).Pix
}

func main() {
	store := newStore()
	defer store.Close()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: fetchers}}
	ready := make(chan []byte, 8*batchSize)
	for f := range fetchers {
		go func() {
			for n := f; n < pictures; n += fetchers {
				ready <- fetchPicture(client, fmt.Sprintf("%s/%d", store.URL, n))
			}
		}()
	}
	var sum uint32
	for range pictures / batchSize {
		for range batchSize {
			sum += crc32.ChecksumIEEE(<-ready)
		}
		device.Kernel(7500 * time.Microsecond)
	}
	fmt.Println("checksum", sum)
}
