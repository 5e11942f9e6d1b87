package main

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>

static void (*peer_loop)(const char *, long);

static int load_peer(const char *path) {
	void *peer = dlopen(path, RTLD_NOW);
	if (!peer)
		return 0;
	((void (*)(void))dlsym(peer, "peer_start"))();
	peer_loop = dlsym(peer, "peer_loop");
	return 1;
}

static void in_c(const char *what, long n) { peer_loop(what, n); }
static void nothing(void) {}
*/
import "C"

import (
	"fmt"
	"log"
	"slices"

	"github.com/gonvtx/gonvtx/nvtx"
)

const turns = 41

var domain = nvtx.NewDomain("bench")

var loops = map[string]func(n int){
	"mark": func(n int) {
		for range n {
			domain.Mark("message")
		}
	},
	"pair": func(n int) {
		for range n {
			domain.Start("message").End()
		}
	},
	"pushpop": func(n int) {
		for range n {
			domain.Push("message")
			domain.Pop()
		}
	},
}

// annotate takes turns with C, so that both see the same machine. It prints the
// medians of Go's time, C's time, their ratio, and an empty cgo call's time.
func annotate(peer, what string, goroutines, calls int) {
	if C.load_peer(C.CString(peer)) == 0 {
		log.Fatal(C.GoString(C.dlerror()))
	}
	cWhat := C.CString(what)
	timed := func(calls int, loop func(int)) float64 {
		return float64(inParallel(goroutines, func() { loop(calls) })) / float64(calls)
	}
	var inGo, inC, ratios, empty []float64
	for turn := range turns {
		calls := calls + turn*calls/turns // so that the tool's flushes do not keep step with one side
		inGo = append(inGo, timed(calls, loops[what]))
		inC = append(inC, timed(calls, func(n int) { C.in_c(cWhat, C.long(n)) }))
		ratios = append(ratios, inGo[turn]/inC[turn])
		empty = append(empty, timed(100_000, func(n int) {
			for range n {
				C.nothing()
			}
		}))
	}
	fmt.Println("RESULT", median(inGo), median(inC), median(ratios), median(empty))
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}
