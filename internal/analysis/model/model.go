// Package model is the one model of a profile, whichever file it came from.
// Times are nanoseconds on the file's own clock.
package model

import "github.com/gonvtx/gonvtx/internal/analysis/model/interval"

// A Report is a whole profile.
type Report struct {
	Processes []*Process // in order of PID
	Names     []string   // what a Name indexes; the first is empty
	CutShort  bool       // the file ends in mid-stream
}

// A Name is an index into Report.Names.
type Name uint32

// A Process is what one process did. Its lists are in no particular order.
type Process struct {
	PID      uint32
	Work     []Work
	Calls    []Call
	Overhead []Call // nsys's own work, on the thread that did it
	Ranges   []Range

	// The rest comes from gonvtx's hooks.
	Cycles   []Cycle
	Pauses   []Pause
	Losses   []Loss
	Moves    []Move
	Allocs   []Alloc
	Decoded  []Decoded
	Dropped  []Dropped
	Traced   bool // the trace source was in force at some time
	Polled   bool // so was the metrics source
	Stripped bool // the trace's events are there without their fields
	UsesUs   bool // it has the runtime's domain
	Shutdown bool
}

// Work is a kernel, copy, memset or graph launch on a GPU.
type Work struct {
	interval.Span
	Correlation uint32 // with the Call that launched it
	Name        Name
	Device      uint32
	IsKernel    bool
}

// A Call is time that a thread spent in the CUDA API.
type Call struct {
	interval.Span
	Correlation uint32
	TID         uint32
}

// A Range is one of the program's own annotations.
type Range struct {
	interval.Span
	Name Name
	TID  uint32 // where it started
}

// A Cycle is one garbage collection. Its sizes are 0 unless it is Exact.
type Cycle struct {
	interval.Span
	HeapBefore, Live, Goal uint64
	Forced, Exact          bool
}

// A Pause is a stop-the-world.
type Pause struct {
	interval.Span
	Goroutine uint64 // that stopped it
	Kind      PauseKind
}

// A PauseKind says what a pause was for.
type PauseKind uint8

const (
	PauseOther PauseKind = iota
	PauseGC
	PauseProfiler
)

// A Loss is time in which a goroutine did not run its own code. If Busy is
// less than the span's length, the time is spread over it.
type Loss struct {
	interval.Span
	Busy             int64
	Goroutine, Waker uint64 // Goroutine is 0 for a sum over many
	Kind             LossKind
	// HidesCallers is set on a sum that includes goroutines which call C.
	HidesCallers bool
}

// A LossKind says what the goroutine did instead.
type LossKind uint8

const (
	Runnable       LossKind = iota
	BehindProfiler          // waiting for gonvtx, or for the CPU that it had
	Blocked
	WaitingForGC
	ParkedInAssist
	Assist
	Sweep
	LossKinds
)

// A Move says whose the C calls on a thread are, from At on.
type Move struct {
	At                 int64
	Age                int64 // of the goroutine; 0 if unknown
	Goroutine, Creator uint64
	TID                uint32
	Repeated           bool // it was so before At too
}

// An Alloc is a large allocation, or from the metrics source a sum of them.
type Alloc struct {
	At               int64
	Bytes, Goroutine uint64
}

// Decoded is time for which the trace source delivered everything.
type Decoded struct {
	interval.Span
	Marking   int64 // how long a cycle had been running at its end
	MaxProcs  int
	GC, Sched bool
}

// Dropped is time for which it delivered nothing.
type Dropped struct {
	interval.Span
	Cycles uint64
}
