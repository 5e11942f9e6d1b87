// Package gcwatch observes the Go runtime from inside the process, and yields
// its garbage collections, pauses, assists, large allocations and scheduling
// delays as typed events. It has nothing to do with NVTX.
//
// Events that have a length arrive some time after they end, in no particular
// order. Instants arrive in order of time. The watcher's own goroutines, and
// the runtime's, are left out.
package gcwatch

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/gonvtx/gonvtx/internal/live/sys"
)

const (
	// DefaultAllocMin is the default for [Config.AllocMin].
	DefaultAllocMin = 1 << 20
	// SmallestAllocMin is the least [Config.AllocMin] that the [Trace] source
	// honours. The trace shows a new span for small objects just as it shows a
	// large object, and such spans are up to 80 KiB.
	SmallestAllocMin = 81 << 10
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

// A Watcher delivers events until it is stopped. Its methods may be called
// from any goroutine but the handler's.
type Watcher struct {
	mu       sync.Mutex // one request at a time
	stopped  bool
	requests chan request
	replies  chan struct{}
	source   atomic.Uint32

	// The rest belongs to the worker goroutine.
	config    Config
	handle    func(Event)
	inHandler bool
	pending   *request // taken, and not yet answered
	taken     request
}

// A request asks the worker to deliver everything so far, and then to change.
type request struct {
	topics    Topics
	setTopics bool
	stop      bool
}

// Start begins watching; nothing that happens after it returns is missed.
// handle is called with one event at a time, from a goroutine that has an OS
// thread to itself. A slow handler never holds the program up, but under Trace
// it leads to Dropped events.
func Start(config Config, handle func(Event)) (*Watcher, error) {
	return start(config, handle, newFlightRecorder)
}

func start(config Config, handle func(Event), newRecorder func() flightRecorder) (*Watcher, error) {
	switch {
	case handle == nil:
		return nil, errors.New("gcwatch: the handler is nil")
	case config.Source > Metrics:
		return nil, errors.New("gcwatch: Config.Source is neither Trace nor Metrics")
	case config.AllocMin == 0:
		config.AllocMin = DefaultAllocMin
	}
	w := &Watcher{requests: make(chan request), replies: make(chan struct{}), config: config, handle: handle}
	w.pending = &w.taken // as if for a Flush, answered once a source works
	sys.GoOnThread(func() { w.work(newRecorder) })
	<-w.replies
	return w, nil
}

// Source returns the source in force.
func (w *Watcher) Source() Source { return Source(w.source.Load()) }

// Flush returns once every event that had ended when it was called has been handled.
func (w *Watcher) Flush() { w.ask(request{}) }

// SetTopics flushes, and then changes what is delivered.
func (w *Watcher) SetTopics(topics Topics) { w.ask(request{topics: topics, setTopics: true}) }

// Stop flushes, ends the waits that are still open, and releases everything.
// After it the handler is not called, and all methods do nothing.
func (w *Watcher) Stop() { w.ask(request{stop: true}) }

func (w *Watcher) ask(r request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped {
		return
	}
	w.stopped = r.stop
	w.requests <- r
	<-w.replies
}

func (w *Watcher) work(newRecorder func() flightRecorder) {
	gauges := newGauges()
	since := gauges.read()
	var why string
	if w.config.Source == Trace {
		t := &tracer{w: w, gauges: gauges, recorder: newRecorder(), last: since}
		err := t.run()
		if err == nil {
			w.answer()
			return
		}
		since, why = t.last, err.Error()
	}
	w.source.Store(uint32(Metrics))
	now := sys.Now()
	w.emit(Event{Kind: SourceChange, Reason: why}, now, now)
	(&poller{w: w, gauges: gauges, last: since}).run()
}

func (w *Watcher) take(r request) { w.taken, w.pending = r, &w.taken }

func (w *Watcher) stopping() bool { return w.pending != nil && w.pending.stop }

// answer completes the pending request, if there is one.
func (w *Watcher) answer() {
	if w.pending == nil {
		return
	}
	if w.pending.setTopics {
		w.config.Topics = w.pending.topics
	}
	w.pending = nil
	w.replies <- struct{}{}
}

func (w *Watcher) wants(k Kind) bool { return k.topic()&^w.config.Topics == 0 }

func (w *Watcher) emit(e Event, start, end int64) {
	if !w.wants(e.Kind) {
		return
	}
	e.Source, e.Start, e.End = w.Source(), sys.Time(start), sys.Time(end)
	w.inHandler = true
	w.handle(e)
	w.inHandler = false
}
