package main

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gonvtx/gonvtx"
)

// captures takes many short captures while three goroutines launch. Its arguments
// are how many, the launches of the loop that is timed before and after them, and
// "kernels" or "graphs". The last capture goes to last.json.
func captures() {
	s := open()
	useGraphs := os.Args[4] == "graphs"
	if useGraphs {
		s.makeGraph(20 * time.Microsecond)
	}
	count, launches := number(2), number(3)
	fact("loop_before_ns", timeLoop(s, launches))

	var longest atomic.Int64
	var stop atomic.Bool
	var workers sync.WaitGroup
	for worker := range 3 {
		workers.Go(func() { work(useGraphs && worker == 0, &longest, &stop) })
	}
	var holds []int64
	var found losses
	var began time.Time
	for i := range count {
		// By a tenth of the way, every pool and cache has reached its size.
		if i == count/10+1 {
			describe("early")
			began = time.Now()
		}
		config := gonvtx.ConfigFromEnv()
		config.Writer = &found
		if i == count-1 {
			config.Writer, config.Output = nil, "last.json"
		}
		capture, err := gonvtx.Start(config)
		check(err)
		time.Sleep(10 * time.Millisecond)
		launch(s, useGraphs) // a loaded machine may not have run the workers meanwhile
		s.synchronize()
		check(capture.Stop())
		time.Sleep(time.Millisecond) // a launch that was held has returned by now
		holds = append(holds, longest.Swap(0))
	}
	fact("capture_ns", int64(time.Since(began))/int64(count-count/10-1))
	describe("late")
	stop.Store(true)
	workers.Wait()

	fact("losses", int64(found))
	fact("first_hold_ns", holds[0])
	holds = slices.Sorted(slices.Values(holds[1:]))
	fact("median_hold_ns", holds[len(holds)/2])
	fact("p99_hold_ns", holds[len(holds)*99/100])
	fact("longest_hold_ns", holds[len(holds)-1])
	fact("loop_after_ns", timeLoop(s, launches))
}

// losses counts the slices in recordings that stand for missing work, and discards the recordings.
type losses int

func (l *losses) Write(text []byte) (int, error) {
	for _, slice := range []string{`{"name":"dropped","cat":"gonvtx/lanes"`, `{"name":"untraced"`} {
		*l += losses(bytes.Count(text, []byte(slice)))
	}
	return len(text), nil
}

func launch(s stream, useGraph bool) {
	if useGraph {
		s.launchGraph()
	} else {
		s.launch(20 * time.Microsecond)
	}
}

// work keeps in longest the longest time that a launch took.
func work(useGraph bool, longest *atomic.Int64, stop *atomic.Bool) {
	s := newStream()
	for !stop.Load() {
		began := time.Now()
		launch(s, useGraph)
		took := int64(time.Since(began))
		for old := longest.Load(); took > old && !longest.CompareAndSwap(old, took); {
			old = longest.Load()
		}
		s.synchronize()
	}
}

// timeLoop returns the median time of seven loops of tiny kernels.
func timeLoop(s stream, launches int) int64 {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var times []int64
	for range 7 {
		began := time.Now()
		for i := range launches {
			s.launch(time.Microsecond)
			if i%100 == 99 {
				s.synchronize()
			}
		}
		s.synchronize()
		times = append(times, int64(time.Since(began)))
	}
	slices.Sort(times)
	return times[len(times)/2]
}

// describe prints what a leak would make grow.
func describe(when string) {
	debug.FreeOSMemory()
	var size, resident int64
	statm, err := os.ReadFile("/proc/self/statm")
	check(err)
	fmt.Sscan(string(statm), &size, &resident)
	threads, _ := os.ReadDir("/proc/self/task")
	files, _ := os.ReadDir("/proc/self/fd")
	fact(when+"_resident_bytes", resident*int64(os.Getpagesize()))
	fact(when+"_threads", int64(len(threads)))
	fact(when+"_files", int64(len(files)))
	fact(when+"_goroutines", int64(runtime.NumGoroutine()))
	fact(when+"_device_free_bytes", freeDeviceBytes())
}
