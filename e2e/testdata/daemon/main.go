// Daemon collects now and then until SIGTERM, and prints each change of Go's
// tracer and each SIGHUP. It knows nothing of gonvtx.
package main

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/trace"
	"syscall"
	"time"
)

func main() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGHUP)
	tracing := trace.IsEnabled()
	fmt.Println("daemon: tracing", tracing)
	for limit := time.Now().Add(3 * time.Minute); time.Now().Before(limit); {
		var sig os.Signal
		select {
		case sig = <-signals:
		case <-time.After(20 * time.Millisecond):
			runtime.GC()
		}
		if now := trace.IsEnabled(); now != tracing {
			tracing = now
			fmt.Println("daemon: tracing", tracing)
		}
		if sig != nil {
			fmt.Println("daemon:", sig)
		}
		if sig == syscall.SIGTERM {
			os.Exit(5)
		}
	}
}
