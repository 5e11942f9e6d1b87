// Guest is the loads on which the hooks cost most. It prints its seconds, its
// peak resident MiB, its GC cycles and its CPU seconds, Shutdown included.
//
//	guest LOAD SIZE
//
// With BARE=1 it runs a flight recorder of its own and decodes nothing, which
// is the least that anything built on Go's tracer can cost.
package main

// static void nothing(void) {}
import "C"

import (
	"context"
	"fmt"
	"log"
	"os"
	"runtime"
	"runtime/trace"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gonvtx/gonvtx"
)

var loads = map[string]func(n int){
	"channel": func(n int) {
		ping, pong := make(chan int), make(chan int)
		go func() {
			for v := range ping {
				pong <- v
			}
		}()
		for i := range n {
			ping <- i
			<-pong
		}
	},
	"calls": func(n int) {
		for range n {
			C.nothing()
		}
	},
	"goroutines": func(n int) {
		var wg sync.WaitGroup
		for i := range n {
			if wg.Go(func() {}); i%100 == 0 {
				wg.Wait()
			}
		}
		wg.Wait()
	},
	"parked": func(n int) {
		for range n {
			go func() { select {} }()
		}
		time.Sleep(5 * time.Second)
	},
	"regions": func(n int) {
		// In bursts, as between kernels, so that the decoder is not what is timed.
		var spent time.Duration
		for range n / 1000 {
			start := time.Now()
			for range 1000 {
				trace.StartRegion(context.Background(), "message").End()
			}
			spent += time.Since(start)
			time.Sleep(5 * time.Millisecond)
		}
		fmt.Println("RESULT", float64(spent)/float64(n))
	},
	"server": serve,
}

func main() {
	start := time.Now()
	if os.Getenv("BARE") != "" {
		if err := trace.NewFlightRecorder(trace.FlightRecorderConfig{}).Start(); err != nil {
			log.Fatal(err)
		}
	}
	n, _ := strconv.Atoi(os.Args[2])
	loads[os.Args[1]](n)
	gonvtx.Shutdown()
	seconds := time.Since(start).Seconds()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	fmt.Println("RESULT", seconds, peakMiB(), stats.NumGC, float64(usage.Utime.Nano()+usage.Stime.Nano())/1e9)
}

// peakMiB does not use getrusage, whose figure can be the parent's from before exec.
func peakMiB() float64 {
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	fmt.Sscan(rest, &kib)
	return kib / 1024
}
