// Sentiment serves the sentiment of short reviews, which it scores in batches.
package main

import (
	"bytes"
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
	"golang.org/x/text/unicode/norm"
)

const maxBatch, batchWindow = 32, 8 * time.Millisecond
const clients, perClient = 6, 110

type review struct {
	text  []byte
	label chan uint32
}

var queue = make(chan review, maxBatch)

func collect() []review {
	batch := []review{<-queue}
	deadline := time.After(batchWindow)
	for len(batch) < maxBatch {
		select {
		case r := <-queue:
			batch = append(batch, r)
		case <-deadline:
			return batch
		}
	}
	return batch
}

func scoreBatches() {
	for {
		batch := collect()
		device.Kernel(time.Millisecond + time.Duration(len(batch))*200*time.Microsecond)
		for _, r := range batch {
			r.label <- crc32.ChecksumIEEE(r.text) % 5
		}
	}
}

func handleReview(w http.ResponseWriter, r *http.Request) {
	text, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	item := review{bytes.ToLower(norm.NFKC.Bytes(text)), make(chan uint32, 1)}
	queue <- item
	fmt.Fprintln(w, <-item.label)
}

func main() {
	go scoreBatches()
	server := httptest.NewServer(http.HandlerFunc(handleReview))
	defer server.Close()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	var sum atomic.Int64
	var wg sync.WaitGroup
	start := time.Now()
	for c := range clients {
		wg.Go(func() {
			for i := range perClient {
				resp, err := client.Post(server.URL, "text/plain", strings.NewReader(fmt.Sprintf("Café %d was lovely on visit %d", c, i)))
				if err != nil {
					log.Fatal(err)
				}
				var label int64
				if _, err := fmt.Fscanln(resp.Body, &label); err != nil {
					log.Fatal(err)
				}
				resp.Body.Close()
				sum.Add(label)
			}
		})
	}
	wg.Wait()
	fmt.Printf("rate %.1f\n", clients*perClient/time.Since(start).Seconds())
	fmt.Println("checksum", sum.Load())
}
