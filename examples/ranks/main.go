// Ranks is one process of a job whose processes meet after every step, as those
// of data-parallel training do. One of them forces a collection in each step,
// and so holds up the others. Start one for each rank, in the same folder:
//
//	for rank in 0 1 2; do gonvtx profile -o rank$rank ./examples/ranks -- -rank $rank & done; wait
//	gonvtx stalls rank?.*
package main

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"time"

	"github.com/gonvtx/gonvtx"
	"github.com/gonvtx/gonvtx/examples/internal/gpu"
	"github.com/gonvtx/gonvtx/nvtx"
)

var (
	rank   = flag.Int("rank", 0, "this process's number, from 0")
	size   = flag.Int("size", 3, "number of processes")
	slow   = flag.Int("slow", 1, "the rank that forces collections, or -1 for none")
	steps  = flag.Int("steps", 100, "number of steps")
	length = flag.Duration("kernel", 2*time.Millisecond, "how long each kernel runs")
	socket = flag.String("socket", "ranks.sock", "where rank 0 listens")
)

// patience is how long a rank waits for the others to start.
const patience = 2 * time.Minute

type node struct{ next *node }

// model gives each collection something to mark.
var model *node

func main() {
	defer gonvtx.Shutdown()
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "ranks:", err)
		gonvtx.Exit(1)
	}
}

func run() error {
	for range 1_000_000 {
		model = &node{model}
	}
	runtime.GC()
	device := gpu.Open()
	peers, err := connect()
	if err != nil {
		return err
	}
	for range *steps {
		if *rank == *slow {
			runtime.GC()
		}
		if err := meet(peers); err != nil {
			return err
		}
		kernel := nvtx.Start("kernel")
		err := cmp.Or(device.Launch(0, *length), device.Synchronize())
		if kernel.End(); err != nil {
			return err
		}
	}
	return nil
}

// connect joins rank 0 to each of the others.
func connect() (peers []net.Conn, err error) {
	deadline := time.Now().Add(patience)
	for *rank != 0 {
		if hub, err := net.Dial("unix", *socket); err == nil || time.Now().After(deadline) {
			return []net.Conn{hub}, err
		}
		time.Sleep(10 * time.Millisecond)
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: *socket})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	listener.SetDeadline(deadline)
	for len(peers) < *size-1 {
		peer, err := listener.Accept()
		if err != nil {
			return nil, err
		}
		peers = append(peers, peer)
	}
	return peers, nil
}

// meet returns once every rank has called it: rank 0 hears from all the others, and then answers.
func meet(peers []net.Conn) error {
	token := make([]byte, 1)
	hear := func(c net.Conn) (int, error) { return io.ReadFull(c, token) }
	tell := func(c net.Conn) (int, error) { return c.Write(token) }
	first, then := tell, hear
	if *rank == 0 {
		first, then = hear, tell
	}
	for _, turn := range []func(net.Conn) (int, error){first, then} {
		for _, peer := range peers {
			if _, err := turn(peer); err != nil {
				return err
			}
		}
	}
	return nil
}
