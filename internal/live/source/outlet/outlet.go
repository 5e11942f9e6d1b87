// Package outlet is where a source puts its events. An outlet leaves out the
// kinds that nobody asked for, and gives stacks their numbers.
package outlet

import (
	"hash/maphash"
	"sync/atomic"
	"unsafe"

	"github.com/gonvtx/gonvtx/internal/event"
)

// An Outlet belongs to one goroutine.
type Outlet struct {
	Topics event.Topics
	// AllocMin is the smallest allocation that gets an event of its own.
	AllocMin uint64

	handle    func(*event.Event)
	current   event.Event // a local would escape to the heap
	inHandler bool

	frames event.Frames
	seed   maphash.Seed
	ids    map[uint64]event.StackID // by hash, so that the stacks need not be kept

	stackBytes uint64 // of the stacks in ids, which the source and the handler keep
}

// New returns an outlet that passes each event to handle, for the length of the call.
func New(topics event.Topics, allocMin uint64, handle func(*event.Event)) *Outlet {
	return &Outlet{Topics: topics, AllocMin: allocMin, handle: handle, frames: event.Frames{}, seed: maphash.MakeSeed(), ids: map[uint64]event.StackID{}}
}

// Wants reports whether events of that kind are passed on.
func (o *Outlet) Wants(k event.Kind) bool { return k.In(o.Topics) }

// Emit passes on an event with exact times and all of its fields.
func (o *Outlet) Emit(e event.Event) {
	e.Exact = true
	o.EmitRough(e)
}

// EmitRough passes on an event whose time is only when it was noticed.
func (o *Outlet) EmitRough(e event.Event) {
	if o.Wants(e.Kind) {
		o.current, o.inHandler = e, true
		o.handle(&o.current)
		o.inHandler = false
	}
}

// InHandler tells a panic in the handler from one in the source.
func (o *Outlet) InHandler() bool { return o.inHandler }

// Frame returns the one frame with that function and position.
func (o *Outlet) Frame(function, file string, line int) *event.Frame {
	return o.frames.Intern(event.Frame{Function: function, File: file, Line: line, Origin: originOf(function, file)})
}

// These are about what a frame takes with its two names, and a stack without its
// frames, each with its entries in the maps that find it.
const bytesPerFrame, bytesPerStack = 256, 256

// Heap estimates what the frames and stacks so far keep on the Go heap.
func (o *Outlet) Heap() uint64 { return uint64(len(o.frames))*bytesPerFrame + o.stackBytes }

// stackCount is for the whole process, since one report can hold several captures.
var stackCount atomic.Uint64

// StackID numbers a stack whose frames come from Frame. The first time, it emits
// the definition, and the handler may keep the stack.
func (o *Outlet) StackID(s event.Stack) event.StackID {
	if len(s) == 0 {
		return event.NoStack
	}
	var hash maphash.Hash
	hash.SetSeed(o.seed)
	for _, f := range s {
		maphash.WriteComparable(&hash, f)
	}
	id, known := o.ids[hash.Sum64()]
	if known {
		return id
	} else if len(o.ids) >= event.MaxStacks {
		return event.OtherStacks
	}
	id = event.FirstStack + event.StackID(stackCount.Add(1)-1)
	o.ids[hash.Sum64()] = id
	o.stackBytes += bytesPerStack + uint64(cap(s))*uint64(unsafe.Sizeof(s[0]))
	o.Emit(event.Event{Kind: event.StackDefinition, Stack: id, Frames: s})
	return id
}
