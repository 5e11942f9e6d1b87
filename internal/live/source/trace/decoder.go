package trace

import (
	"cmp"
	"slices"
	"time"
	"unsafe"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/outlet"
	"github.com/gonvtx/gonvtx/internal/live/source/trace/wire"
)

// A decoder follows one unbroken run of the execution trace: generations go in,
// and events come out. It asks nothing of the process that it runs in.
type decoder struct {
	out    *outlet.Outlet
	tables *wire.Tables
	stacks *stackCache

	// The generations so far hold everything from began to now.
	began, now int64
	generation uint32
	cost       costMeter
	queue      wire.Queue
	queued     []*thread // by their places in the queue

	goroutines goroutineTable
	threads    map[uint64]*thread
	procs      procTable
	forcing    []*goroutine // that may be inside runtime.GC

	merger       merger
	calls        callSampler
	callSums     callSums
	samplePeriod time.Duration
	allocs       allocFinder
	cycles       cycleList
	regions      regionTable
	instants     []instant // held back, to be delivered in order
	logs         []string  // the texts of the Log instants, which are in order already

	startStacks    map[outlet.FrameNumber]event.StackID
	unrankedStacks int // that samples have brought in

	pause        pause
	lastPauseEnd int64

	// wasSuspended, if not nil, reports whether the process was stopped over a time with no events.
	wasSuspended func(from, to int64) bool
}

// An instant is an Alloc, OnThread, Created, Sample, Log or Dropped event, in less space.
type instant struct {
	at               int64
	goroutine, value uint64 // bytes, age or task
	creator          uint64
	stack, start     event.StackID
	tid              uint32
	kind             event.Kind
	moved, byTimer   bool
}

func newDecoder(out *outlet.Outlet, t *wire.Tables, stacks *stackCache) *decoder {
	d := &decoder{
		out: out, tables: t, stacks: stacks, began: t.Clock.Start(), now: t.Clock.Start(),
		goroutines: goroutineTable{settled: map[uint64]*goroutine{}}, threads: map[uint64]*thread{},
		regions: newRegionTable(), callSums: callSums{since: t.Clock.Start()}, startStacks: map[outlet.FrameNumber]event.StackID{},
	}
	d.merger = merger{out: out, stacks: stacks, find: d.goroutines.find, created: d.addCreation, budget: budget{scale: 1}}
	return d
}

// heap estimates what the decoder keeps alive, besides the frames and the stacks that the outlet has.
func (d *decoder) heap() uint64 {
	goroutines := len(d.goroutines.settled) + len(d.goroutines.spare)
	bytes := unsafe.Sizeof(*d) +
		uintptr(goroutines)*unsafe.Sizeof(goroutine{}) +
		uintptr(cap(d.merger.trail.steps))*unsafe.Sizeof(step{}) +
		uintptr(cap(d.merger.open))*unsafe.Sizeof(bundle{}) +
		uintptr(cap(d.instants))*unsafe.Sizeof(instant{}) +
		uintptr(cap(d.allocs.sizes))*unsafe.Sizeof(heapSize{})
	return uint64(bytes + d.stacks.heap())
}

// decode takes the generation that the tables hold.
func (d *decoder) decode() error {
	d.generation++
	if d.stacks.isFull() {
		d.merger.flush()
	}
	d.stacks.begin(d.tables)
	err := d.play()
	d.addSamples()
	return err
}

// play applies the generation's events, in order of time and of cause.
func (d *decoder) play() error {
	d.queue.Begin(d.tables)
	d.queued = d.queued[:0]
	for _, id := range d.queue.Threads {
		d.queued = append(d.queued, d.threadOf(id))
	}
	for e, mayPutOff := d.queue.First(); e != nil; e, mayPutOff = d.queue.First() {
		if d.apply(e, mayPutOff) {
			d.queue.Pop()
		} else {
			d.queue.PutOff()
		}
	}
	return d.queue.End()
}

