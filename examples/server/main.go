// Server answers each request with one kernel, and makes garbage as it decodes
// the request. It shows the ways to watch a program that does not end.
//
// A window, for which the program needs no change:
//
//	gonvtx profile --delay 2s --duration 3s --between request ./examples/server -- -clients 2
//
// A recording on request, for which it serves hooks/web:
//
//	go run ./examples/server -clients 2
//	curl -o live.json 'http://localhost:6060/debug/gonvtx?seconds=3'
//	gonvtx stalls --between request live.json
//
// Metrics, of a server that is healthy for its first minute:
//
//	gonvtx watch --every 5s ./examples/server -- -clients 2 -garbage-after 1m
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"runtime/debug"
	"runtime/trace"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gonvtx/gonvtx/examples/internal/gpu"
	"github.com/gonvtx/gonvtx/hooks/web"
	"github.com/gonvtx/gonvtx/nvtx"
)

var (
	address = flag.String("listen", "localhost:6060", "where to serve; anyone who can reach it can take a recording")
	clients = flag.Int("clients", 0, "number of built-in clients, which keep the server busy")
	words   = flag.Int("words", 300_000, "size of the vocabulary, which stays alive")
	answers = flag.Int64("answers", 0, "stop after this many answers, and print the time and the GC's cycles")
	healthy = flag.Duration("garbage-after", 0, "make no garbage for this long")

	requestTokens = flag.Int("tokens", 2000, "tokens in a request, each of which makes garbage")
	kernelLength  = flag.Duration("kernel", 500*time.Microsecond, "how long a request's kernel runs")
	clientPause   = flag.Duration("pause", 2*time.Millisecond, "how long a client waits between requests")
	bareTrace     = flag.Bool("trace", false, "run Go's tracer and drop its output, to measure its cost")
)

var domain = nvtx.NewDomain("server")

type model struct {
	vocabulary []*string
	mu         sync.Mutex // one kernel at a time
	device     gpu.Device
	answered   atomic.Int64
	done       func()
	started    time.Time
	prepared   []*token // what requests use until the server starts to make garbage
}

type token struct {
	word      *string
	embedding []float32
}

func newModel() *model {
	m := &model{device: gpu.Open(), started: time.Now()}
	for i := range max(*words, *requestTokens) {
		m.vocabulary = append(m.vocabulary, new(fmt.Sprint("word", i)))
	}
	m.prepared = m.decode()
	return m
}

// decode is the culprit: it allocates every token afresh.
func (m *model) decode() (tokens []*token) {
	for i := range *requestTokens {
		tokens = append(tokens, &token{m.vocabulary[i], make([]float32, 64)})
	}
	return tokens
}

func (m *model) infer() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	defer domain.Start("kernel").End()
	return cmp.Or(m.device.Launch(0, *kernelLength), m.device.Synchronize())
}

func (m *model) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	defer domain.Start("request").End()
	tokens := m.prepared
	if time.Since(m.started) >= *healthy {
		tokens = m.decode()
	}
	if err := m.infer(); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	fmt.Fprintln(w, len(tokens), "tokens")
	if m.answered.Add(1) == *answers {
		m.done()
	}
}

func keepAsking(ctx context.Context, url string) {
	client := &http.Client{Transport: new(http.Transport)} // with a connection of its own
	for ; ctx.Err() == nil; time.Sleep(*clientPause) {
		if response, err := client.Get(url); err == nil {
			io.Copy(io.Discard, response.Body)
			response.Body.Close()
		}
	}
}

func main() {
	flag.Parse()
	if *bareTrace {
		if err := trace.Start(io.Discard); err != nil {
			log.Fatal(err)
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	mux := http.NewServeMux()
	m := newModel()
	m.done = stop
	mux.Handle("/infer", m)
	mux.Handle("/debug/gonvtx", web.Handler())

	listener, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	url := "http://" + listener.Addr().String()
	fmt.Println("serving on", url)
	for range *clients {
		go keepAsking(ctx, url+"/infer")
	}
	began := time.Now()
	server := &http.Server{Handler: mux}
	context.AfterFunc(ctx, func() { server.Close() })
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		log.Fatal(err)
	}
	if *answers > 0 {
		var stats debug.GCStats
		debug.ReadGCStats(&stats)
		fmt.Println("RESULT", time.Since(began), stats.NumGC)
	}
}
