package main

import (
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"

	"github.com/gonvtx/gonvtx/examples/internal/gpu"
)

// A plant sets its cause up, and returns what the launcher does between steps.
var plants = map[string]func() (between func()){
	"assist":    assist,
	"limit":     limit,
	"starve":    starve,
	"forced":    forced,
	"producer":  producer,
	"finalizer": finalizer,

	"stw":      stopTheWorld,
	"overdue":  overdue,
	"sleep":    always(nap),
	"lock":     lock,
	"compute":  always(compute),
	"native":   always(convert),
	"crowded":  crowded,
	"innocent": innocent,

	// These need a GPU.
	"malloc":        always(scratch),
	"device-memory": always(leaveToFinalizer),
	"queued":        always(queueHostWork),
}

func idle() {}

// always plants a function that needs no setting up, and that the fix takes out of the loop.
func always(between func()) func() func() {
	return func() func() { return unlessFixed(between) }
}

func unlessFixed(between func()) func() {
	if *fixed {
		return idle
	}
	return between
}

// stopTheWorld has another goroutine dump all stacks now and then.
func stopTheWorld() func() {
	for range 5000 {
		go func() { select {} }()
	}
	go unlessFixed(dumpStacks)()
	return idle
}

func dumpStacks() {
	buffer := make([]byte, 4<<20)
	for range time.Tick(40 * time.Millisecond) {
		runtime.Stack(buffer, true)
	}
}

// overdue has the launcher asleep, and soon due, whenever the world is stopped.
func overdue() func() {
	stopTheWorld()
	return func() { time.Sleep(50 * time.Microsecond) }
}

func nap() { time.Sleep(4 * time.Millisecond) }

var shared sync.Mutex

func lock() func() {
	go hold()
	return unlessFixed(acquire)
}

func hold() {
	for {
		shared.Lock()
		time.Sleep(5 * time.Millisecond)
		shared.Unlock()
		time.Sleep(time.Millisecond)
	}
}

func acquire() {
	shared.Lock()
	defer shared.Unlock()
}

//lint:ignore U1000 storing here keeps the loop from being optimized away
var sum float64

// compute takes a few milliseconds of a CPU, however long it has to wait for one.
func compute() {
	for i := range 1_000_000 {
		sum += float64(i)
	}
}

func convert() { gpu.RunInC(2 * time.Millisecond) }

// crowded starts three busy processes for each CPU, which end with this one.
func crowded() func() {
	for i := 0; i < 3*runtime.NumCPU() && !*fixed; i++ {
		hog := exec.Command("sh", "-c", `while kill -0 "$PPID" 2>/dev/null; do :; done`)
		hog.Env = []string{"PATH=" + os.Getenv("PATH")} // without the profiler's
		check(hog.Start())
	}
	return compute
}

// innocent keeps the collector busy while the launcher sleeps.
func innocent() func() {
	growHeap(-1)
	go collectForever()
	return doze
}

func doze() { time.Sleep(20 * time.Millisecond) }

// scratch allocates on the device for each step.
func scratch() {
	buffer, err := device.Alloc(64 << 20)
	check(err)
	check(buffer.Free())
}

// queueHostWork holds the stream up with a function that runs on the host.
func queueHostWork() { check(device.QueueHostWork(0, 3*time.Millisecond)) }