// apply handles one event. If it may be put off, and follows from one that is
// still to come, apply does nothing and returns false.
func (d *decoder) apply(e *wire.Event, mayPutOff bool) bool {
	t, a := d.queued[e.Thread], &e.Args
	var other *goroutine
	switch e.Tag {
	case wire.TagGoStart, wire.TagGoUnblock, wire.TagGoSwitch, wire.TagGoSwitchDestroy:
		if other = d.goroutines.find(a[0]); mayPutOff && !other.isReadyFor(e.Tag, a[1], d.generation) {
			return false
		} else if other == nil {
			other = d.goroutines.create(a[0])
		}
		other.sequence, other.sequenceOf = uint32(a[1]), d.generation
	}
	d.cost.events++
	if t.id != wire.NoThread { // the states of idle goroutines are written during the next generation
		d.advance(d.tables.Clock.At(e.Ticks))
	}
	switch e.Tag {
	case wire.TagProcStart:
		t.proc = procNumber(a[0])
		d.procs.setIdle(t.proc, false, d.now)
	case wire.TagProcStop:
		d.procs.setIdle(t.proc, true, d.now)
	case wire.TagProcSteal:
		d.procs.setIdle(procNumber(a[0]), true, d.now)
	case wire.TagProcStatus:
		if a[1] == procRunning {
			t.proc = procNumber(a[0])
		}
		d.procs.setIdle(procNumber(a[0]), a[1] == procIdle, d.now)
	case wire.TagProcsChange:
		d.procs.resize(procNumber(a[0]), d.now)
		d.pause.isEnding = true
	case wire.TagGoStatus:
		d.status(t, a[0], a[1], state(a[2]), noStack)
	case wire.TagGoStatusStack:
		d.status(t, a[0], a[1], state(a[2]), d.stacks.lookup(a[3]))
	case wire.TagGoCreate, wire.TagGoCreateBlocked:
		d.create(t, a[0], d.stacks.lookup(a[1]), d.stackOf(a[2]), e.Tag == wire.TagGoCreateBlocked)
	case wire.TagGoCreateSyscall:
		d.enterFromC(t, a[0])
	case wire.TagGoStart:
		d.start(t, other)
	case wire.TagGoUnblock:
		d.unblock(t, other, d.stackOf(a[2]))
	case wire.TagGoSwitch, wire.TagGoSwitchDestroy:
		d.switchTo(t, other, e.Tag == wire.TagGoSwitchDestroy)
	case wire.TagGCActive:
		if d.cycles.open.start == 0 {
			d.cycles.begin(d.began, noStack)
		}
	case wire.TagGCBegin:
		s := d.stackOf(a[1])
		d.cycles.begin(d.now, s)
		if t.g != nil { // up to Go 1.21, a cycle belongs to no thread
			d.sawStack(t.g, s)
		}
	case wire.TagGCEnd:
		d.cycles.end(d.now)
	case wire.TagHeapAlloc:
		d.heapChanged(t, a[0])
	case wire.TagHeapGoal:
		d.cycles.setGoal(a[0], d.pause.start)
	case wire.TagAssistActive:
		if g := d.goroutines.find(a[0]); g != nil {
			g.assistSince = cmp.Or(g.assistSince, d.began)
		}
	case wire.TagSTWEnd:
		d.endPause(t)
	default:
		if t.g != nil {
			d.applyToRunning(e, t, t.g)
		}
	}
	return true
}

// applyToRunning handles the events that are about the thread's own goroutine.
func (d *decoder) applyToRunning(e *wire.Event, t *thread, g *goroutine) {
	switch a := &e.Args; e.Tag {
	case wire.TagGoStop:
		d.stop(t, runnable, d.stacks.reason(a[0]), d.stackOf(a[1]))
	case wire.TagGoBlock:
		d.stop(t, waiting, d.stacks.reason(a[0]), d.stackOf(a[1]))
	case wire.TagGoDestroy, wire.TagGoDestroySyscall:
		d.destroy(t)
	case wire.TagSyscallBegin:
		d.beginSyscall(t, d.stackOf(a[1]))
	case wire.TagSyscallEnd, wire.TagSyscallEndBlocked:
		d.endSyscall(t, e.Tag == wire.TagSyscallEndBlocked)
	case wire.TagSTWBegin:
		d.beginPause(g, d.stacks.text(a[0]), d.stackOf(a[1]))
	case wire.TagSweepBegin:
		t.sweepSince, t.sweepStack = d.now, d.stackOf(a[0])
		d.sawStack(g, t.sweepStack)
	case wire.TagSweepEnd:
		if t.sweepSince != 0 {
			d.report(g, &span{kind: event.Sweep, start: t.sweepSince, end: d.now, tid: t.tid(), stack: d.stacks.placeOf(t.sweepStack)})
		}
		t.sweepSince = 0
	case wire.TagAssistBegin:
		g.assistSince, g.assistStack = d.now, d.stackOf(a[0])
		d.sawStack(g, g.assistStack)
	case wire.TagAssistEnd:
		if g.assistSince != 0 {
			d.report(g, &span{kind: event.Assist, start: g.assistSince, end: d.now, tid: t.tid(), stack: d.stacks.placeOf(g.assistStack)})
		}
		g.assistSince = 0
	case wire.TagRegionBegin, wire.TagRegionEnd, wire.TagTaskBegin, wire.TagTaskEnd, wire.TagLog:
		d.cost.stackEvents++
		d.annotation(e, g)
	}
}

