package trace

import (
	"bufio"
	"io"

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

// ReadFile decodes an execution trace as "go test -trace" or a flight recorder
// writes it. It passes handle the events that the hooks would have given, each
// good for the length of the call, with times that count from the trace's start.
// It holds one generation at a time, which is about a second.
//
// If the trace is cut short, the events end with its last whole generation.
func ReadFile(in *bufio.Reader, handle func(*event.Event)) (isCutShort bool, err error) {
	file, err := wire.OpenFile(in)
	if err != nil {
		return false, err
	}
	r := &replay{handle: handle}
	for err == nil {
		var g wire.Generation
		g, err = file.Next()
		if err == nil {
			err = file.Describe(r.decode(g, file.Clock()))
		}
	}
	isCutShort = err == io.ErrUnexpectedEOF
	switch {
	case err != io.EOF && !isCutShort:
		return false, err
	case r.decoder == nil:
		return false, wire.ErrNothingWhole
	}
	r.deliver(true)
	if !isCutShort {
		r.out.Emit(event.Event{Kind: event.Shutdown, Start: r.delivered, End: r.delivered})
	}
	return isCutShort, nil
}

// A replay does for a file what a Source does for the running program.
type replay struct {
	handle  func(*event.Event)
	out     *outlet.Outlet
	tables  wire.Tables
	origins fileOrigins
	decoder *decoder

	delivered int64
	cycles    uint64
}

// decode takes the next generation. clock is for those that do not give their own.
func (r *replay) decode(g wire.Generation, clock wire.Clock) error {
	defer r.tables.Release()
	if r.decoder == nil {
		r.tables.Clock = clock
	} else {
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

func (r *replay) begin() {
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
func (r *replay) deliver(last bool) {
	d := r.decoder
	r.cycles += uint64(d.cycles.endedBy(d.now))
	d.cycles.deliver(r.out, d.now, r.cycles, 0)
	d.finish(d.now, last)
	d.emitDecoded(r.delivered, d.now, uint64(d.procs.count))
	r.delivered = d.now
}
