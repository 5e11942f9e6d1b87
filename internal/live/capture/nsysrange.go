package capture

import (
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/sink"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// nsysRange is the range that nsys --capture-range=nvtx waits for. Recording
// stops when it ends, so the runtime's events are flushed just before.
func nsysRange() *captureRange {
	theRange.once.Do(theRange.init)
	return &theRange
}

var theRange captureRange

type captureRange struct {
	once            sync.Once
	message, domain string
	pushed          atomic.Pointer[pushedCapture]
}

// A pushedCapture is a capture range that Push opened.
type pushedCapture struct {
	tid    uint32
	domain *sink.Domain
	open   int // it, and the ranges inside it; only its own thread touches this
}

// init reads the settings that nsys writes for its own library. They are not
// documented, so finding none is no error: the range then gets no special care.
func (c *captureRange) init() {
	settings, _ := os.ReadFile(os.Getenv("QUADD_INJECTION_CONFIG"))
	for line := range strings.Lines(string(settings)) {
		switch key, value, _ := strings.Cut(line, "="); key {
		case "NSYS_NVTX_PROFILER_RANGE":
			c.message = Unquote(value)
		case "NSYS_NVTX_PROFILER_DOMAIN":
			c.domain = Unquote(value)
		}
	}
}

func (c *captureRange) matches(d *Domain, message string) bool {
	// The hooks end the runtime's ranges, and cannot wait for their own flush.
	return message == c.message && message != "" && string(d.Name) != event.Domain && string(d.Name) != event.TraceDomain &&
		(c.domain == "*" || c.domain == string(d.Name))
}

// here returns the pushed capture range if it is on this thread, in d.
func (c *captureRange) here(d *sink.Domain) *pushedCapture {
	if p := c.pushed.Load(); p != nil && p.domain == d && p.tid == sys.ThreadID() {
		return p
	}
	return nil
}

func (c *captureRange) afterPush(d *sink.Domain, m *Message) {
	if p := c.here(d); p != nil {
		p.open++
	} else if m.opensNsys {
		c.pushed.CompareAndSwap(nil, &pushedCapture{sys.ThreadID(), d, 1})
	}
}

func (c *captureRange) beforePop(d *sink.Domain) {
	if p := c.here(d); p != nil {
		if p.open--; p.open == 0 {
			c.pushed.Store(nil)
			Flush()
		}
	}
}
