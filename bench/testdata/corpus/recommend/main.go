// Recommend serves product suggestions from the features that a store keeps on each shopper.
package main

import (
	"crypto/sha256"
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

const clients, perClient = 16, 28

var (
	gpu          sync.Mutex
	featureStore = httptest.NewServer(http.HandlerFunc(serveFeatures))
	storeClient  = &http.Client{Transport: &http.Transport{MaxConnsPerHost: 2, MaxIdleConnsPerHost: 32}}
)

func serveFeatures(w http.ResponseWriter, r *http.Request) {
	time.Sleep(5 * time.Millisecond) // This stands for the distance to the store.
	features := sha256.Sum256([]byte(r.URL.Path))
	w.Write(features[:])
}

func lookupShopper(id string) ([]byte, error) {
	resp, err := storeClient.Get(featureStore.URL + "/shoppers/" + id)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return io.ReadAll(resp.Body)
}

func handleSuggest(w http.ResponseWriter, r *http.Request) {
	features, err := lookupShopper(r.FormValue("shopper"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	gpu.Lock()
	device.Kernel(800 * time.Microsecond)
	gpu.Unlock()
	fmt.Fprintln(w, crc32.ChecksumIEEE(features)%1000)
}

func browse(client *http.Client, url string, id int) (sum uint32) {
	for n := range perClient {
		resp, err := client.Get(fmt.Sprintf("%s/?shopper=%d", url, id*perClient+n))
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
	server := httptest.NewServer(http.HandlerFunc(handleSuggest))
	defer server.Close()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	var sum atomic.Uint32
	var wg sync.WaitGroup
	start := time.Now()
	for id := range clients {
		wg.Go(func() { sum.Add(browse(client, server.URL, id)) })
	}
	wg.Wait()
	fmt.Printf("rate %.1f\n", clients*perClient/time.Since(start).Seconds())
	fmt.Println("checksum", sum.Load())
}
