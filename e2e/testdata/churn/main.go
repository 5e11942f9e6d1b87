// Churn ends many threads, and counts the POSIX timers that are left. It has no C code.
package main

import (
	"bytes"
	"fmt"
	"os"
	"runtime"

	"github.com/gonvtx/gonvtx"
)

func main() {
	defer gonvtx.Shutdown()
	for range 500 {
		done := make(chan bool)
		go func() {
			runtime.LockOSThread()
			close(done)
		}()
		<-done
	}
	gonvtx.Flush()
	timers, _ := os.ReadFile("/proc/self/timers")
	fmt.Println("fact timers", bytes.Count(timers, []byte("notify:")))
}
