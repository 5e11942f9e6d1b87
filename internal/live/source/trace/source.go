package trace

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/metrics"
	"github.com/gonvtx/gonvtx/internal/live/source/outlet"
	"github.com/gonvtx/gonvtx/internal/live/source/trace/wire"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// SmallestAllocMin is the smallest allocation that can be told from others. The
// trace shows a new span for small objects just as it shows a large object, and
// such spans are up to 80 KiB.
const SmallestAllocMin = 81 << 10

const (
	// checkPeriod is the most that is lost when the program stops the tracer.
	checkPeriod = 25 * time.Millisecond
	// snapshotPeriod leaves 100 ms for decoding within the promised 250.
	snapshotPeriod = int64(150 * time.Millisecond)
	// snapshotBytes brings the next snapshot forward in a busy program, since
	// a generation takes memory until it has been decoded.
	snapshotBytes = 1 << 20
	// Ending a generation visits every goroutine, so with many it is done less
	// often, and with very many it is left to the runtime, which does it each second.
	periodPerGoroutine = int64(50 * time.Microsecond)
	runtimePeriod      = int64(time.Second)
	// Stopping the tracer visits them all once more, and with this many nobody waits for that.
	slowToStop = 200_000
	// If decoding falls behind twice in overloadWindow, the tracer rests that long.
	overloadWindow = int64(3 * time.Second)
	// profileBuffer is the runtime's buffer for CPU samples. The tracer has two, and the profiler one.
	profileBuffer = 1<<20 + 128<<10
	// usualSamplePeriod is that of the program's own CPU profile.
	usualSamplePeriod = 10 * time.Millisecond
)

// A Source is the trace source.
type Source struct {
	out          *outlet.Outlet
	totals       *metrics.Totals
	open         func() recorder
	subscription *subscription // nil before the first Deliver, and during a rest
	slowToStop   int           // goroutines
	maySample    bool
	isSampling   bool
	announced    bool

	*workspace
	decoder  *decoder // nil while there is a gap in the trace
	next     uint64   // the generation that it expects
	throttle throttleFinder

	suspensions suspensionFinder

	cuts             []cut // that the trace has not reached yet
	readAt, endedAt  int64 // of the last cut, and the last generation that was ended for one
	period           int64 // between cuts
	behindAt, restTo int64

	// Everything up to delivered has been, with that many cycles. lost says why
	// the time after it will not be, if so.
	delivered int64
	cycles    uint64
	lost      string
	rate      float64 // events per nanosecond, lately
}

// A cut is a time up to which events are delivered, and the totals at that time.
type cut struct {
	metrics.Reading
	threads threadTimes
}

// A workspace is the memory that a source can leave to the next.
type workspace struct {
	tables wire.Tables
	stacks stackCache
	steps  []step
}

var spareWorkspace sys.Spare[workspace]

// NewSource returns a source that begins with its first Deliver.
func NewSource(out *outlet.Outlet, totals *metrics.Totals, maySample bool) *Source {
	s := &Source{
		out: out, totals: totals, open: newRecorder, slowToStop: slowToStop, maySample: maySample,
		workspace: spareWorkspace.Take(), period: snapshotPeriod,
	}
	s.stacks.adopt(out)
	return s
}

// Period returns how long to wait before the next Deliver.
func (*Source) Period() time.Duration { return checkPeriod }

// Close gives up the flight recorder and the CPU profiler.
func (s *Source) Close() {
	s.unsubscribe()
	if s.workspace == nil {
		return
	}
	s.dropDecoder()
	s.stacks.tables = nil
	s.out.Frames = new(outlet.FrameTable) // the metrics source may go on with the outlet
	spareWorkspace.Leave(s.workspace)
	s.workspace = nil
}

func (s *Source) dropDecoder() {
	if s.decoder != nil {
		s.steps = s.decoder.merger.trail.steps[:0]
	}
	s.decoder = nil
}

func (s *Source) unsubscribe() {
	s.sample(false)
	if s.subscription != nil && runtime.NumGoroutine() >= s.slowToStop {
		sys.Go(s.subscription.cancel)
	} else if s.subscription != nil {
		s.subscription.cancel()
	}
	s.subscription = nil
	s.totals.EndTracing()
}

func (s *Source) sample(on bool) {
	if on != s.isSampling {
		useSampler(on)
	}
	s.isSampling = on
	if on {
		deleteLeftTimers()
	}
}

// Deliver emits what is due or, with flush, all so far. With last it also ends
// the waits that are still open.
func (s *Source) Deliver(flush, last bool) (err error) {
	s.suspensions.note(sys.Now(), sys.ProcessCPU())
	revived := false
	if s.subscription != nil {
		revived, err = revive()
	} else if sys.Now() >= s.restTo {
		err = s.begin()
	}
	if s.subscription != nil {
		s.totals.OffsetOwnHeap()
	}
	if err != nil || !flush && !revived && sys.Now()-s.readAt < s.period {
		return err
	}
	defer func() {
		if s.out.InHandler() {
			return // the caller's own panic
		}
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%v", failure)
		}
		if err != nil {
			err = fmt.Errorf("cannot decode the execution trace of %s: %w", runtime.Version(), err)
		}
	}()
	return s.snapshot(flush, last)
}

