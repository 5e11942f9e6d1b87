// Signals has C code that keeps changing what SIGPROF does, while Go code computes under a deep recursion.
package main

/*
#include <signal.h>

static volatile int ticks;
static void count(int sig) { ticks++; }
static void take(void) { signal(SIGPROF, count); }
static void reset(void) { signal(SIGPROF, SIG_DFL); }
static int taken(void) { return ticks; }
*/
import "C"

import (
	"fmt"
	"go/parser"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/gonvtx/gonvtx"
)

// nested keeps the parser several hundred frames deep for most of its time.
var nested = strings.Repeat("(", 50) + strings.Repeat("1+", 5000) + "1" + strings.Repeat(")", 50)

//go:noinline
func parse() {
	for end := cpuTime() + 40*time.Millisecond; cpuTime() < end; {
		parser.ParseExpr(nested)
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano())
}

func main() {
	defer gonvtx.Shutdown()
	// The runtime's own requests to preempt would show here too, so the test turns those off.
	urgent := make(chan os.Signal, 1)
	signal.Notify(urgent, syscall.SIGURG)
	for range 5 {
		C.take()
		parse()
		C.reset()
		parse()
	}
	fmt.Println("fact ticks", int(C.taken())+len(urgent))
}
