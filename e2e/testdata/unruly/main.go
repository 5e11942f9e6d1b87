// Unruly does things that are allowed, and that a profiler could get wrong. Its first argument says which.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/trace"
	"syscall"
	"time"

	"github.com/gonvtx/gonvtx"
)

var ctx = context.Background()

func main() {
	defer gonvtx.Shutdown()
	map[string]func(){"nest": nest, "leak": leak, "stop": stop, "exec": execAgain}[os.Args[1]]()
}

func kernel() { trace.WithRegion(ctx, "kernel", func() { time.Sleep(time.Millisecond) }) }

func nest() {
	var down func(levels int)
	down = func(levels int) {
		if levels > 0 {
			trace.WithRegion(ctx, "level", func() { down(levels - 1) })
		}
	}
	trace.WithRegion(ctx, "outer", func() { down(3000) })
}

// leak leaves more tasks open than are kept, and then ends some properly.
func leak() {
	for i := range 140_000 {
		trace.NewTask(ctx, "leaked")
		if i%20_000 == 0 {
			gonvtx.Flush()
		}
	}
	for range 100 {
		_, task := trace.NewTask(ctx, "request")
		task.End()
	}
}

type node struct{ left, right *node }

func tree(depth int) *node {
	if depth == 0 {
		return nil
	}
	return &node{tree(depth - 1), tree(depth - 1)}
}

// stop has the process stopped while it does next to nothing but wait for the collector.
func stop() {
	live := tree(17)
	script := fmt.Sprintf("sleep 0.2; kill -STOP %[1]d; sleep 1.5; kill -CONT %[1]d", os.Getpid())
	stopper := exec.Command("sh", "-c", script)
	done := make(chan error, 1)
	go func() { done <- stopper.Run() }()
	began := time.Now()
	for len(done) == 0 {
		kernel()
		runtime.GC()
	}
	kernel()
	fmt.Println("fact length", int64(time.Since(began)))
	runtime.KeepAlive(live)
}

// execAgain replaces the program with itself twice. With a second argument, it does some work first.
func execAgain() {
	if rounds := os.Getenv("ROUNDS"); len(rounds) < 2 {
		if rounds == "" && len(os.Args) > 2 {
			kernel()
			kernel()
			gonvtx.Flush()
		}
		self, _ := os.Executable()
		os.Setenv("ROUNDS", rounds+"x")
		panic(syscall.Exec(self, os.Args, os.Environ()))
	}
	for range 50 {
		kernel()
	}
}
