package main

import (
	"fmt"
	"runtime"
	"syscall"

	"github.com/gonvtx/gonvtx"
)

type node struct{ left, right *node }

func tree(depth int) *node {
	if depth == 0 {
		return &node{}
	}
	return &node{tree(depth - 1), tree(depth - 1)}
}

// allocate fills two cores with short-lived trees and buffers, beside 32 MiB
// that stay alive. It prints CPU seconds, GC cycles and peak MiB.
func allocate(rounds int) {
	runtime.GOMAXPROCS(2)
	live := tree(20)
	inParallel(2, func() {
		var buffers [64][]byte
		for i := range rounds {
			runtime.KeepAlive(tree(6))
			buffers[i%len(buffers)] = make([]byte, 512<<(i%6))
		}
	})
	runtime.KeepAlive(live)
	gonvtx.Flush()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	fmt.Println("RESULT", float64(usage.Utime.Nano()+usage.Stime.Nano())/1e9, stats.NumGC, float64(usage.Maxrss)/1024)
}
