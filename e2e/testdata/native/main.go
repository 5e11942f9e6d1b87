// Native calls the functions of ../nativelib.cc, which it loads late from the
// path in LIBRARY. It plays the scenario that its argument names.
package main

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdlib.h>

static long call(const char *name, long argument) {
	static void *library;
	if (!library)
		library = dlopen(getenv("LIBRARY"), RTLD_NOW);
	return ((long (*)(long))dlsym(library, name))(argument);
}

void trace_nothing(void *);
*/
import "C"

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/gonvtx/gonvtx"
	"github.com/gonvtx/gonvtx/nvtx"
)

func call(name string, length time.Duration) int64 {
	return int64(C.call(C.CString(name), C.long(length.Microseconds())))
}

func fact(name string, value int64) { fmt.Println("fact", name, value) }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	defer gonvtx.Shutdown()
	// This has one owner, and would panic if gonvtx had called it.
	runtime.SetCgoTraceback(0, C.trace_nothing, nil, nil)
	scenarios[os.Args[1]]()
}

var scenarios = map[string]func(){
	"places": places, "stress": stress, "handler": handler, "annotate": annotate, "sessions": sessions,
}

// sessions has four goroutines open a session for each kernel. The library lets in one at a time.
func sessions() {
	together(4, func() {
		for range 10 {
			call("connect_to_driver", 20*time.Millisecond)
			nvtx.Start("kernel").End()
		}
	})
}

// annotate needs ../neighbour.c as its library.
func annotate() {
	call("annotate_in_every_way", 0)
	fact("tool_variable", int64(len(os.Getenv("NVTX_INJECTION64_PATH"))))
}

func together(count int, f func()) {
	var all sync.WaitGroup
	for range count {
		all.Go(f)
	}
	all.Wait()
}

func places() {
	call("decode", 300*time.Millisecond)
	call("work_on_a_thread", 300*time.Millisecond)
	together(2, func() { call("connect_to_driver", 300*time.Millisecond) })
}

// tickSignal is the one that gonvtx samples with.
const tickSignal = syscall.Signal(53)

// stress takes the CPU time of each of its threads as a second argument.
func stress() {
	length, err := time.ParseDuration(os.Args[2])
	check(err)
	signals := make(chan os.Signal, 100)
	signal.Notify(signals, tickSignal)
	call("decode", 0)
	together(3, func() { call("stress", length) })
	fact("cut_short", call("stress", 0))

	fact("ticks", int64(len(signals)))
	check(syscall.Kill(os.Getpid(), tickSignal))
	<-signals

	gonvtx.Shutdown()
	timers, err := os.ReadFile("/proc/self/timers")
	check(err)
	fact("timers", int64(bytes.Count(timers, []byte("ID:"))))
}

// handler takes a capture after C code has taken the signal.
func handler() {
	call("count_signals", 0)
	_, err := gonvtx.Start(gonvtx.Config{Callbacks: "all", Output: "run.json"})
	check(err)
	places()
	fact("ticks", call("count_signals", 0))
}
