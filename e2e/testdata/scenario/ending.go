package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/gonvtx/gonvtx"
	"github.com/gonvtx/gonvtx/nvtx"
)

func init() {
	scenarios["ending"] = ending
	scenarios["parent"] = parent
	scenarios["unattached"] = unattached
}

func ending() {
	sayAtExit()
	for range 1000 {
		domain.Start("work").End()
	}
	runtime.GC()
	switch os.Args[2] {
	case "panic":
		panic("planned")
	case "exit":
		gonvtx.Shutdown()
		gonvtx.Exit(3)
	case "signal":
		gonvtx.ShutdownOnSignal()
		syscall.Kill(os.Getpid(), syscall.SIGTERM)
		time.Sleep(time.Minute)
	case "kill":
		gonvtx.Flush()
		domain.Start("open")
		time.Sleep(time.Second) // for the periodic flush
		syscall.Kill(os.Getpid(), syscall.SIGKILL)
	case "busy":
		busy(os.Args[3:])
	}
}

// busy shuts down, twice at once, under goroutines that annotate and call the libraries.
func busy(libraries []string) {
	for range 4 {
		go func() {
			for {
				r := domain.Start("busy")
				nvtx.Push("busy")
				for _, path := range libraries {
					callLibrary(path, "work")
				}
				nvtx.Pop()
				r.End()
			}
		}()
	}
	time.Sleep(20 * time.Millisecond)
	var wg sync.WaitGroup
	wg.Go(gonvtx.Shutdown)
	wg.Go(gonvtx.Shutdown)
	wg.Wait()
	time.Sleep(100 * time.Millisecond)
	fact("survived", 1)
}

// parent starts one child with its own environment and one with a bare one.
func parent() {
	domain.Mark("parent before")
	gonvtx.Flush()
	for _, env := range [][]string{nil, {"GO_NVTX_OUTPUT=" + os.Getenv("GO_NVTX_OUTPUT")}} {
		child := exec.Command(os.Args[0], "ending", "return")
		child.Env, child.Stderr = env, os.Stderr
		must(child.Run())
		fact(fmt.Sprint("child_", len(env)), child.Process.Pid)
	}
	domain.Mark("parent after")
}

func unattached() {
	os.Setenv("NVTX_INJECTION64_PATH", os.Getenv("LATE_TOOL"))
	for range 100 {
		callLibrary(os.Args[2], "work")
	}
}
