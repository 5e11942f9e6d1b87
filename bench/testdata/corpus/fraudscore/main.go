// Fraudscore serves the risk of card payments to merchants who hold a key.
package main

import (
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
	"golang.org/x/crypto/bcrypt"
)

const clients, perClient, apiKey = 3, 48, "example-merchant-key"

var (
	gpu     sync.Mutex
	keyHash = hashKey(apiKey)
)

func hashKey(key string) []byte {
	hash, err := bcrypt.GenerateFromPassword([]byte(key), 8)
	if err != nil {
		log.Fatal(err)
	}
	return hash
}

func authorized(key string) bool {
	return bcrypt.CompareHashAndPassword(keyHash, []byte(key)) == nil
}

func handlePayment(w http.ResponseWriter, r *http.Request) {
	if !authorized(r.Header.Get("X-Api-Key")) {
		http.Error(w, "unknown key", http.StatusUnauthorized)
		return
	}
	var payment struct{ Merchant, Cents int }
	if err := json.NewDecoder(r.Body).Decode(&payment); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	gpu.Lock()
	device.Kernel(2 * time.Millisecond)
	gpu.Unlock()
	fmt.Fprintln(w, (payment.Cents*7+payment.Merchant)%100)
}

func merchant(client *http.Client, url string, id int) (sum uint32) {
	for n := range perClient {
		req, err := http.NewRequest("POST", url, strings.NewReader(fmt.Sprintf(`{"Merchant":%d,"Cents":%d}`, id, 199*n)))
		if err != nil {
			log.Fatal(err)
		}
		req.Header.Set("X-Api-Key", apiKey)
		resp, err := client.Do(req)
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
	server := httptest.NewServer(http.HandlerFunc(handlePayment))
	defer server.Close()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	var sum atomic.Uint32
	var wg sync.WaitGroup
	start := time.Now()
	for id := range clients {
		wg.Go(func() { sum.Add(merchant(client, server.URL, id)) })
	}
	wg.Wait()
	fmt.Printf("rate %.1f\n", clients*perClient/time.Since(start).Seconds())
	fmt.Println("checksum", sum.Load())
}
