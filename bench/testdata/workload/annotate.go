package main

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdint.h>

static void (*peer_loop)(int, long);
static uint64_t (*peer_begin)(int);
static void (*peer_end)(int, uint64_t);

static int load_peer(const char *path) {
	void *peer = dlopen(path, RTLD_NOW);
	if (!peer)
		return 0;
	((void (*)(void))dlsym(peer, "peer_start"))();
	peer_loop = dlsym(peer, "peer_loop");
	peer_begin = dlsym(peer, "peer_begin");
	peer_end = dlsym(peer, "peer_end");
	return 1;
}

static void in_c(int kind, long n) { peer_loop(kind, n); }
static uint64_t begin(int kind) { return peer_begin(kind); }
static void end(int kind, uint64_t id) { peer_end(kind, id); }
*/
import "C"

import (
	"fmt"
	"log"
	"runtime"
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
// medians of gonvtx's time, C's time, and their ratio. With a tool, a fourth
// figure is that ratio for a bare cgo call to each NVTX function.
func annotate(peer, what string, goroutines, calls int) {
	if C.load_peer(C.CString(peer)) == 0 {
		log.Fatal(C.GoString(C.dlerror()))
	}
	kind := C.int(slices.Index([]string{"mark", "pair", "pushpop"}, what))
	bare := func(n int) {
		if what == "pushpop" {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
		}
		for range n {
			if id := C.begin(kind); kind != 0 {
				C.end(kind, id)
			}
		}
	}
	var inGo, inC, ratios, floors []float64
	for turn := range turns {
		n := calls + turn*calls/turns // so that the tool's flushes do not keep step with one side
		timed := func(loop func(int)) float64 { return float64(inParallel(goroutines, func() { loop(n) })) / float64(n) }
		inGo = append(inGo, timed(loops[what]))
		inC = append(inC, timed(func(n int) { C.in_c(kind, C.long(n)) }))
		ratios = append(ratios, inGo[turn]/inC[turn])
		if nvtx.IsActive() {
			floors = append(floors, timed(bare)/inC[turn])
		}
	}
	figures := fmt.Sprint(median(inGo), median(inC), median(ratios))
	if len(floors) > 0 {
		figures += fmt.Sprint(" ", median(floors))
	}
	fmt.Println("RESULT", figures)
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}