// stackOf is for the events for which the runtime walked a stack, which is most of their cost.
func (d *decoder) stackOf(id uint64) *stack {
	d.cost.stackEvents++
	return d.stacks.lookup(id)
}

func (d *decoder) heapChanged(t *thread, bytes uint64) {
	if d.cycles.heap = bytes; !d.out.Wants(event.Alloc) {
		d.allocs.forget()
		return
	}
	size := heapSize{bytes: bytes, at: d.now, tid: t.tid()}
	if t.g != nil {
		size.goroutine, size.hidden = t.g.id, t.g.role == roleProfiler
	}
	if d.pause.start != 0 && t.g == d.pause.by {
		// The goroutine that stops the world adjusts the size once all others have stopped.
		d.findAllocs(d.now)
		d.allocs.base = bytes
	} else {
		d.allocs.sizes = append(d.allocs.sizes, size)
	}
}

func (d *decoder) findAllocs(before int64) {
	d.allocs.resolve(before, max(d.out.AllocMin, SmallestAllocMin), func(at heapSize, bytes uint64) {
		d.instants = append(d.instants, instant{kind: event.Alloc, at: at.at, goroutine: at.goroutine, tid: at.tid, value: bytes})
	})
}

// finish delivers what is complete as of a time. Later instants wait for the
// next generation, which may hold earlier ones. With last there will be none.
func (d *decoder) finish(at int64, last bool) {
	d.findAllocs(at)
	if last {
		d.abandon(at)
	}
	d.settleForcedGCs()
	d.merger.flush()

	slices.SortStableFunc(d.instants, func(a, b instant) int { return cmp.Compare(a.at, b.at) })
	n, logs := 0, 0
	for ; n < len(d.instants) && d.instants[n].at <= at; n++ {
		in := &d.instants[n]
		e := event.Event{Kind: in.kind, Start: in.at, End: in.at, Goroutine: in.goroutine, Thread: uint64(in.tid), Stack: in.stack}
		switch in.kind {
		case event.Alloc:
			e.Bytes = in.value
		case event.OnThread:
			e.Moved, e.Creator, e.Age = event.Bit(in.moved), in.creator, in.value
		case event.Created:
			e.Creator, e.Age, e.StartStack, e.Timer = in.creator, in.value, in.start, event.Bit(in.byTimer)
		case event.Sample:
			e.Busy = uint64(d.samplePeriod)
		case event.Dropped:
			e.Span, e.Reason = in.value, event.DroppedSuspended
		case event.Log:
			e.Detail, e.Task = d.logs[logs], in.value
			logs++
		}
		d.out.Emit(e)
	}
	d.instants = slices.Delete(d.instants, 0, n)
	d.logs = slices.Delete(d.logs, 0, logs)
	d.emitCallSums(at)
	d.reportLostAnnotations(at)
	d.forgetIdleThreads()
}

// abandon ends everything that is open, because the trace will not show its end.
func (d *decoder) abandon(at int64) {
	for _, ranked := range []bool{true, false} { // in the order in which they matter
		for g := range d.goroutines.all {
			if (g.rank > 0) == ranked {
				d.endOpenSpans(g, at)
			}
		}
	}
	d.endAnnotations(at)
}
