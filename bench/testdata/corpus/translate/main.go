// Translate serves translations of the sentences that a few editors type.
package main

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"math/rand"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gonvtx/gonvtx/examples/corpus/device"
	"golang.org/x/text/unicode/norm"
)

const editors, sentences = 3, 20

var gpu sync.Mutex

func infer(words []string) []string {
	gpu.Lock()
	defer gpu.Unlock()
	device.Kernel(3 * time.Millisecond)
	slices.Reverse(words)
	return words
}

func handleTranslate(w http.ResponseWriter, r *http.Request) {
	words := strings.Fields(norm.NFC.String(r.FormValue("text")))
	json.NewEncoder(w).Encode(infer(words))
}

func editor(client *http.Client, url string, id int) (sum uint32) {
	rng := rand.New(rand.NewSource(int64(id)))
	for n := range sentences {
		time.Sleep(time.Duration(30+rng.Intn(50)) * time.Millisecond) // The editor types.
		resp, err := client.PostForm(url, map[string][]string{"text": {fmt.Sprintf("voilà la phrase %d du chapitre %d", n, id)}})
		if err != nil {
			log.Fatal(err)
		}
		body, err := io.ReadAll(resp.Body)
		resp.Body.Close()
		if err != nil {
			log.Fatal(err)
		}
		sum += crc32.ChecksumIEEE(body)
	}
	return sum
}

func main() {
	server := httptest.NewServer(http.HandlerFunc(handleTranslate))
	defer server.Close()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: editors}}
	var sum atomic.Uint32
	var wg sync.WaitGroup
	start := time.Now()
	for id := range editors {
		wg.Go(func() { sum.Add(editor(client, server.URL, id)) })
	}
	wg.Wait()
	fmt.Printf("rate %.1f\n", editors*sentences/time.Since(start).Seconds())
	fmt.Println("checksum", sum.Load())
}
