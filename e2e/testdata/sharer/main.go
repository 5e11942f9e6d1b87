// Sharer uses the runtime's own tools, and prints what it sees. After gonvtx
// build, nothing in that may show the hooks.
package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"strings"
	"sync"
)

func must(err error) {
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func main() {
	countGoroutines()
	profile()
	recordFlight()
	traceIntoPipe()
	countMemory()
}

func countGoroutines() {
	dump := make([]byte, 1<<20)
	dump = dump[:runtime.Stack(dump, true)]
	profiled, _ := runtime.GoroutineProfile(make([]runtime.StackRecord, 100))
	fmt.Println("goroutines", runtime.NumGoroutine(), 1+bytes.Count(dump, []byte("\n\n")), profiled)
}

// A heldWriter holds the trace's reader up for as long as its lock is held.
type heldWriter struct{ sync.Mutex }

func (w *heldWriter) Write(p []byte) (int, error) {
	w.Lock()
	defer w.Unlock()
	return len(p), nil
}

// countMemory makes the tracer map buffers, which nobody reads meanwhile.
func countMemory() {
	const logBytes = 16 << 20
	var before, after runtime.MemStats
	var w heldWriter
	runtime.ReadMemStats(&before)
	must(trace.Start(&w))
	w.Lock()
	text := strings.Repeat("x", 1<<10)
	for range logBytes / len(text) {
		trace.Log(context.Background(), "", text)
	}
	runtime.ReadMemStats(&after)
	w.Unlock()
	trace.Stop()
	fmt.Println("the tracer's memory counts", after.OtherSys > before.OtherSys+logBytes/2)
}

func profile() {
	var written bytes.Buffer
	runtime.SetCPUProfileRate(500)
	must(pprof.StartCPUProfile(&written))
	fmt.Println("second profile refused", pprof.StartCPUProfile(io.Discard) != nil)
	pprof.StopCPUProfile()
	pprof.StopCPUProfile()
	must(os.WriteFile("cpu.pprof", written.Bytes(), 0o666))
}

func recordFlight() {
	recorder := trace.NewFlightRecorder(trace.FlightRecorderConfig{})
	must(recorder.Start())
	trace.Log(context.Background(), "", "in flight")
	runtime.GC()
	var written bytes.Buffer
	_, err := recorder.WriteTo(&written)
	must(err)
	recorder.Stop()
	fmt.Println("flight recorded", bytes.HasPrefix(written.Bytes(), []byte("go 1.")), bytes.Contains(written.Bytes(), []byte("in flight")))
}

func traceIntoPipe() {
	trace.Stop()
	r, w := io.Pipe()
	must(trace.Start(w))
	fmt.Println("second trace refused", trace.Start(io.Discard) != nil)
	read := make(chan []byte)
	go func() {
		content, _ := io.ReadAll(r)
		read <- content
	}()
	runtime.GC()
	trace.Stop()
	trace.Stop()
	w.Close()
	content := <-read
	fmt.Println("trace written", bytes.HasPrefix(content, []byte("go 1.")), bytes.Count(content, []byte(" trace\x00\x00\x00")))
	runtime.GC()
}
