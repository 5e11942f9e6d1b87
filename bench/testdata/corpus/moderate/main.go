// Moderate serves toxicity scores for chat messages under the policy of a site.
package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
	"gopkg.in/yaml.v3"
)

const clients, perClient = 4, 90

type rule struct {
	Term   string `yaml:"term"`
	Weight int    `yaml:"weight"`
}

var (
	policyText []byte
	gpu        sync.Mutex
)

func policy() map[string]int {
	var rules []rule
	if err := yaml.Unmarshal(policyText, &rules); err != nil {
		log.Fatal(err)
	}
	weights := make(map[string]int, len(rules))
	for _, r := range rules {
		weights[r.Term] = r.Weight
	}
	return weights
}

func handleMessage(w http.ResponseWriter, r *http.Request) {
	text, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	weights, score := policy(), 0
	for _, word := range strings.Fields(string(text)) {
		score += weights[word]
	}
	gpu.Lock()
	device.Kernel(700 * time.Microsecond)
	gpu.Unlock()
	fmt.Fprintln(w, score)
}

func main() {
	for i := range 500 {
		policyText = fmt.Appendf(policyText, "- term: word%d\n  weight: %d\n", i, i%9)
	}
	server := httptest.NewServer(http.HandlerFunc(handleMessage))
	defer server.Close()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	var sum atomic.Int64
	var wg sync.WaitGroup
	start := time.Now()
	for c := range clients {
		wg.Go(func() {
			for i := range perClient {
				resp, err := client.Post(server.URL, "text/plain", strings.NewReader(fmt.Sprintf("you are word%d and word%d", i, c*i)))
				if err != nil {
					log.Fatal(err)
				}
				var score int64
				if _, err := fmt.Fscanln(resp.Body, &score); err != nil {
					log.Fatal(err)
				}
				resp.Body.Close()
				sum.Add(score)
			}
		})
	}
	wg.Wait()
	fmt.Printf("rate %.1f\n", clients*perClient/time.Since(start).Seconds())
	fmt.Println("checksum", sum.Load())
}
