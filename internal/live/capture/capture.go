package capture

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/sink"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

var (
	// Active is true while a capture takes annotations. Only this package sets it.
	Active atomic.Bool
	// Attached is true from the first capture on. Only this package sets it.
	Attached atomic.Bool

	latest atomic.Pointer[Capture]
)

// Current returns the capture that is running or, after it, the last one, whose
// sink records nothing. It is nil until Attached.
func Current() *Capture { return latest.Load() }

// Errors of Start.
var (
	ErrRunning  = errors.New("a capture is running already")
	ErrNoTool   = errors.New("no profiler: neither NVTX_INJECTION64_PATH nor GO_NVTX_OUTPUT is set")
	ErrShutdown = errors.New("gonvtx has been shut down")
	ErrDisabled = errors.New("NVTX_DISABLE is set")
)

// life is held for the whole of a start or a stop, so they never interleave.
var life struct {
	sync.Mutex
	starters       []func(*Capture) Part
	running        *Capture
	tool           sink.Tool
	recorded, over bool
}

// A Capture is running until Stop, and then only gives that call's result.
type Capture struct {
	Config Config
	Sink   sink.Sink

	tool           sink.Tool // the sink, if that is the tool
	attached       sink.Tool // the tool, if there is one
	afterRecording bool
	parts          atomic.Pointer[[]Part]
	ending         atomic.Bool // no range may start
	cutShort       atomic.Pointer[string]
	releaseWayOut  func()
	done           chan struct{}
	err            error
}

// A Part is a higher package's share of one capture. Either function may be nil.
type Part struct {
	Flush func()
	Stop  func() error // while the sink still records
}

const (
	// flushPatience and stopPatience bound the waits for the parts. One can be
	// stuck behind the program: the runtime delivers no trace while the writer
	// given to trace.Start blocks.
	flushPatience = 10 * time.Second
	stopPatience  = 25 * time.Second
)

// Register has start called for every capture, the running one too. Parts start
// in the order of registration, and flush and stop in reverse.
func Register(start func(*Capture) Part) {
	life.Lock()
	defer life.Unlock()
	if life.starters = append(life.starters, start); life.running != nil {
		life.running.add(start)
	}
}

func (c *Capture) add(start func(*Capture) Part) {
	parts := append(slices.Clip(*c.parts.Load()), start(c))
	c.parts.Store(&parts)
}

// Start begins a capture.
func Start(config Config) (c *Capture, err error) {
	sys.OutsideBubble(func() { c, err = start(config) })
	return c, err
}

func start(config Config) (*Capture, error) {
	life.Lock()
	defer life.Unlock()
	switch {
	case life.over:
		return nil, ErrShutdown
	case life.running != nil:
		return nil, ErrRunning
	case Disabled():
		return nil, ErrDisabled
	}
	sys.TellOwnApart(true)
	defer sys.SetOwn(sys.SetOwn(true))
	c := &Capture{Config: config, afterRecording: life.recorded, done: make(chan struct{})}
	c.parts.Store(new([]Part))
	if err := c.openSink(); err != nil {
		sys.TellOwnApart(false)
		return nil, err
	}
	c.releaseWayOut = sys.KeepWayOut()
	introduce(c.Sink)
	c.attached, life.running = life.tool, c
	latest.Store(c)
	Attached.Store(true)
	Active.Store(true)
	c.markBetween()
	for _, start := range life.starters {
		c.add(start)
	}
	return c, nil
}

// HasTool reports whether the sink is a tool, and not the recorder.
func (c *Capture) HasTool() bool { return c.tool != nil }

// Done is closed once the capture has stopped, for whatever reason.
func (c *Capture) Done() <-chan struct{} { return c.done }

// Flush returns once every event so far has reached the sink.
func Flush() {
	if !Active.Load() {
		return
	}
	defer sys.SetOwn(sys.SetOwn(true))
	sys.OutsideBubble(Current().flush)
}

func (c *Capture) flush() {
	if !sys.Within(flushPatience, func() {
		for _, p := range slices.Backward(*c.parts.Load()) {
			if p.Flush != nil {
				p.Flush()
			}
		}
		c.Sink.Flush()
	}) {
		sys.Warn("gave up waiting for the latest runtime events after " + flushPatience.String())
	}
}

// Stop flushes, and releases all that Start took. It returns an error if the
// result lacks anything. A second caller waits for the first, and gets the same.
func (c *Capture) Stop() error {
	life.Lock()
	defer life.Unlock()
	c.stop()
	return c.err
}

func (c *Capture) stop() {
	if life.running == c {
		sys.OutsideBubble(c.end)
	}
}

func (c *Capture) end() {
	defer c.releaseWayOut()
	defer sys.TellOwnApart(false)
	// Annotations end first, so that the runtime's events cover them all.
	Active.Store(false)
	c.Sink.Hurry()
	endOpenRanges(false)
	partsErr := c.stopParts()
	c.ending.Store(true)
	endOpenRanges(false)
	c.markBetween()
	var cutErr error
	if why := c.cutShort.Load(); why != nil {
		c.mark(event.Stopped, *why)
		cutErr = errors.New("recording has stopped " + *why)
	} else if partsErr == nil {
		c.mark(event.Shutdown, "")
	}
	endOpenRanges(true)
	if err := c.Sink.Close(); err != nil && cutErr == nil {
		cutErr = fmt.Errorf("recording has stopped, and the file is incomplete: %w", err)
	}
	if c.err = cmp.Or(cutErr, partsErr); c.err != nil && c.Config.FromEnv {
		sys.Warn(c.err.Error())
	}
	life.running = nil
	close(c.done)
}

func (c *Capture) stopParts() error {
	result := make(chan error, 1)
	sys.Within(stopPatience, func() {
		var first error
		for _, p := range slices.Backward(*c.parts.Load()) {
			if p.Stop != nil {
				first = cmp.Or(first, p.Stop())
			}
		}
		result <- first
	})
	select {
	case err := <-result:
		return err
	default:
		return ErrLate
	}
}

// ErrLate is for a part that could not deliver its last events in time.
var ErrLate = errors.New("the profile is incomplete: gave up waiting for the last runtime events")

// stopEarly ends a capture whose sink can take no more, and with it its cost.
// The sink calls it only until it is closed, so this is still the latest capture.
func (c *Capture) stopEarly(why string) {
	c.cutShort.Store(&why)
	Active.Store(false)
	sys.Go(func() { c.Stop() })
}

func (c *Capture) markBetween() {
	// Twice, since a tool's own capture may hold only one of the ends.
	if name := os.Getenv(BetweenVariable); name != "" && c.Config.FromEnv {
		c.mark(event.Between, name)
	}
}

// mark writes an event that needs no fields, and so works under every tool.
func (c *Capture) mark(kind event.Kind, detail string) {
	e, d := event.Event{Kind: kind, Detail: detail}, NewDomain(event.Domain)
	_, color := e.Style()
	c.Sink.Mark(sink.Event{Domain: &d.Domain, Message: &d.Register(e.Message()).Message().Message, Color: color})
}
