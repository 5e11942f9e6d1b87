// Sharer uses runtime/trace and runtime/pprof beside a flight recorder, as a
// program does beside gonvtx, and prints what it sees.
package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"runtime/pprof"
	"runtime/trace"
	_ "unsafe" // for go:linkname
)

//go:linkname shared gonvtx.cpuProfileShared
var shared bool

//go:linkname hook gonvtx.cpuProfileHook
var hook func(wanted bool)

func must(err error) {
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func main() {
	fmt.Println("patched", shared)
	if !shared {
		return
	}
	hook = func(wanted bool) { fmt.Println("wanted", wanted) }
	var profile bytes.Buffer
	must(pprof.StartCPUProfile(&profile))
	fmt.Println("second profile refused", pprof.StartCPUProfile(io.Discard) != nil)
	pprof.StopCPUProfile()
	pprof.StopCPUProfile()
	fmt.Println("profile written", profile.Len() > 0)

	recorder := trace.NewFlightRecorder(trace.FlightRecorderConfig{})
	must(recorder.Start())
	trace.Stop()
	fmt.Println("tracing after a stray Stop", trace.IsEnabled())

	r, w := io.Pipe()
	must(trace.Start(w))
	fmt.Println("second trace refused", trace.Start(io.Discard) != nil)
	read := make(chan []byte)
	go func() {
		content, _ := io.ReadAll(r)
		read <- content
	}()
	trace.Stop()
	trace.Stop()
	w.Close()
	fmt.Println("tracing after two Stops", trace.IsEnabled())
	recorder.Stop()
	must(os.WriteFile("trace.out", <-read, 0o666))
}
