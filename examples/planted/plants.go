package main

import (
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"time"
)

// A plant sets its cause up, and returns what the launcher does between steps.
var plants = map[string]func() (between func()){
	"stw":      stopTheWorld,
	"assist":   assist,
	"starve":   starve,
	"forced":   forced,
	"producer": producer,
	"sleep":    func() func() { return nap },
	"lock":     lock,
	"compute":  func() func() { return func() { spin(2 * time.Millisecond) } },
	"innocent": innocent,
}

// stopTheWorld has another goroutine dump all stacks now and then.
func stopTheWorld() func() {
	for range 5000 {
		go func() { select {} }()
	}
	buffer := make([]byte, 4<<20)
	go func() {
		for range time.Tick(40 * time.Millisecond) {
			runtime.Stack(buffer, true)
		}
	}()
	return func() {}
}

// assist allocates a little, against a large heap with almost no headroom.
func assist() func() {
	growHeap(1)
	return func() { garbage = make([]byte, 128<<10) }
}

// starve leaves the launcher to share one CPU with the collector's worker.
func starve() func() {
	growHeap(-1)
	runtime.GOMAXPROCS(1)
	go collectForever()
	steps := 0
	return func() {
		if steps++; steps%8 == 0 {
			runtime.Gosched()
		}
	}
}

// forced has a heap of small objects, so that runtime.GC has much to sweep too.
func forced() func() {
	heap = []*node{tree(6)}
	return runtime.GC
}

// producer feeds the launcher from a goroutine that has to assist.
func producer() func() {
	allocate := assist()
	batches := make(chan struct{})
	go func() {
		for {
			allocate()
			batches <- struct{}{}
		}
	}()
	return func() { <-batches }
}

func lock() func() {
	var mu sync.Mutex
	go func() {
		for {
			mu.Lock()
			time.Sleep(5 * time.Millisecond)
			mu.Unlock()
			time.Sleep(time.Millisecond)
		}
	}()
	return func() {
		mu.Lock()
		defer mu.Unlock()
	}
}

// innocent keeps the collector busy while the launcher sleeps.
func innocent() func() {
	growHeap(-1)
	go collectForever()
	return func() { time.Sleep(20 * time.Millisecond) }
}

type node struct{ children [8]*node }

//lint:ignore U1000 storing here keeps memory alive
var heap []*node

//lint:ignore U1000 storing here puts garbage on the heap
var garbage []byte

// growHeap leaves 128 MiB of pointers alive, in one object, which is much to mark
// and nothing to sweep. Then it sets GOGC.
func growHeap(gcPercent int) {
	heap = slices.Repeat([]*node{tree(0)}, 16<<20)
	runtime.GC()
	debug.SetGCPercent(gcPercent)
}

func tree(depth int) *node {
	n := new(node)
	for i := 0; depth > 0 && i < len(n.children); i++ {
		n.children[i] = tree(depth - 1)
	}
	return n
}

func collectForever() {
	for {
		runtime.GC()
	}
}

func nap() { time.Sleep(4 * time.Millisecond) }

func spin(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); {
	}
}
