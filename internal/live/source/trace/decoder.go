package trace

import (
	"cmp"
	"slices"
	"time"
	"unsafe"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/outlet"
)

// A decoder follows one unbroken run of the execution trace: generations go in,
// and events come out. It asks nothing of the process that it runs in.
type decoder struct {
	out    *outlet.Outlet
	tables *tables
	stacks *stackCache

	// The generations so far hold everything from began to now.
	began, now          int64
	generation          uint32
	events, stackEvents uint64
	cursors             []cursor
	queue               []*cursor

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

	startStacks    map[*event.Frame]event.StackID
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
	text             string
	tid              uint32
	kind             event.Kind
	moved, byTimer   bool
}

func newDecoder(out *outlet.Outlet, t *tables, stacks *stackCache) *decoder {
	d := &decoder{
		out: out, tables: t, stacks: stacks, began: t.clock.ns, now: t.clock.ns,
		goroutines: goroutineTable{settled: map[uint64]*goroutine{}}, threads: map[uint64]*thread{},
		regions: newRegionTable(), callSums: callSums{since: t.clock.ns}, startStacks: map[*event.Frame]event.StackID{},
	}
	d.merger = merger{out: out, find: d.goroutines.find, created: d.addCreation, budget: budget{scale: 1}}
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
	d.stacks.begin(d.tables)
	err := d.play()
	d.addSamples()
	return err
}

// apply handles one event. If it may be put off, and follows from one that is
// still to come, apply does nothing and returns false.
func (d *decoder) apply(c *cursor, mayPutOff bool) bool {
	t, a := c.thread, &c.args
	var other *goroutine
	switch c.tag {
	case tagGoStart, tagGoUnblock, tagGoSwitch, tagGoSwitchDestroy:
		if other = d.goroutines.find(a[0]); mayPutOff && !other.isReadyFor(c.tag, a[1], d.generation) {
			return false
		} else if other == nil {
			other = d.goroutines.create(a[0])
		}
		other.sequence, other.sequenceOf = uint32(a[1]), d.generation
	}
	d.events++
	if t.id != noThread { // the states of idle goroutines are written during the next generation
		d.advance(d.tables.clock.at(c.ticks))
	}
	switch c.tag {
	case tagProcStart:
		t.proc = procNumber(a[0])
		d.procs.setIdle(t.proc, false, d.now)
	case tagProcStop:
		d.procs.setIdle(t.proc, true, d.now)
	case tagProcSteal:
		d.procs.setIdle(procNumber(a[0]), true, d.now)
	case tagProcStatus:
		if a[1] == procRunning {
			t.proc = procNumber(a[0])
		}
		d.procs.setIdle(procNumber(a[0]), a[1] == procIdle, d.now)
	case tagProcsChange:
		d.procs.resize(procNumber(a[0]), d.now)
		d.pause.isEnding = true
	case tagGoStatus:
		d.status(t, a[0], a[1], state(a[2]), noStack)
	case tagGoStatusStack:
		d.status(t, a[0], a[1], state(a[2]), d.stacks.lookup(a[3]))
	case tagGoCreate, tagGoCreateBlocked:
		d.create(t, a[0], d.stacks.lookup(a[1]), d.stackOf(a[2]), c.tag == tagGoCreateBlocked)
	case tagGoCreateSyscall:
		d.enterFromC(t, a[0])
	case tagGoStart:
		d.start(t, other)
	case tagGoUnblock:
		d.unblock(t, other, d.stackOf(a[2]))
	case tagGoSwitch, tagGoSwitchDestroy:
		d.switchTo(t, other, c.tag == tagGoSwitchDestroy)
	case tagGCActive:
		if d.cycles.open.start == 0 {
			d.cycles.begin(d.began, noStack)
		}
	case tagGCEnd:
		d.cycles.end(d.now)
	case tagHeapAlloc:
		d.heapChanged(t, a[0])
	case tagHeapGoal:
		d.cycles.setGoal(a[0], d.pause.start)
	case tagAssistActive:
		if g := d.goroutines.find(a[0]); g != nil {
			g.assistSince = cmp.Or(g.assistSince, d.began)
		}
	case tagSTWEnd:
		d.endPause(t)
	default:
		if t.g != nil {
			d.applyToRunning(c, t, t.g)
		}
	}
	return true
}

// applyToRunning handles the events that are about the thread's own goroutine.
func (d *decoder) applyToRunning(c *cursor, t *thread, g *goroutine) {
	switch a := &c.args; c.tag {
	case tagGoStop:
		d.stop(t, runnable, d.stacks.text(a[0]), d.stackOf(a[1]))
	case tagGoBlock:
		d.stop(t, waiting, d.stacks.text(a[0]), d.stackOf(a[1]))
	case tagGoDestroy, tagGoDestroySyscall:
		d.destroy(t)
	case tagSyscallBegin:
		d.beginSyscall(t, d.stackOf(a[1]))
	case tagSyscallEnd, tagSyscallEndBlocked:
		d.endSyscall(t, c.tag == tagSyscallEndBlocked)
	case tagSTWBegin:
		d.beginPause(g, d.stacks.text(a[0]), d.stackOf(a[1]))
	case tagGCBegin:
		s := d.stackOf(a[1])
		d.cycles.begin(d.now, s)
		d.sawStack(g, s)
	case tagSweepBegin:
		t.sweepSince, t.sweepStack = d.now, d.stackOf(a[0])
		d.sawStack(g, t.sweepStack)
	case tagSweepEnd:
		if t.sweepSince != 0 {
			d.report(g, &span{kind: event.Sweep, start: t.sweepSince, end: d.now, tid: t.tid(), stack: t.sweepStack})
		}
		t.sweepSince = 0
	case tagAssistBegin:
		g.assistSince, g.assistStack = d.now, d.stackOf(a[0])
		d.sawStack(g, g.assistStack)
	case tagAssistEnd:
		if g.assistSince != 0 {
			d.report(g, &span{kind: event.Assist, start: g.assistSince, end: d.now, tid: t.tid(), stack: g.assistStack})
		}
		g.assistSince = 0
	case tagRegionBegin, tagRegionEnd, tagTaskBegin, tagTaskEnd, tagLog:
		d.stackEvents++
		d.annotation(c, g)
	}
}

// stackOf is for the events for which the runtime walked a stack, which is most of their cost.
func (d *decoder) stackOf(id uint64) *stack {
	d.stackEvents++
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
	n := 0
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
			e.Detail, e.Task = in.text, in.value
		}
		d.out.Emit(e)
	}
	d.instants = slices.Delete(d.instants, 0, n)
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
