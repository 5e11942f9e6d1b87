// Package outlet is where a source puts its events. An outlet leaves out the
// kinds that nobody asked for, and gives stacks their numbers.
//
// A source gets each frame from the outlet's [FrameTable], which marks it as the main module's, a dependency's or
// the system's (origin.go). [Outlet.StackID] turns frames into a number, and emits the stack's definition before
// any event can use it. [Outlet.Emit] calls the handler at once, and allocates nothing.
package outlet

import (
	"hash/maphash"
	"slices"
	"sync/atomic"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/ballast"
)

// An Outlet belongs to one goroutine.
type Outlet struct {
	Topics event.Topics
	// AllocMin is the smallest allocation that gets an event of its own.
	AllocMin uint64
	// Ballast is gonvtx's memory that does not change the collector's pace. It
	// is taken out of the heap's sizes, so that they are the program's.
	Ballast uint64

	handle    func(*event.Event)
	current   event.Event // a local would escape to the heap
	inHandler bool

	// Frames has the frames of all stacks.
	Frames *FrameTable
	ids    map[uint64]event.StackID // by hash, so that the stacks need not be kept
}

// New returns an outlet that passes each event to handle, for the length of the call.
func New(topics event.Topics, allocMin uint64, handle func(*event.Event)) *Outlet {
	return &Outlet{Topics: topics, AllocMin: allocMin, handle: handle, Frames: new(FrameTable), ids: map[uint64]event.StackID{}}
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
		if e.Kind == event.Cycle || e.Kind == event.Heap {
			o.removeBallast(&o.current)
		}
		o.handle(&o.current)
		o.inHandler = false
	}
}

func (o *Outlet) removeBallast(e *event.Event) {
	own := min(o.Ballast, e.Live-min(ballast.LeastLive, e.Live))
	for _, size := range [...]*uint64{&e.HeapBefore, &e.Live, &e.Goal, &e.NextGoal} {
		*size -= min(own, *size)
	}
}

// InHandler tells a panic in the handler from one in the source.
func (o *Outlet) InHandler() bool { return o.inHandler }

// Frame returns the one frame with that function and position.
func (o *Outlet) Frame(function, file string, line int) *event.Frame {
	return o.Frames.At(o.Frames.Number(function, file, line))
}

// bytesPerStack is about what a numbered stack takes here and in the handler, without its frames.
const bytesPerStack = 128

// Heap estimates what the frames and stacks so far keep on the Go heap.
func (o *Outlet) Heap() uint64 { return uint64(o.Frames.heap() + len(o.ids)*bytesPerStack) }

// stackCount is for the whole process, since one report can hold several captures.
var stackCount atomic.Uint64

// StackID numbers a stack whose frames come from Frame. The first time, it emits
// the definition, with a copy of the stack that the handler may keep.
func (o *Outlet) StackID(s event.Stack) event.StackID {
	if len(s) == 0 {
		return event.NoStack
	}
	var hash maphash.Hash
	hash.SetSeed(seed)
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
	o.Emit(event.Event{Kind: event.StackDefinition, Stack: id, Frames: slices.Clone(s)})
	return id
}
