package trace

import (
	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/outlet"
	"github.com/gonvtx/gonvtx/internal/live/source/trace/wire"
)

const (
	// fileBudgetScale multiplies the budgets of events. They protect a running
	// program, and here only bound what the reader of the events has to keep.
	fileBudgetScale = 50
	// fileAllocMin is the hooks' default too.
	fileAllocMin = 1 << 20
)

// A Replay does for a saved trace what a Source does for the running program.
type Replay struct {
	handle  func(*event.Event)
	out     *outlet.Outlet
	tables  wire.Tables
	origins fileOrigins
	decoder *decoder

	delivered int64
	cycles    uint64
}

// NewReplay returns a Replay that passes handle the events that the hooks would have given.
// Each is good for the length of the call, and its times count from the trace's start.
func NewReplay(handle func(*event.Event)) *Replay { return &Replay{handle: handle} }

// Decode takes the next generation.
func (r *Replay) Decode(g wire.Generation) error {
	defer r.tables.Release()
	if r.decoder != nil {
		r.deliver(false)
	}
	if err := r.tables.Load(g); err != nil {
		return err
	}
	r.origins.learn(&r.tables)
	if r.decoder == nil {
		r.begin()
	}
	return r.decoder.decode()
}

// IsEmpty reports whether no generation has been decoded.
func (r *Replay) IsEmpty() bool { return r.decoder == nil }

// End emits what is still open. It needs a Replay that is not empty.
func (r *Replay) End(isCutShort bool) {
	r.deliver(true)
	if !isCutShort {
		r.out.Emit(event.Event{Kind: event.Shutdown, Start: r.delivered, End: r.delivered})
	}
}

func (r *Replay) begin() {
	// The trace's own clock counts from when its machine was started, which can be years ago.
	began := r.tables.Clock.Start()
	r.out = outlet.New(^event.Topics(0), fileAllocMin, func(e *event.Event) {
		if e.Kind != event.StackDefinition {
			e.Start, e.End = e.Start-began, e.End-began
		}
		r.handle(e)
	})
	stacks := new(stackCache).adopt(r.out)
	stacks.frames.Origin = r.origins.of
	r.decoder, r.delivered = newDecoder(r.out, &r.tables, stacks), began
	r.decoder.samplePeriod = usualSamplePeriod
	r.decoder.merger.budget.scale = fileBudgetScale
	r.out.Emit(event.Event{Kind: event.SourceChange, Start: began, End: began, Detail: event.SourceTrace})
}

// deliver emits all that has been decoded. The trace does not say how many
// cycles came before it, so its own are counted from 1.
func (r *Replay) deliver(last bool) {
	d := r.decoder
	r.cycles += uint64(d.cycles.endedBy(d.now))
	d.cycles.deliver(r.out, d.now, r.cycles, 0)
	d.finish(d.now, last)
	d.emitDecoded(r.delivered, d.now, uint64(d.procs.count))
	r.delivered = d.now
}
