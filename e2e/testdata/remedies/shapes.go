package main

import (
	"context"
	"encoding/binary"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"runtime/trace"
	"time"
)

var shapes = map[string]func(){
	"camera": camera, "frame-limiter": frameLimiter, "prefetched": prefetched, "slow-start": slowStart,
	"many-helpers": manyHelpers, "fetch-loop": fetchLoop, "command-loop": commandLoop, "ticking-batcher": tickingBatcher,
	"semaphore": semaphore, "between-launches": betweenLaunches, "other-name": otherName, "momentary": momentary,
	"queue-worker": queueWorker, "minor-region": minorRegion,
}

// compute takes about a microsecond for each unit.
func compute(units int) (sum uint64) {
	for i := range uint64(units) * 600 {
		sum = (sum ^ i) * 0x9e3779b97f4a7c15
	}
	runtime.KeepAlive(sum) // most callers want only the time that it takes
	return sum
}

func capture(frames chan<- int) {
	shutter := time.NewTicker(time.Second / 60)
	for frame := range 40 {
		<-shutter.C
		frames <- frame
	}
	close(frames)
}

func camera() {
	frames := make(chan int, 4)
	go capture(frames)
	for range frames {
		compute(1000)
		kernel(2 * time.Millisecond)
	}
}

func frameLimiter() {
	start := time.Now()
	for frame := range 90 {
		compute(1000)
		kernel(2 * time.Millisecond)
		time.Sleep(time.Until(start.Add(time.Duration(frame+1) * 10 * time.Millisecond)))
	}
}

// consume launches a kernel for each item that the workers make.
func consume(length time.Duration, workers int, produce func()) {
	ready := make(chan struct{}, 4)
	for range workers {
		go func() {
			for {
				produce()
				ready <- struct{}{}
			}
		}()
	}
	for range steps {
		<-ready
		kernel(length)
	}
}

func prefetched() { consume(4*time.Millisecond, 1, func() { compute(500) }) }

func readHeader(file io.Reader) {
	var field uint32
	for binary.Read(file, binary.LittleEndian, &field) == nil {
	}
}

func slowStart() {
	model := must(os.CreateTemp("", "model"))
	defer os.Remove(model.Name())
	must(0, model.Truncate(2<<20))
	readHeader(model)
	for range 50 {
		kernel(2 * time.Millisecond)
	}
}

func crop()   { compute(400) }
func flip()   { compute(400) }
func rotate() { compute(400) }
func blur()   { compute(400) }
func tint()   { compute(400) }

func augment() {
	crop()
	flip()
	rotate()
	blur()
	tint()
}

func manyHelpers() { consume(300*time.Microsecond, 1, augment) }

func fetch(url string) {
	reply := must(http.Get(url))
	must(io.Copy(io.Discard, reply.Body))
	reply.Body.Close()
}

func newStore() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(5 * time.Millisecond)
		w.Write(text[:100])
	}))
}

func fetchLoop() {
	store := newStore()
	kernel(2 * time.Millisecond)
	for range 100 {
		fetch(store.URL)
		kernel(2 * time.Millisecond)
	}
}

func probe() { must(exec.Command("sleep", "0.01").Output()) }

func commandLoop() {
	for range steps {
		probe()
		kernel(2 * time.Millisecond)
	}
}

// tickingBatcher has a steady ticker as a camera does, but its senders wait behind it.
func tickingBatcher() {
	queue := make(chan int)
	go func() {
		for {
			queue <- 1
		}
	}()
	ticker := time.NewTicker(10 * time.Millisecond)
	for range steps {
		<-ticker.C
		<-queue
		kernel(time.Millisecond)
	}
}

func download(slots chan struct{}, url string) {
	slots <- struct{}{}
	fetch(url)
	<-slots
}

func semaphore() {
	store, slots := newStore(), make(chan struct{}, 1)
	consume(time.Millisecond, 6, func() { download(slots, store.URL) })
}

func chooseToken() { compute(40) }

// betweenLaunches leaves only gaps under 100 µs.
func betweenLaunches() {
	for range steps {
		chooseToken()
		kernel(0)
	}
}

// otherName stands in for a GPU with a region that is not named "kernel".
func otherName() {
	for range steps {
		compute(5000)
		trace.WithRegion(context.Background(), "forward", func() { time.Sleep(2 * time.Millisecond) })
	}
}

func momentary() {
	for range 3 {
		trace.WithRegion(context.Background(), "load", func() { compute(2) })
	}
}

// queueWorker has no GPU, and mostly waits for its next job.
func queueWorker() {
	for range steps {
		time.Sleep(10 * time.Millisecond)
		trace.WithRegion(context.Background(), "job", compilePattern)
	}
}

func minorRegion() {
	for range steps {
		compute(1000)
	}
	trace.WithRegion(context.Background(), "rank", func() {
		for range 8 {
			rank()
		}
	})
}