func (s *Source) begin() (err error) {
	if s.subscription, err = subscribe(s.open); err != nil {
		return err
	}
	s.account(0)
	// A large allocation shows as a jump in the heap's size, so the program's first one needs a size before it.
	size := 33 << 10 // the least that has a span to itself, in a variable to keep it off the stack
	runtime.KeepAlive(make([]byte, size))
	first := s.read()
	s.throttle.last, s.throttle.lastAt = first.threads, first.At
	if !s.announced {
		s.delivered, s.cycles = first.At, first.Cycles
	}
	return nil
}

func (s *Source) read() (c cut) {
	if s.out.Wants(event.Throttled) {
		c.threads = s.throttle.read(s.decoder, &s.totals.Container)
	}
	c.Reading = s.totals.Read()
	s.totals.Tracing.HasRunQueue = len(c.threads.byThread) > 0 || s.totals.Tracing.HasRunQueue
	return c
}

func (s *Source) snapshot(flush, last bool) error {
	s.sample(s.maySample && s.out.Wants(event.Sample) && s.subscription != nil)
	now := s.read()
	if s.readAt = now.At; s.subscription == nil {
		s.finish(now, flush, last)
		return nil
	}
	s.cuts = append(s.cuts, now)
	wait := int64(now.Goroutines) * periodPerGoroutine
	fresh, advanced, err := s.subscription.take(flush || wait < runtimePeriod && now.At-s.endedAt >= wait)
	defer releaseAll(fresh)
	if err != nil {
		return err
	}
	bytes, behind := 0, false
	for i, g := range fresh {
		bytes, behind = bytes+g.Size(), behind || s.decoder != nil && g.Number != s.next
		if err := s.decode(g, now); err != nil {
			return err
		}
		releaseAll(fresh[i : i+1])
	}
	s.account(bytes)

	// The runtime ends a generation at a time of its own, which only its last event shows.
	reached := len(s.cuts)
	if advanced {
		s.period = min(snapshotPeriod, (now.At-s.endedAt)*snapshotBytes/int64(max(bytes, 1)))
		s.endedAt = now.At
	} else if reached = slices.IndexFunc(s.cuts, func(c cut) bool { return s.decoder == nil || c.At > s.decoder.now-int64(time.Millisecond) }); flush {
		s.interrupt(event.DroppedStopped) // just now, or the flush would have ended a generation
		reached = len(s.cuts)
	}
	if reached < 0 {
		reached = len(s.cuts)
	}
	if reached > 0 {
		s.finish(s.cuts[reached-1], flush, last)
		s.cuts = slices.Delete(s.cuts, 0, reached)
	}
	if behind {
		s.fellBehind(now.At)
	}
	return nil
}

func (s *Source) decode(g generation, now cut) error {
	defer s.tables.Release()
	if err := s.tables.Load(g.Generation); err != nil {
		return err
	}
	if !s.announced {
		s.announced = true
		s.out.Emit(event.Event{Kind: event.SourceChange, Start: s.delivered, End: s.delivered, Detail: event.SourceTrace})
	}
	if s.decoder != nil && g.Number != s.next {
		s.interrupt(event.DroppedBehind)
	} else if s.decoder != nil && s.tables.StartsTrace() {
		s.interrupt(event.DroppedStopped)
	}
	if s.decoder == nil {
		s.decoder = newDecoder(s.out, &s.tables, &s.stacks)
		s.decoder.merger.trail.steps = s.steps
		s.decoder.cost.ownThread = uint64(sys.ThreadID())
		s.decoder.wasSuspended = s.wasSuspended
		s.decoder.cycles.goal, s.decoder.cycles.heap = now.Goal, now.Objects
	}
	s.next, s.decoder.samplePeriod = g.Number+1, cmp.Or(samplePeriod(), usualSamplePeriod)
	return s.decoder.decode()
}

// account adds to what the trace has cost.
func (s *Source) account(bytes int) {
	t := &s.totals.Tracing
	t.Bytes, t.SamplePeriod = t.Bytes+uint64(bytes), samplePeriod()
	// A generation grows steadily until it is decoded, so a cycle finds half of it on average.
	t.Heap = uint64(2*profileBuffer + bytes/2)
	if t.SamplePeriod > 0 {
		t.Heap += profileBuffer
	}
	if d := s.decoder; d != nil {
		t.Heap += d.heap()
		events, inProgram, helpers := d.cost.take()
		t.Events += events
		t.Nanos += uint64(inProgram)
		t.HelpersCPU += helpers
		if events > 0 {
			s.rate = float64(events) / float64(max(d.now-max(s.delivered, d.began), 1))
		}
	}
}

// fellBehind rests the tracer if the program makes events faster than they can
// be decoded. They cost the program as much when they are dropped.
func (s *Source) fellBehind(at int64) {
	if s.behindAt != 0 && at-s.behindAt < overloadWindow {
		s.interrupt(event.DroppedBehind)
		s.unsubscribe()
		s.cuts, s.restTo = nil, sys.Now()+overloadWindow
	}
	s.behindAt = at
}
