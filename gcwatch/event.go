package gcwatch

import (
	"strconv"
	"time"

	"github.com/gonvtx/gonvtx/internal/event"
)

// A Kind says what an [Event] is, and which of its fields are set. Kinds
// marked "trace" never come from the [Metrics] source.
type Kind uint8

const (
	// SourceChange is the first event, and comes again on a fallback.
	// Source; Reason, if that is not the source that was asked for.
	SourceChange Kind = iota + 1

	// Cycle is one whole garbage collection, from its first pause to the end of
	// marking. Cycle, Forced, HeapBefore (trace), Live, Goal (0 with GOGC=off).
	Cycle
	// CycleStart says that the Metrics source has seen a long cycle begin.
	// Cycle; Forced, which is a guess that the Cycle event may contradict.
	CycleStart
	// Pause is a stop-the-world (trace). Reason, Goroutine, Thread, Profiler.
	Pause
	// Assist is a goroutine marking for the collector, or parked until it may
	// allocate again (trace). Goroutine, Thread, Busy, Count.
	Assist
	// Sweep is a goroutine sweeping before it may allocate (trace). As Assist.
	Sweep
	// Heap is a reading of Live, Goal and Goroutines.
	Heap

	// Alloc is one large allocation, rounded up to 8 KiB pages. Bytes, Goroutine,
	// Thread. From Metrics, Bytes is all objects over 32 KiB since the last Alloc.
	Alloc
	// Free gives the Bytes that the sweeper has freed since the last Free.
	Free

	// Runnable is a goroutine waiting for a CPU (trace). Goroutine, Busy, Count,
	// Reason, and the Thread that then ran it.
	Runnable
	// Blocked is a goroutine asleep or waiting (trace). Goroutine, Busy, Count,
	// Reason, and the goroutine that ended the wait, if one did, as Waker.
	Blocked
	// OnThread says that C calls on Thread are Goroutine's from here on (trace).
	// It is repeated each second with Moved false. Waker is the goroutine's
	// creator and Age the time since then, if the watcher saw it.
	OnThread

	// Decoded says that all events that ended between Start and End have been
	// delivered (trace). Topics, MaxProcs; Age of the cycle under way, if any.
	Decoded
	// Dropped says that the events between Start and End were lost, for Reason
	// (trace): mostly because decoding fell behind. Count is an estimate of the runtime's raw
	// events in that time, and Cycle the exact number of cycles among them.
	Dropped
)

func (k Kind) String() string {
	if k == 0 || k > Dropped {
		return "Kind(" + strconv.Itoa(int(k)) + ")"
	}
	return event.Kind(k).String()
}

// An Event is something that the runtime did.
//
// Short assists, sweeps and waits of one goroutine are merged: the event spans
// Count of them, and Busy is their total length. When there are too many even
// so, the rest are summed into events whose Goroutine is 0.
type Event struct {
	Kind Kind
	// Source says how good the times are: from Metrics, they are only when the
	// poller noticed.
	Source Source
	// Start and End are equal for an instant. They carry a monotonic reading.
	Start, End time.Time

	Goroutine, Waker uint64
	Thread           uint32
	Reason           string
	Busy, Age        time.Duration
	Count            uint64
	Bytes            uint64

	Cycle                  uint64 // counted from 1, as runtime.MemStats.NumGC does
	HeapBefore, Live, Goal uint64 // bytes
	Goroutines, MaxProcs   int
	Topics                 Topics

	Forced   bool // by runtime.GC or debug.FreeOSMemory
	Profiler bool // the pause was caused by gonvtx or fgprof
	Moved    bool

	// Stack is where the goroutine was, for a Cycle, Pause, Assist, Sweep,
	// Runnable, Blocked or OnThread from the trace. WakerStack is where a Waker
	// ended the wait. A sum has only the function that its goroutines started with.
	Stack, WakerStack Stack
}

// Topics selects kinds of events. Combine them with |.
type Topics uint8

const (
	GC     Topics = 1 << iota // Cycle, CycleStart, Pause, Assist, Sweep, Heap
	Allocs                    // Alloc
	Frees                     // Free
	Sched                     // Runnable, Blocked, OnThread

	All = GC | Allocs | Frees | Sched
)

// A Source is where events come from.
type Source uint8

const (
	// Trace decodes the runtime's execution trace. Times are exact, and events
	// arrive within about 250 ms. Unless the program was built by "gonvtx build",
	// it takes the process's one flight recorder.
	Trace Source = iota
	// Metrics polls runtime/metrics. Counts and totals are right, but times can
	// be tens of milliseconds late, and nothing is known of goroutines.
	Metrics
)

func (s Source) String() string {
	if s == Trace {
		return "trace"
	}
	return "metrics"
}
