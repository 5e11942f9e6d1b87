// Package source watches the runtime. A Watcher takes its events from the
// execution trace if it can, and otherwise from runtime/metrics.
//
// Packages trace and metrics are those two sources. The [Watcher]'s goroutine tells the one in force when to
// deliver, and changes to metrics for good after an error. Both put their events into an outlet, which calls the
// handler on that same goroutine. An event is good only until the handler returns. Package ballast keeps a
// watcher's memory from changing how often the program collects.
//
// Packages gpu and native are sources too, but no Watcher runs them. Package timeline starts them.
package source

import (
	"sync/atomic"
	"time"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/ballast"
	"github.com/gonvtx/gonvtx/internal/live/source/metrics"
	"github.com/gonvtx/gonvtx/internal/live/source/outlet"
	"github.com/gonvtx/gonvtx/internal/live/source/trace"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

const (
	// DefaultAllocMin is the smallest allocation reported, unless Config says otherwise.
	DefaultAllocMin = 1 << 20
	// SmallestAllocMin is the least that the trace source honours.
	SmallestAllocMin = trace.SmallestAllocMin
	// Patience bounds every wait for a watcher. One can be stuck behind its
	// handler, or behind the program: the runtime delivers no trace while the
	// writer given to trace.Start blocks.
	Patience = 20 * time.Second
)

// Config says what to watch.
type Config struct {
	Topics    event.Topics
	AllocMin  uint64
	Metrics   bool // do not try the trace
	NoSamples bool // leave the CPU profiler alone
	TrustC    bool // the user says that the program's C code leaves SIGPROF alone
}

// A source emits events when it is told to.
type source interface {
	Period() time.Duration
	// Deliver emits what is due or, with flush, all so far. With last it also
	// ends what is still open. After an error the source is of no more use.
	Deliver(flush, last bool) error
	Close()
}

// A Watcher delivers events from a goroutine that has a thread to itself. Its
// methods may be called from any other, and report whether they ended in time.
type Watcher struct {
	requests chan *request
	quit     chan struct{} // closed when a Stop has run out of patience
	ended    chan struct{}
	quitting atomic.Bool
	polling  atomic.Bool
	load     ballast.Load
}

// A request asks for everything so far to be delivered, and then for a change.
type request struct {
	topics    event.Topics
	setTopics bool
	stop      bool
	done      chan struct{}
}

// Start begins watching; nothing that happens after it returns is missed.
func Start(config Config, handle func(*event.Event)) (w *Watcher) {
	sys.OutsideBubble(func() { w = start(config, handle) })
	return w
}

func start(config Config, handle func(*event.Event)) *Watcher {
	w := &Watcher{requests: make(chan *request), quit: make(chan struct{}), ended: make(chan struct{})}
	out := outlet.New(config.Topics, config.AllocMin, func(e *event.Event) {
		if !w.quitting.Load() {
			handle(e)
		}
	})
	releaseWayOut := sys.KeepWayOut()
	sys.GoOnThread(func() {
		defer releaseWayOut()
		w.work(config, out)
	})
	w.Flush()
	return w
}

// Polling reports whether the metrics source is in force.
func (w *Watcher) Polling() bool { return w.polling.Load() }

// Flush returns once every event that had ended when it was called has been handled.
func (w *Watcher) Flush() bool { return w.ask(request{}) }

// SetTopics flushes, and then changes what is delivered.
func (w *Watcher) SetTopics(topics event.Topics) bool {
	return w.ask(request{topics: topics, setTopics: true})
}

// Stop flushes, ends the waits that are still open, and releases everything.
// The handler is not called after it, even if it did not end in time.
func (w *Watcher) Stop() bool {
	ok := w.ask(request{stop: true})
	if !ok && !w.quitting.Swap(true) {
		close(w.quit)
		w.load.Retire()
	}
	return ok
}

func (w *Watcher) ask(r request) (inTime bool) {
	sys.OutsideBubble(func() { inTime = w.send(r) })
	return inTime
}

func (w *Watcher) send(r request) bool {
	r.done = make(chan struct{})
	deadline := time.NewTimer(Patience)
	defer deadline.Stop()
	for requests := w.requests; ; requests = nil {
		select {
		case requests <- &r:
		case <-r.done:
			return true
		case <-w.ended: // which is also how a handler's Goexit shows
			return true
		case <-w.quit:
			return false
		case <-deadline.C:
			return false
		}
	}
}

func (w *Watcher) work(config Config, out *outlet.Outlet) {
	defer close(w.ended)
	ballast.Sweep()
	totals := metrics.NewTotals(out, &w.load)
	defer totals.Close()
	var from source
	poll := func(why string) {
		w.polling.Store(true)
		from = metrics.NewPoller(out, totals)
		now := sys.Now()
		out.EmitRough(event.Event{Kind: event.SourceChange, Start: now, End: now, Detail: event.SourceMetrics, Reason: why})
	}
	if config.Metrics {
		poll("")
	} else {
		maySample := !config.NoSamples && (config.TrustC || trace.SamplesAreSafe())
		from = trace.NewSource(out, totals, maySample)
	}
	defer func() { from.Close() }()

	timer := time.NewTimer(time.Hour) // Start's request comes first
	defer timer.Stop()
	for unasked := new(request); ; timer.Reset(from.Period()) {
		r := unasked
		select {
		case r = <-w.requests:
		case <-timer.C:
		case <-w.quit:
			return
		}
		if err := from.Deliver(r != unasked, r.stop); err != nil {
			from.Close()
			poll(err.Error())
			from.Deliver(true, r.stop)
		}
		if r.setTopics {
			out.Topics = r.topics
		}
		if r.stop {
			return
		} else if r != unasked {
			close(r.done)
		}
	}
}
