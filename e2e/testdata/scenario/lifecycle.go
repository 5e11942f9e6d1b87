package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/trace"
	"sync"
	"time"

	"github.com/gonvtx/gonvtx"
	a "github.com/gonvtx/gonvtx/e2e/testdata/scenario/a/util"
	b "github.com/gonvtx/gonvtx/e2e/testdata/scenario/b/util"
	"github.com/gonvtx/gonvtx/nvtx"
)

func init() {
	scenarios["windows"] = windows
	scenarios["activate-race"] = activateRace
	scenarios["regions"] = regions
	scenarios["stray-stop"] = strayStop
	scenarios["trace-pipe"] = tracePipe
	scenarios["orphan"] = orphan
	scenarios["namesakes"] = func() { b.Load(); a.Load(); a.Store() }
}

// windows takes a recording, and then several captures with a tool that was hidden at first.
func windows() {
	os.Setenv("NVTX_INJECTION64_PATH", os.Getenv("LATE_TOOL"))
	for _, config := range []gonvtx.Config{{Writer: io.Discard}, {Callbacks: "all"}, {Writer: io.Discard}, {Callbacks: "all"}} {
		c, err := gonvtx.Start(config)
		must(err)
		domain.Pop() // the one from the capture before
		domain.Mark("", nvtx.Message(registered), nvtx.Category(category))
		domain.Mark("cached")
		runtime.GC()
		domain.Push("across")
		must(c.Stop())
		domain.Mark("between")
		runtime.GC()
	}
	fact("last_pop", domain.Pop())
	fact("extra_pop", domain.Pop())
}

func activateRace() {
	os.Setenv("GO_NVTX_OUTPUT", os.DevNull)
	os.Setenv("CUDA_INJECTION64_PATH", "none") // so that Shutdown has something to do either way
	var wg sync.WaitGroup
	wg.Go(func() { nvtx.Activate() })
	time.Sleep(time.Duration(os.Getpid()%20) * 20 * time.Microsecond)
	gonvtx.Shutdown()
	wg.Wait()
	fmt.Println("still running:", trace.IsEnabled(), nvtx.IsActive())
}

func regions() {
	ctx, task := trace.NewTask(context.Background(), "request")
	fact("goroutine", goroutineID())
	for i := range 5 {
		trace.WithRegion(ctx, "outer", func() {
			defer trace.StartRegion(ctx, "inner").End()
			domain.Mark("within")
			gonvtx.Flush()
		})
		trace.Logf(ctx, "step", "%d", i)
		runtime.GC()
	}
	var wg sync.WaitGroup
	wg.Go(func() {
		trace.StartRegion(ctx, "never ended")
		task.End()
	})
	wg.Wait()
	trace.StartRegion(ctx, "open at Shutdown")
}

func strayStop() {
	countCycles(func() {
		trace.Stop()
		runtime.GC()
		for !trace.IsEnabled() {
			time.Sleep(time.Millisecond)
		}
		gonvtx.Flush()
		for range 20 {
			runtime.GC()
		}
	})
}

func tracePipe() {
	gonvtx.Flush()
	r, w := io.Pipe()
	must(trace.Start(w))
	go io.Copy(io.Discard, r)
	trace.Stop()
	countCycles(runtime.GC)
}

// orphan starts a child that only begins once this process has gone.
func orphan() {
	domain.Mark("parent")
	child := exec.Command("/bin/sh", "-c", `read x; "$0" ending return; : >done`, os.Args[0])
	_, err := child.StdinPipe()
	must(err)
	must(child.Start())
}
