// Package gcwatch observes the Go runtime from inside the process, and yields
// its garbage collections, pauses, assists, large allocations and scheduling
// delays as typed events. It has nothing to do with NVTX.
//
// Events that have a length arrive some time after they end, in no particular
// order. Instants arrive in order of time. The watcher's own goroutines, and
// the runtime's but for those that run finalizers and cleanups, are left out.
//
// Any number of watchers can run at once, beside gonvtx's hooks.
package gcwatch

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

const (
	// DefaultAllocMin is the default for [Config.AllocMin].
	DefaultAllocMin = source.DefaultAllocMin
	// SmallestAllocMin is the least [Config.AllocMin] that the [Trace] source
	// honours. The trace shows a new span for small objects just as it shows a
	// large object, and such spans are up to 80 KiB.
	SmallestAllocMin = source.SmallestAllocMin
)

// Config says what to watch.
type Config struct {
	Topics Topics
	// Source is the source to try. If the trace cannot be had, at the start or
	// later, the watcher goes on with Metrics and sends a SourceChange.
	Source Source
	// AllocMin is the smallest allocation to report, in bytes; 0 means
	// DefaultAllocMin.
	AllocMin uint64
}

// A Watcher delivers events until it is stopped, or its handler calls
// runtime.Goexit. Its methods may be called from any goroutine but the
// handler's. None waits more than 20 seconds for a handler that is stuck.
type Watcher struct{ w *source.Watcher }

// Start begins watching; nothing that happens after it returns is missed.
// handle is called with one event at a time, from a goroutine that has an OS
// thread to itself. A slow handler never holds the program up, but under Trace
// it leads to Dropped events.
func Start(config Config, handle func(Event)) (*Watcher, error) {
	switch {
	case handle == nil:
		return nil, errors.New("gcwatch: the handler is nil")
	case config.Source > Metrics:
		return nil, errors.New("gcwatch: Config.Source is neither Trace nor Metrics")
	}
	stacks := map[event.StackID]Stack{}
	return &Watcher{source.Start(source.Config{Topics: event.Topics(config.Topics & All), AllocMin: cmp.Or(config.AllocMin, DefaultAllocMin), Metrics: config.Source == Metrics}, func(e *event.Event) {
		if e.Kind == event.StackDefinition {
			stacks[e.Stack] = Stack{new(e.Frames)}
		} else {
			defer sys.SetOwn(sys.SetOwn(false))
			handle(publish(e, stacks))
		}
	})}, nil
}

func publish(e *event.Event, stacks map[event.StackID]Stack) Event {
	return Event{
		Kind: Kind(e.Kind), Source: Source(event.Bit(!e.Exact)), Start: sys.Time(e.Start - int64(e.Span)), End: sys.Time(e.End),
		Goroutine: e.Goroutine, Waker: cmp.Or(e.Waker, e.Creator), Thread: uint32(e.Thread), Reason: e.Reason,
		Busy: time.Duration(e.Busy), Age: time.Duration(cmp.Or(e.Age, e.Marking)), Count: cmp.Or(e.Count, e.Events), Bytes: e.Bytes,
		Cycle: cmp.Or(e.Cycle, e.Cycles), HeapBefore: e.HeapBefore, Live: e.Live, Goal: e.Goal,
		Goroutines: int(e.Goroutines), MaxProcs: int(e.MaxProcs), Topics: Topics(e.Topics),
		Forced: e.Forced != 0, Profiler: e.Kind == event.Pause && strings.HasPrefix(e.Detail, event.PauseProfiler), Moved: e.Moved != 0,
		Stack: stacks[e.Stack], WakerStack: stacks[e.WakerStack],
	}
}

// Source returns the source in force.
func (w *Watcher) Source() Source { return Source(event.Bit(w.w.Polling())) }

// Flush returns once every event that had ended when it was called has been handled.
func (w *Watcher) Flush() { w.w.Flush() }

// SetTopics flushes, and then changes what is delivered.
func (w *Watcher) SetTopics(topics Topics) { w.w.SetTopics(event.Topics(topics & All)) }

// Stop flushes, ends the waits that are still open, and releases everything.
// After it the handler is not called, and all methods do nothing.
func (w *Watcher) Stop() { w.w.Stop() }
