package main

import (
	"encoding/json"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

type request chan struct{}

// collect waits for batches to fill that never do.
func collect(requests <-chan request, batches chan<- []request) {
	for first := range requests {
		batch, deadline := []request{first}, time.After(wait/2)
		for isOpen := true; isOpen; {
			select {
			case r := <-requests:
				batch = append(batch, r)
			case <-deadline:
				isOpen = false
			}
		}
		batches <- batch
	}
}

func infer(batches <-chan []request) {
	for batch := range batches {
		kernel(500 * time.Microsecond)
		for _, r := range batch {
			close(r)
		}
	}
}

// batcher serves that many clients, each of which pauses between its requests.
func batcher(clients int, pause time.Duration) {
	requests, batches := make(chan request, clients), make(chan []request)
	go collect(requests, batches)
	go infer(batches)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go http.Serve(listener, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		r := make(request)
		requests <- r
		<-r
	}))
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	for range clients {
		go func() {
			for {
				must(client.Get("http://" + listener.Addr().String())).Body.Close()
				time.Sleep(pause)
			}
		}()
	}
	time.Sleep(runLength)
}

// scratchFile is in the working directory, since a temporary folder may be in memory.
func scratchFile(content []byte) *os.File {
	f := must(os.CreateTemp(".", "culprits"))
	os.Remove(f.Name())
	must(f.Write(content))
	return f
}

func readShards(f *os.File, buffer []byte, ready chan<- int) {
	for {
		ready <- must(f.ReadAt(buffer, 0))
	}
}

func file() {
	buffer, ready := make([]byte, 64<<20), make(chan int)
	go readShards(scratchFile(buffer), buffer, ready)
	for range steps {
		<-ready
		kernel(500 * time.Microsecond)
	}
}

func gather(vectors []byte) (sum byte) {
	for range 16 {
		sum += vectors[rand.IntN(len(vectors))]
	}
	return sum
}

// mappedFile indexes a file that is not in memory.
func mappedFile() {
	const size = 128 << 20
	f := scratchFile(make([]byte, size))
	f.Sync()
	unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED)
	vectors := must(unix.Mmap(int(f.Fd()), 0, size, unix.PROT_READ, unix.MAP_SHARED))
	unix.Madvise(vectors, unix.MADV_RANDOM)
	for range steps {
		runtime.KeepAlive(gather(vectors))
		kernel(500 * time.Microsecond)
	}
}

var metadata = []byte("[" + strings.Repeat(`"token",`, 60_000) + `"end"]`)

func loadMetadata() (vocabulary []string) {
	json.Unmarshal(metadata, &vocabulary)
	return vocabulary
}

// frontEnd parses for each request, while its child waits on a pipe.
func frontEnd() {
	child := exec.Command(must(os.Executable()), "runner")
	requests, replies := must(child.StdinPipe()), must(child.StdoutPipe())
	must(child, child.Start())
	message := []byte{0}
	for range steps {
		loadMetadata()
		must(requests.Write(message))
		must(replies.Read(message))
	}
	requests.Close()
	must(child, child.Wait())
}

func runner() {
	message := []byte{0}
	for {
		if _, err := os.Stdin.Read(message); err != nil {
			return
		}
		kernel(2 * time.Millisecond)
		must(os.Stdout.Write(message))
	}
}
