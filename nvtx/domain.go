package nvtx

import (
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/sink"
)

// A Domain is a namespace for annotations: it gets its own rows in the
// timeline, and tools can filter by it. A nil or zero Domain is NVTX's default
// domain.
type Domain struct {
	core *capture.Domain
	// schemas for timed events are registered on first use, by sink (recorder or
	// tool), kind (mark or range) and payload type.
	schemas [2][2][sink.Float32 + 1]atomic.Pointer[sink.Schema]
}

var (
	defaultDomain = &Domain{core: &capture.Default}
	domains       sync.Map // name to *Domain, so that finding one takes no lock
)

// NewDomain returns the domain of that name: the same one on every call. It
// may initialise a package-level variable. The empty name gives the default
// domain.
func NewDomain(name string) *Domain {
	if name == "" {
		return defaultDomain
	}
	d, ok := domains.Load(name)
	if !ok {
		d, _ = domains.LoadOrStore(strings.Clone(name), &Domain{core: capture.NewDomain(name)})
	}
	return d.(*Domain)
}

// PackageDomain returns the domain named after the import path of the calling
// package, or "main".
func PackageDomain() *Domain { return NewDomain(callerOf(1).pkg) }

func (d *Domain) orDefault() *Domain {
	if d == nil || d.core == nil {
		return defaultDomain
	}
	return d
}

// A StringHandle is a message registered with [Domain.Register].
type StringHandle struct{ s *capture.String }

// Register registers s for use with [Message]. Registered strings are kept for
// the life of the process.
func (d *Domain) Register(s string) StringHandle {
	return StringHandle{d.orDefault().core.Register(s)}
}

// NameCategory names one of the domain's categories and returns id, for use
// with [Category].
func (d *Domain) NameCategory(id uint32, name string) uint32 {
	d.orDefault().core.NameCategory(id, name)
	return id
}

// Each annotation is a flag check and one call, so that it inlines. The
// functions it calls are the ones that find the caller, at a fixed depth.

// Mark records an instant. An empty msg becomes "file.go:line", here and in
// every other annotation.
func (d *Domain) Mark(msg string, attrs ...Attr) {
	if capture.Active.Load() {
		d.mark(msg, attrs)
	}
}

func (d *Domain) mark(msg string, attrs []Attr) {
	var e sink.Event
	m := d.fill(&e, msg, attrs)
	capture.Current().Sink.Mark(e)
	m.Release()
}

// A Range is a span of time opened by [Domain.Start] or [Domain.Func]. It may
// be copied. The zero Range has ended.
type Range struct {
	slot   *capture.Slot
	ticket uint64
}

// Start opens a range. Ranges may overlap, and may end on any goroutine.
func (d *Domain) Start(msg string, attrs ...Attr) (r Range) {
	if capture.Active.Load() {
		r = d.start(msg, attrs)
	}
	return
}

func (d *Domain) start(msg string, attrs []Attr) (r Range) {
	var e sink.Event
	m := d.fill(&e, msg, attrs)
	r.slot, r.ticket = capture.StartRange(e, m)
	return r
}

// Func opens a range named after the calling function, as in "pkg.(*T).Method".
// If another package in the program would give the same name, both have their
// whole import path.
//
//	defer d.Func().End()
func (d *Domain) Func(attrs ...Attr) (r Range) {
	if capture.Active.Load() {
		r = d.startFunc(attrs)
	}
	return
}

func (d *Domain) startFunc(attrs []Attr) Range { return d.start(callerOf(2).function(), attrs) }

// End ends the range. Ending it again, or a copy of it, does nothing.
func (r Range) End() {
	if r.slot != nil {
		r.slot.End(r.ticket)
	}
}

// Push opens a range nested in this goroutine's other pushed ranges, and
// returns its 0-based depth in the domain, or -1 if nothing is recording.
//
// Tools keep these stacks by thread, so the goroutine is locked to its thread
// until the matching [Domain.Pop]. If it exits first, the thread ends with it.
func (d *Domain) Push(msg string, attrs ...Attr) int {
	if capture.Active.Load() {
		return d.push(msg, attrs)
	}
	return -1
}

func (d *Domain) push(msg string, attrs []Attr) int {
	var e sink.Event
	m := d.fill(&e, msg, attrs)
	return capture.Push(e, m)
}

// Pop ends the innermost range that this goroutine pushed in the domain, and
// returns its depth. If there is none it returns -1 and does nothing, so a
// runtime.LockOSThread of the program's own stays in force.
func (d *Domain) Pop() int {
	if capture.Attached.Load() { // and not Active: a Push from a capture that has ended still holds its thread
		return d.pop()
	}
	return -1
}

// pop would make Pop too large to inline, if it were inlined itself.
//
//go:noinline
func (d *Domain) pop() int { return capture.Pop(&d.orDefault().core.Domain) }

// fill builds an event, and returns its message for the caller to release.
func (d *Domain) fill(e *sink.Event, msg string, attrs []Attr) *capture.Message {
	c := d.orDefault().core
	var registered *capture.String
	colored := false
	for _, a := range attrs {
		switch a.kind {
		case attrColor:
			e.Color, colored = uint32(a.bits), true
		case attrCategory:
			e.Category = uint32(a.bits)
		case attrPayload:
			e.Payload, e.PayloadType = a.bits, a.typ
		case attrMessage:
			registered = a.message
		}
	}
	var m *capture.Message
	switch {
	case registered != nil && registered.Domain == c:
		m = registered.Message()
	case registered != nil: // a handle means nothing to the tool outside its domain
		m = c.Message(registered.Source)
	case msg == "":
		m = c.Message(callerOf(3).position)
	default:
		m = c.Message(msg)
	}
	e.Domain, e.Message = &c.Domain, &m.Message
	if !colored {
		e.Color = m.Color
	}
	return m
}
