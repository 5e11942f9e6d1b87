// Rerank serves relevance scores for pairs of a query and a passage.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const clients, perClient = 6, 40

type pair struct{ Query, Passage string }

type job struct {
	overlap int
	score   chan int
}

var jobs = make(chan job, 16)

func runModel() {
	for j := range jobs {
		device.Kernel(5 * time.Millisecond)
		j.score <- j.overlap * 7
	}
}

func handleScore(w http.ResponseWriter, r *http.Request) {
	var p pair
	if err := json.NewDecoder(r.Body).Decode(&p); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	j := job{score: make(chan int, 1)}
	for _, word := range strings.Fields(p.Query) {
		j.overlap += strings.Count(p.Passage, word)
	}
	jobs <- j
	fmt.Fprintln(w, <-j.score)
}

func ask(client *http.Client, url string, n int) (score int64) {
	body, _ := json.Marshal(pair{fmt.Sprint("river bank ", n%10), strings.Repeat(fmt.Sprint("the river floods in year ", n, " "), 1+n%9)})
	resp, err := client.Post(url, "application/json", bytes.NewReader(body))
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	if _, err := fmt.Fscanln(resp.Body, &score); err != nil {
		log.Fatal(err)
	}
	return score
}

func main() {
	go runModel()
	server := httptest.NewServer(http.HandlerFunc(handleScore))
	defer server.Close()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	var sum atomic.Int64
	var wg sync.WaitGroup
	start := time.Now()
	for c := range clients {
		wg.Go(func() {
			for i := range perClient {
				sum.Add(ask(client, server.URL, c*perClient+i))
			}
		})
	}
	wg.Wait()
	fmt.Printf("rate %.1f\n", clients*perClient/time.Since(start).Seconds())
	fmt.Println("checksum", sum.Load())
}
