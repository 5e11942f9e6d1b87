package hooks

import (
	"cmp"
	"errors"
	"sync"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/capture/timeline"
	"github.com/gonvtx/gonvtx/internal/live/source"
	"github.com/gonvtx/gonvtx/internal/live/source/native"
	"github.com/gonvtx/gonvtx/internal/live/source/trace"
	"github.com/gonvtx/gonvtx/internal/live/sys"
	"github.com/gonvtx/gonvtx/threads"
)

// GC selects the hooks on the garbage collector.
type GC struct {
	Cycles bool // cycles, pauses, assists, sweeps and the heap's counters
	Alloc  bool // large allocations, and the sites of all
	Free   bool // bytes freed
}

var errNoSched = errors.New("sched needs the trace source, so goroutines' waits are not recorded")

var state struct {
	sync.Mutex
	asked   event.Topics // by the program
	running *hooked      // nil between captures
}

// hooked is the hooks' part of one capture.
type hooked struct {
	capture  *capture.Capture
	topics   event.Topics
	timeline *timeline.Timeline // of the latest watcher
	watcher  *source.Watcher    // nil while no hook is on
	inC      *native.Source     // nil unless C code is sampled
}

func init() { capture.Register(start) }

// EnableGC sets which GC hooks are on, so the zero GC switches them all off.
// Events so far are delivered first.
func EnableGC(hooks GC) error {
	on := event.TopicGC*event.Topics(event.Bit(hooks.Cycles)) | capture.TopicsOfAlloc*event.Topics(event.Bit(hooks.Alloc)) | event.TopicFrees*event.Topics(event.Bit(hooks.Free))
	return change(event.TopicGC|capture.TopicsOfAlloc|event.TopicFrees, on)
}

// EnableSched switches the scheduler's hooks on or off: goroutines' waits, their
// C calls, and samples of their code. It returns an error if they cannot be
// recorded because the metrics source is in force.
func EnableSched(on bool) error {
	return change(capture.TopicsOfSched, capture.TopicsOfSched*event.Topics(event.Bit(on)))
}

func change(among, on event.Topics) error {
	state.Lock()
	defer state.Unlock()
	state.asked = state.asked&^among | on
	h := state.running
	if h == nil {
		return nil
	}
	err := h.apply(h.topics&^among | on)
	if on&event.TopicSched != 0 && h.watcher.Polling() {
		return errNoSched
	}
	return err
}

func start(c *capture.Capture) capture.Part {
	state.Lock()
	defer state.Unlock()
	h := &hooked{capture: c}
	state.running = h
	h.apply(state.asked | c.Config.Topics)
	return capture.Part{Flush: h.flush, Stop: h.stop}
}

func (h *hooked) flush() {
	state.Lock()
	t, w, inC := h.timeline, h.watcher, h.inC
	state.Unlock()
	if inC != nil {
		inC.Flush()
	}
	if w != nil {
		t.Flush(w.Flush)
	}
}

func (h *hooked) stop() error {
	state.Lock()
	defer state.Unlock()
	if state.running == h {
		state.running = nil
	}
	return h.apply(0)
}

func (h *hooked) apply(topics event.Topics) error {
	changed, inTime := topics != h.topics, true
	switch h.topics = topics; {
	case !changed:
		return nil
	case h.watcher == nil:
		h.watch()
	case topics == 0:
		inTime, h.watcher = h.timeline.Flush(h.watcher.Stop), nil
	default:
		inTime = h.watcher.SetTopics(topics | event.TopicContext)
	}
	if topics&event.TopicGC == 0 {
		h.timeline.EndCycle()
	}
	h.sampleC()
	h.warnOfLimits()
	if !inTime {
		return capture.ErrLate
	}
	return nil
}

func (h *hooked) watch() {
	c := &h.capture.Config
	config := source.Config{Topics: h.topics | event.TopicContext, AllocMin: cmp.Or(c.MinAlloc, source.DefaultAllocMin), Metrics: c.Metrics, NoSamples: c.NoSamples}
	config.TrustC = c.TrustC
	if !config.Metrics && !h.capture.Sink.Deferred() {
		config.Metrics = true
		warnOfFallback("this profiler takes no deferred events (nsys does from 2025.2)")
	}
	t := timeline.New(h.capture)
	h.timeline, h.watcher = t, source.Start(config, func(e *event.Event) {
		if e.Kind == event.SourceChange {
			threads.Name(threads.Gettid(), event.Thread)
			if e.Reason != "" {
				warnOfFallback(e.Reason)
			}
		}
		t.Write(e)
	})
}

// sampleC starts or stops the samples of C code. They need the trace, which says whose each C call is.
func (h *hooked) sampleC() {
	on := h.topics&event.TopicCode != 0 && !h.capture.Config.NoSamples && !h.watcher.Polling() && trace.MayRunC()
	switch {
	case on && h.inC == nil:
		h.inC = timeline.SampleC(h.capture)
	case !on && h.inC != nil:
		h.inC.Stop()
		h.inC = nil
	}
}

func warnOfFallback(why string) {
	sys.Warn(why + "; falling back to runtime/metrics, so times are approximate, and pauses, assists and sched are missing")
}

// warnOfLimits speaks up where the user's settings cannot all be honoured.
func (h *hooked) warnOfLimits() {
	c := &h.capture.Config
	if h.topics&event.TopicSched != 0 && c.Metrics {
		sys.Warn("GO_NVTX_SOURCE=metrics: " + errNoSched.Error())
	}
	if h.topics&event.TopicAllocs != 0 && !h.watcher.Polling() && c.MinAlloc != 0 && c.MinAlloc < source.SmallestAllocMin {
		sys.Warn("GO_NVTX_ALLOC_MIN is raised to 81KiB: below that, the trace cannot tell one allocation from many small ones")
	}
}
