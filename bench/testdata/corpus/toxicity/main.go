// Toxicity serves scores for comments and keeps a record of each.
package main

import (
	"fmt"
	"hash/crc32"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
)

const clients, perClient = 12, 20

type job struct {
	text  string
	score chan uint32
}

var jobs = make(chan job, clients)
var ledger = httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(3 * time.Millisecond) }))

func audit(text string) {
	resp, err := client.Post(ledger.URL, "text/plain", strings.NewReader(text))
	if err != nil {
		log.Fatal(err)
	}
	resp.Body.Close()
}

func work() {
	for j := range jobs {
		device.Kernel(1500 * time.Microsecond)
		audit(j.text)
		j.score <- crc32.ChecksumIEEE([]byte(j.text))
	}
}

func handle(w http.ResponseWriter, r *http.Request) {
	j := job{r.FormValue("id"), make(chan uint32, 1)}
	jobs <- j
	fmt.Fprintln(w, <-j.score)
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
	go work()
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
