package main

import (
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/gonvtx/gonvtx"
)

// The scenarios of this file meet the faults that only some versions of CUPTI have.

// graphs launches a graph in three captures and between them. CUDA starts in the first.
func graphs() {
	runtime.LockOSThread()
	loadDriver()
	var s stream
	for i := range 3 {
		capture, err := gonvtx.Start(gonvtx.Config{Output: fmt.Sprint(i, ".json")})
		check(err)
		if i == 0 {
			startCUDA()
			s = newStream()
			s.makeGraph(300 * time.Microsecond)
		}
		for range 10 {
			s.launchGraph()
			s.synchronize()
		}
		check(capture.Stop())
		s.launchGraph()
		s.synchronize()
	}
}

// threads launches from eight threads at once.
func threads() {
	open()
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() {
			s := newStream()
			for range 100 {
				s.launch(time.Microsecond)
			}
			s.synchronize()
		})
	}
	workers.Wait()
}
