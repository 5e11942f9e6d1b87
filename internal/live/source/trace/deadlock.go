package trace

import (
	"bytes"
	"runtime"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// While a flight recorder runs, trace.Start waits for the runtime's reader,
// which first writes the trace's header. If that write blocks until Start has
// returned, as it does with an io.Pipe, the program hangs. "gonvtx build" patches
// that out. In any other build, all that can end it is to take the reader's next
// turn, which costs the program's trace its first batch.

const (
	deadlockPatience = time.Second
	// With more goroutines, a slow snapshot is no sign of trouble and a look at their stacks is a long pause.
	maxInspected = 10000
)

// watchForDeadlock watches a wait for the runtime's reader, until done is called.
func watchForDeadlock() (done func() bool) {
	return time.AfterFunc(deadlockPatience, func() {
		sys.Go(func() {
			if !isDeadlocked() {
				return
			}
			if time.Sleep(deadlockPatience); isDeadlocked() {
				sys.Warn("trace.Start was waiting for its own writer, as Go makes it do beside a flight recorder. It will go on, but its trace will not be readable: build with \"gonvtx build\", or start the writer's reader first")
				runtime.ReadTrace()
			}
		})
	}).Stop
}

func isDeadlocked() bool {
	if runtime.NumGoroutine() > maxInspected {
		return false
	}
	dump := make([]byte, 4<<20)
	var starting, writing bool
	for g := range bytes.SplitSeq(dump[:runtime.Stack(dump, true)], []byte("\n\n")) {
		has := func(text string) bool { return bytes.Contains(g, []byte(text)) }
		starting = starting || has(").subscribeTraceStartWriter(") && has(").addedSubscriber(")
		writing = writing || has("(*traceMultiplexer).startLocked.func1(") && !has("runtime.ReadTrace(") && (has("[select") || has("[chan ") || has("[sync."))
	}
	return starting && writing
}
