package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gonvtx/gonvtx"
	"github.com/gonvtx/gonvtx/nvtx"
)

// serve answers about that many requests a second for ten seconds, on loopback.
// One goroutine does the work of each in a range. It prints the recording's MB
// a second, and the rate that it reached.
func serve(rate int) {
	const length, clients = 10 * time.Second, 32
	jobs := make(chan chan int)
	go func() {
		for reply := range jobs {
			r := nvtx.Start("infer")
			reply <- 1
			r.End()
		}
	}()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		reply := make(chan int, 1)
		jobs <- reply
		fmt.Fprint(w, <-reply)
	}))
	defer server.Close()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	var served atomic.Int64
	var wg sync.WaitGroup
	start := time.Now()
	for range clients {
		wg.Go(func() {
			for next := start; time.Since(start) < length; time.Sleep(time.Until(next)) {
				response, err := client.Get(server.URL)
				if err != nil {
					log.Fatal(err)
				}
				io.Copy(io.Discard, response.Body)
				response.Body.Close()
				served.Add(1)
				next = next.Add(clients * time.Second / time.Duration(rate))
			}
		})
	}
	wg.Wait()
	gonvtx.Shutdown()
	info, err := os.Stat(os.Getenv("GO_NVTX_OUTPUT"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("RESULT", float64(info.Size())/1e6/length.Seconds(), float64(served.Load())/length.Seconds())
}
