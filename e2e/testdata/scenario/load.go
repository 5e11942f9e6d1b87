package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/metrics"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gonvtx/gonvtx"
	"github.com/gonvtx/gonvtx/hooks"
	"github.com/gonvtx/gonvtx/threads"
)

func init() {
	for name, f := range map[string]func(n int){
		"goroutines": manyGoroutines, "churn": churn, "messages": manyMessages, "cgo": manyCalls, "threads": manyThreads, "soak": soak,
	} {
		scenarios["load-"+name] = func() {
			n, err := strconv.Atoi(os.Args[2])
			must(err)
			countCycles(func() { f(n) })
			gonvtx.Flush()
			fact("peak_rss_kib", procStatus("VmHWM"))
		}
	}
	scenarios["toggle"] = toggle
}

func procStatus(key string) (n int) {
	status, err := os.ReadFile("/proc/self/status")
	must(err)
	for line := range strings.Lines(string(status)) {
		if rest, ok := strings.CutPrefix(line, key+":"); ok {
			fmt.Sscan(rest, &n)
		}
	}
	return n
}

func manyGoroutines(n int) {
	start := make(chan struct{})
	var wg sync.WaitGroup
	for range n {
		wg.Go(func() {
			defer domain.Start("item").End()
			<-start
			time.Sleep(time.Millisecond)
		})
	}
	time.Sleep(500 * time.Millisecond)
	close(start)
	wg.Wait()
}

func manyMessages(n int) {
	for i := range n {
		domain.Mark("item " + strconv.Itoa(i))
	}
	runtime.GC()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	fact("live_bytes", live[0].Value.Uint64())
}

func manyCalls(n int) {
	for i := range n {
		callNothing()
		if i%(n/20) == 0 {
			runtime.GC()
		}
	}
}

func manyThreads(n int) {
	for i := range n {
		done := make(chan struct{})
		go func() {
			defer close(done)
			threads.Pin(fmt.Sprint("short ", i))
			domain.Mark("item")
		}()
		<-done
	}
}

// soak does a little of everything for n seconds, and reports its memory each tenth of that.
func soak(n int) {
	for tenth := range 10 {
		for end := time.Now().Add(time.Duration(n) * time.Second / 10); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
			var wg sync.WaitGroup
			for i := range 4 {
				wg.Go(func() {
					if i == 0 && time.Now().UnixMilli()%20 == 0 {
						threads.Pin("short")
					}
					defer domain.Start(time.Now().String()).End()
					runtime.KeepAlive(make([]byte, 100<<10+i))
				})
			}
			wg.Wait()
		}
		fact(fmt.Sprint("rss_kib_", tenth), procStatus("RssAnon"))
		total := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
		metrics.Read(total)
		fact(fmt.Sprint("go_kib_", tenth), total[0].Value.Uint64()>>10)
	}
}

// toggle switches hooks from several goroutines, and then does so under Flush and Shutdown.
func toggle() {
	gonvtx.Flush()
	// Flush's own goroutine may not have ended yet, and counting it would hide a leak.
	before := runtime.NumGoroutine()
	for range 20 {
		time.Sleep(5 * time.Millisecond)
		before = min(before, runtime.NumGoroutine())
	}
	var stop atomic.Bool
	var wg sync.WaitGroup
	race := func(meanwhile func()) {
		stop.Store(false)
		for _, f := range []func(on bool){
			func(on bool) { must(hooks.EnableGC(hooks.GC{Cycles: on, Alloc: on, Free: on})) },
			func(on bool) { must(hooks.EnableGC(hooks.GC{Cycles: !on})) },
			func(on bool) { hooks.EnableSched(on) },
			func(bool) { gonvtx.Flush() },
			func(bool) { runtime.GC() },
		} {
			wg.Go(func() {
				for on := true; !stop.Load(); on = !on {
					f(on)
					time.Sleep(time.Millisecond)
				}
			})
		}
		time.Sleep(700 * time.Millisecond)
		meanwhile()
		stop.Store(true)
		wg.Wait()
	}
	race(func() {})
	must(hooks.EnableGC(hooks.GC{}))
	must(hooks.EnableSched(false))
	for i := 0; i < 1000 && runtime.NumGoroutine() > before; i++ {
		time.Sleep(5 * time.Millisecond)
	}
	fact("leaked", runtime.NumGoroutine()-before)
	race(func() {
		gonvtx.Shutdown()
		time.Sleep(20 * time.Millisecond)
	})
}
