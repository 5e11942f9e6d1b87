package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	httppprof "net/http/pprof"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	rtrace "runtime/trace"
	"sync"
	"time"

	"github.com/gonvtx/gonvtx"
	"github.com/gonvtx/gonvtx/hooks"
	"github.com/gonvtx/gonvtx/nvtx"
)

func init() {
	scenarios["cycles"] = cycles
	scenarios["allocs"] = allocs
	scenarios["clock"] = clock
	scenarios["sched"] = sched
	scenarios["guest"] = guest
	scenarios["taken"] = taken
	scenarios["steady"] = steady
}

// countCycles reports the cycles that f causes. None is under way before or after.
func countCycles(f func()) {
	settle := func(name string) {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		fact(name, stats.NumGC)
		fact(name+"_forced", stats.NumForcedGC)
	}
	percent := debug.SetGCPercent(-1) // which waits for a cycle under way
	settle("first")
	debug.SetGCPercent(percent)
	f()
	debug.SetGCPercent(-1)
	settle("last")
}

func cycles() {
	countCycles(func() {
		for range 25 {
			r := domain.Start("around GC")
			runtime.GC()
			r.End()
		}
		churn(200)
		for range 8 {
			garbage = make([]byte, 8<<20)
		}
		garbage = nil
		runtime.GC()
	})
}

// allocs makes large objects on many goroutines at once, among small ones.
func allocs() {
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			size := 88<<10 + i*64<<10
			fact(fmt.Sprint("size_", goroutineID()), size)
			var keep [2][]byte
			for n := range 200 {
				keep[0] = make([]byte, size)
				for range 20 {
					keep[1] = make([]byte, 27000-n) // in the largest spans for small objects
				}
				if n%50 == 0 {
					runtime.ReadMemStats(new(runtime.MemStats)) // shrinks the heap's size
				}
			}
			runtime.KeepAlive(keep)
		})
	}
	wg.Wait()
}

// clock ties the runtime's own record of each cycle's end to the tool's clock,
// through nothing but live events and the wall clock.
func clock() {
	length, err := time.ParseDuration(os.Args[2])
	must(err)
	debug.SetGCPercent(-1)
	var stats debug.GCStats
	for end := time.Now().Add(length); time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
		runtime.GC()
		debug.ReadGCStats(&stats)
		for range 5 {
			r := domain.Start("bracket")
			since := time.Since(stats.PauseEnd[0])
			r.End()
			domain.Mark("since end", nvtx.Payload(int64(since)), nvtx.Category(uint32(stats.NumGC)))
		}
	}
}

func sched() {
	batches := make(chan int)
	go func() {
		fact("producer", goroutineID())
		for i := range 5 {
			time.Sleep(20 * time.Millisecond)
			batches <- i
		}
		close(batches)
	}()
	fact("consumer", goroutineID())
	for range batches {
	}
	time.Sleep(1300 * time.Millisecond) // across several generations

	// Each mark says who made it, for the test to compare with what the timeline says.
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			if i == 0 {
				runtime.LockOSThread()
			}
			id := goroutineID()
			for n := range 300 {
				domain.Mark("call", nvtx.Payload(id))
				callNothing()
				if n%3 == 0 {
					runtime.Gosched()
				} else if n%7 == 0 {
					time.Sleep(10 * time.Microsecond)
				}
			}
		})
	}
	wg.Wait()
}

// guest uses the runtime's own tools while the hooks run.
func guest() {
	var own, profile bytes.Buffer
	must(pprof.StartCPUProfile(&profile))
	countCycles(func() {
		must(rtrace.Start(&own))
		churn(100)
		for range 3 {
			runtime.GC()
		}
		for range 12 {
			time.Sleep(2 * time.Millisecond)
		}
		rtrace.Stop()

		server := httptest.NewServer(http.HandlerFunc(httppprof.Trace))
		defer server.Close()
		response, err := http.Get(server.URL + "?seconds=0.2")
		must(err)
		defer response.Body.Close()
		served, err := io.ReadAll(response.Body)
		must(err)
		must(os.WriteFile("served.trace", served, 0o666))
	})
	pprof.StopCPUProfile()
	fact("profile_bytes", profile.Len())
	if rtrace.NewFlightRecorder(rtrace.FlightRecorderConfig{}).Start() != nil {
		fact("recorder_refused", 1)
	}
	must(os.WriteFile("own.trace", own.Bytes(), 0o666))
}

func taken() {
	recorder := rtrace.NewFlightRecorder(rtrace.FlightRecorderConfig{})
	must(recorder.Start())
	must(hooks.EnableGC(hooks.GC{Cycles: true}))
	if hooks.EnableSched(true) != nil {
		fact("sched_refused", 1)
	}
	countCycles(runtime.GC)
	gonvtx.Flush()
	n, err := recorder.WriteTo(io.Discard)
	must(err)
	fact("own_bytes", n)
}

// steady collects and "launches" until the file named by its argument exists.
func steady() {
	runtime.LockOSThread()
	for end := time.Now().Add(time.Minute); time.Now().Before(end); {
		if _, err := os.Stat(os.Args[2]); err == nil {
			return
		}
		runtime.GC()
		r := domain.Start("kernel")
		time.Sleep(10 * time.Millisecond)
		r.End()
	}
}
