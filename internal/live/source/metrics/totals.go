package metrics

import (
	"os"
	"runtime"
	"time"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/ballast"
	"github.com/gonvtx/gonvtx/internal/live/source/outlet"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

const (
	// repeatPeriod is how often Settings is repeated, for a capture that opens late.
	repeatPeriod = int64(time.Second)
	// overheadPeriod is the least time between Overhead events, but for a flush.
	overheadPeriod = int64(100 * time.Millisecond)
	// containerPeriod is how often the container's limits are read again.
	containerPeriod = int64(10 * time.Second)
	// fixedHeap is what every capture keeps on the heap, mostly its table of messages.
	fixedHeap = 192 << 10
)

// Totals emits what both sources take from the runtime's counts. It belongs to
// a goroutine with a thread to itself, whose CPU time it reports as gonvtx's.
type Totals struct {
	*Gauges
	// Last is the reading of the last Emit.
	Last Reading
	// Tracing is for the trace source to fill in.
	Tracing   Tracing
	Container sys.Container

	out                           *outlet.Outlet
	load                          *ballast.Load
	first                         Reading
	garbage                       uint64 // estimated, for a runtime that is not patched
	sites                         allocSites
	lister                        sys.ThreadLister
	settings                      event.Event
	containerAt                   int64
	stdinIsPipe                   bool
	charged                       Reading // as of the last Overhead
	chargedCPU, chargedProcessCPU int64
}

// Tracing is what the execution trace costs and gives.
type Tracing struct {
	Events, Nanos, Bytes uint64 // since the last Overhead
	HelpersCPU           int64  // likewise, of gonvtx's other goroutines
	Heap                 uint64
	SamplePeriod         time.Duration
	HasRunQueue          bool
}

// NewTotals counts from now.
func NewTotals(out *outlet.Outlet, load *ballast.Load) *Totals {
	t := &Totals{Gauges: NewGauges(), out: out, load: load, chargedCPU: sys.ThreadCPU(), chargedProcessCPU: sys.ProcessCPU(), stdinIsPipe: isPipe(os.Stdin)}
	t.Last = t.Read()
	t.first, t.charged = t.Last, t.Last
	t.sites = newAllocSites(out, t.Last)
	return t
}

// ownHeap estimates what gonvtx keeps alive on the heap.
func (t *Totals) ownHeap() uint64 { return fixedHeap + t.Tracing.Heap + t.out.Heap() + t.sites.heap() }

// OffsetOwnHeap keeps gonvtx's memory from changing the collector's pace, until
// EndTracing. The patched runtime does that itself.
func (t *Totals) OffsetOwnHeap() {
	if !t.Last.ownIsApart {
		t.out.Ballast = t.load.Weigh(t.ownHeap())
	}
}

// EndTracing is called when the trace source gives the tracer up.
func (t *Totals) EndTracing() {
	t.load.Remove()
	t.garbage += t.Tracing.Heap
	t.Tracing, t.out.Ballast = Tracing{}, 0
}

// Close notes what is left for the collector.
func (t *Totals) Close() {
	spareCopy.Leave(t.sites.profileCopy)
	if allocated, _, isKnown := sys.OwnAllocations(); isKnown {
		ballast.Leave(allocated - t.first.ownAllocated)
	} else {
		ballast.Leave(t.garbage + t.ownHeap())
	}
}

// isPipe reports whether another process is at the other end of a file. The
// stack of a read does not tell that from a file on a disk.
func isPipe(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0
}

// Emit sends the totals as of now. exact says whether the source's times are.
func (t *Totals) Emit(now Reading, exact, flush bool) {
	instant := func(e event.Event) event.Event {
		e.Start, e.End, e.Exact = now.At, now.At, exact
		return e
	}
	if now.freed > t.Last.freed {
		t.out.EmitRough(instant(event.Event{Kind: event.Free, Bytes: now.freed - t.Last.freed}))
	}
	t.out.EmitRough(instant(event.Event{Kind: event.Heap, Live: now.Live, Goal: now.Goal, Goroutines: uint64(now.Goroutines)}))
	t.Tracing.Bytes += t.sites.emit(now, flush)
	if t.out.Wants(event.Settings) {
		t.emitSettings(now)
	}
	if flush || now.At-t.charged.At >= overheadPeriod {
		t.emitOverhead(now)
	}
	t.Last = now
}

func (t *Totals) emitSettings(now Reading) {
	if t.containerAt == 0 || now.At-t.containerAt >= containerPeriod {
		t.Container, t.containerAt = sys.ThisContainer(), now.At
	}
	e := event.Event{
		Kind: event.Settings, Start: now.At, End: now.At,
		GCPercent: uint64(max(now.gcPercent, 0)), GCOff: event.Bit(now.gcPercent < 0), MemoryLimit: now.memoryLimit,
		MaxProcs: now.MaxProcs, CPUs: uint64(runtime.NumCPU()), ContainerCPU: t.Container.MilliCPUs, ContainerMemory: t.Container.Memory,
		SamplePeriod: uint64(t.Tracing.SamplePeriod), HasRunQueue: event.Bit(t.Tracing.HasRunQueue),
		Parent: uint64(os.Getppid()), StdinIsPipe: event.Bit(t.stdinIsPipe),
	}
	due := now.At-t.settings.End >= repeatPeriod
	for _, f := range event.Settings.Spec().Fields {
		due = due || *f.Number(&t.settings) != *f.Number(&e)
	}
	if due {
		t.settings = e
		t.out.Emit(e)
	}
}

func (t *Totals) emitOverhead(now Reading) {
	cpu, processCPU := sys.ThreadCPU(), sys.ProcessCPU()
	e := event.Event{
		Kind: event.Overhead, Start: now.At, End: now.At, Span: uint64(now.At - t.charged.At),
		CPU: uint64(cpu - t.chargedCPU + t.Tracing.HelpersCPU), Events: t.Tracing.Events, Tracer: t.Tracing.Nanos,
		OwnBytes: t.Tracing.Bytes, OwnHeap: t.ownHeap(),
		Allocated: now.allocated - t.charged.allocated, Cycles: now.Cycles - t.charged.Cycles,
		Resident: t.lister.Resident(), ProcessCPU: uint64(processCPU - t.chargedProcessCPU),
	}
	t.garbage += t.Tracing.Bytes
	if t.out.Ballast > 0 {
		e.OwnHeap = 0 // the heap's sizes are without it already
	}
	if now.ownIsApart {
		e.OwnBytes, e.OwnHeap = now.ownCounted-t.charged.ownCounted, 0
		e.Allocated -= min(now.ownAllocated-t.charged.ownAllocated-e.OwnBytes, e.Allocated)
	}
	t.out.Emit(e)
	t.charged, t.chargedCPU, t.chargedProcessCPU = now, cpu, processCPU
	t.Tracing.Events, t.Tracing.Nanos, t.Tracing.Bytes, t.Tracing.HelpersCPU = 0, 0, 0, 0
}
