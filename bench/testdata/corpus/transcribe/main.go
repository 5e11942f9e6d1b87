// Transcribe turns sound clips from an object store into text.
package main

import (
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const clips, clipBytes = 140, 32000

func serveClip(w http.ResponseWriter, r *http.Request) {
	n, _ := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/clips/"))
	time.Sleep(8 * time.Millisecond) // This stands for the distance to the store.
	pcm := make([]byte, clipBytes)
	for i := range pcm {
		pcm[i] = byte(i*(n+3) + i>>7)
	}
	w.Write(pcm)
}

func download(client *http.Client, base string, n int) []float32 {
	resp, err := client.Get(fmt.Sprintf("%s/clips/%d", base, n))
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	pcm := make([]byte, clipBytes)
	if _, err := io.ReadFull(resp.Body, pcm); err != nil {
		log.Fatal(err)
	}
	samples := make([]float32, len(pcm)/2)
	for i := range samples {
		samples[i] = float32(int16(binary.LittleEndian.Uint16(pcm[2*i:]))) / 32768
	}
	return samples
}

func prefetch(base string, ready chan<- []float32) {
	defer close(ready)
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}}
	for n := range clips {
		ready <- download(client, base, n)
	}
}

func recognize(samples []float32) (crossings int) {
	device.Kernel(2500 * time.Microsecond)
	for i := 1; i < len(samples); i++ {
		if samples[i-1]*samples[i] < 0 {
			crossings++
		}
	}
	return crossings
}

func main() {
	store := httptest.NewServer(http.HandlerFunc(serveClip))
	defer store.Close()
	ready := make(chan []float32, 8)
	go prefetch(store.URL, ready)
	sum := 0
	for samples := range ready {
		sum += recognize(samples)
	}
	fmt.Println("checksum", sum)
}
