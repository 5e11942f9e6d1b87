package main

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/gonvtx/gonvtx/examples/internal/gpu"
)

// assist allocates a little, against a large heap with almost no headroom.
func assist() func() {
	growHeap(1)
	return unlessFixed(allocate)
}

func allocate() { garbage = make([]byte, 128<<10) }

// limit leaves the same little headroom under a memory limit.
func limit() func() {
	growHeap(100)
	debug.SetMemoryLimit(cmp.Or(*limitMiB, 140) << 20)
	return unlessFixed(allocate)
}

// starve leaves the launcher to share one CPU with the collector's worker.
func starve() func() {
	growHeap(-1)
	runtime.GOMAXPROCS(cmp.Or(*procs, 1))
	go collectForever()
	return yield
}

var yields int

func yield() {
	if yields++; yields%8 == 0 {
		runtime.Gosched()
	}
}

// forced has a heap of small objects, so that runtime.GC has much to sweep too.
func forced() func() {
	heap = []*node{tree(6)}
	return unlessFixed(collect)
}

func collect() { runtime.GC() }

// producer feeds the launcher from a goroutine that has to assist.
func producer() func() {
	prepare, batches := assist(), make(chan struct{})
	go func() {
		for {
			prepare()
			batches <- struct{}{}
		}
	}()
	return func() { <-batches }
}

// A tensor has memory on the host, which is all that the collector knows of.
type tensor struct{ host []byte }

// finalizer releases tensors from a cleanup, under a lock that the launcher takes too.
func finalizer() func() {
	if *fixed {
		return func() { garbage = make([]byte, 256<<10) }
	}
	return func() {
		runtime.AddCleanup(&tensor{make([]byte, 256<<10)}, release, 2*time.Millisecond)
		acquire()
	}
}

func release(takes time.Duration) {
	shared.Lock()
	defer shared.Unlock()
	time.Sleep(takes)
}

// leaveToFinalizer gives a small object much memory on the device.
func leaveToFinalizer() {
	buffer, err := device.Alloc(8 << 20)
	check(err)
	runtime.AddCleanup(&tensor{make([]byte, 16<<10)}, func(b gpu.Buffer) { check(b.Free()) }, buffer)
}

type node struct{ children [8]*node }

//lint:ignore U1000 storing here keeps memory alive
var heap []*node

//lint:ignore U1000 storing here puts garbage on the heap
var garbage []byte

// growHeap leaves 128 MiB of pointers alive, in one object, which is much to mark
// and nothing to sweep. Then it sets GOGC.
func growHeap(percent int) {
	heap = slices.Repeat([]*node{tree(0)}, 16<<20)
	runtime.GC()
	debug.SetGCPercent(cmp.Or(*gcPercent, percent))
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
