package tracefile

import (
	"fmt"
	"io"
	"strings"

	exptrace "golang.org/x/exp/trace"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/trace/wire"
)

// A translator turns x/exp's events back into those of today's format. It leaves
// out the events and the arguments that the decoder does not look at.
type translator struct {
	in     io.Reader
	isOld  bool // the trace is of Go 1.21 or earlier
	reader *exptrace.Reader
	// inSyscall has the thread of each goroutine that is in a system call. An old trace does not give it at the call's end.
	inSyscall map[exptrace.GoID]uint64

	// These are of the current generation.
	out    *wire.Builder
	stacks map[exptrace.Stack]uint64

	// These are of the current event.
	at     int64
	thread uint64
}

const (
	// timeOffset keeps times over 0, as the decoder needs. An old trace begins at -1.
	timeOffset = 2
	// inOrder is a sequence number for which the decoder does not wait, since x/exp has ordered the events.
	inOrder = 1
)

// statusOf has the format's numbers for the states of a goroutine.
var statusOf = map[exptrace.GoState]uint64{exptrace.GoRunnable: 1, exptrace.GoRunning: 2, exptrace.GoSyscall: 3, exptrace.GoWaiting: 4}

// standIn makes up a thread for an event that has none. Its low 32 bits, which reports show, are 0.
func standIn(g exptrace.GoID) uint64 { return uint64(g) << 32 }

// next returns the next generation, or io.EOF after the last.
func (t *translator) next() (_ wire.Generation, err error) {
	defer func() {
		if cause := recover(); cause != nil { // x/exp panics on some damaged traces
			err = fmt.Errorf("%v", cause)
		}
	}()
	if t.reader == nil {
		if t.reader, err = exptrace.NewReader(t.in); err != nil {
			return wire.Generation{}, fmt.Errorf("%v", err) // not io.EOF, which would be a clean end
		}
	}
	for {
		e, err := t.reader.ReadEvent()
		if err != nil {
			return wire.Generation{}, err
		}
		if e.Kind() != exptrace.EventSync {
			t.translate(e)
			continue
		}
		// A Sync ends one generation and begins the next.
		start := e.Time()
		if clocks := e.Sync().ClockSnapshot; clocks != nil {
			start = clocks.Trace
		}
		ended := t.out
		t.out, t.stacks = wire.NewBuilder(int64(start)+timeOffset), map[exptrace.Stack]uint64{exptrace.NoStack: 0}
		if ended != nil && !ended.IsEmpty() {
			return ended.Generation(), nil
		}
	}
}

func (t *translator) add(tag byte, args ...uint64) { t.out.AddEvent(t.thread, t.at, tag, args...) }

func (t *translator) stack(s exptrace.Stack) uint64 {
	id, isKnown := t.stacks[s]
	if !isKnown {
		var frames []wire.Frame
		for f := range s.Frames() {
			frames = append(frames, wire.Frame{PC: f.PC, Function: t.out.AddString(f.Func), File: t.out.AddString(f.File), Line: f.Line})
		}
		id = t.out.AddStack(frames)
		t.stacks[s] = id
	}
	return id
}

// metricTags are the events behind x/exp's metrics.
var metricTags = map[string]byte{
	"/sched/gomaxprocs:threads":          wire.TagProcsChange,
	"/memory/classes/heap/objects:bytes": wire.TagHeapAlloc,
	"/gc/heap/goal:bytes":                wire.TagHeapGoal,
}

func (t *translator) translate(e exptrace.Event) {
	t.at, t.thread = int64(e.Time())+timeOffset, uint64(e.Thread())
	if e.Thread() == exptrace.NoThread {
		t.thread = standIn(exptrace.NoGoroutine)
	}
	switch e.Kind() {
	case exptrace.EventStateTransition:
		if s := e.StateTransition(); s.Resource.Kind == exptrace.ResourceGoroutine {
			t.goroutine(e, s)
		} else if s.Resource.Kind == exptrace.ResourceProc {
			t.proc(s)
		}
	case exptrace.EventRangeBegin, exptrace.EventRangeActive, exptrace.EventRangeEnd:
		t.runtimeRange(e)
	case exptrace.EventMetric:
		if m := e.Metric(); metricTags[m.Name] != 0 {
			t.add(metricTags[m.Name], m.Value.Uint64())
		}
	case exptrace.EventStackSample:
		t.out.AddSample(wire.Sample{Ticks: t.at, Thread: t.thread, Goroutine: uint64(max(e.Goroutine(), 0)), Stack: t.stack(e.Stack())})
	case exptrace.EventRegionBegin:
		t.add(wire.TagRegionBegin, uint64(e.Region().Task), t.out.AddString(e.Region().Type), t.stack(e.Stack()))
	case exptrace.EventRegionEnd:
		t.add(wire.TagRegionEnd, uint64(e.Region().Task), t.out.AddString(e.Region().Type))
	case exptrace.EventTaskBegin:
		t.add(wire.TagTaskBegin, uint64(e.Task().ID), 0, t.out.AddString(e.Task().Type))
	case exptrace.EventTaskEnd:
		t.add(wire.TagTaskEnd, uint64(e.Task().ID))
	case exptrace.EventLog:
		t.add(wire.TagLog, uint64(e.Log().Task), t.out.AddString(e.Log().Category), t.out.AddString(e.Log().Message))
	}
}

func (t *translator) proc(s exptrace.StateTransition) {
	id := uint64(s.Resource.Proc())
	switch from, to := s.Proc(); {
	case to == exptrace.ProcRunning:
		t.add(wire.TagProcStart, id)
	case from == exptrace.ProcRunning:
		t.add(wire.TagProcSteal, id) // which names its P, as a stop does not
	default:
		const idle = 2
		t.thread = wire.NoThread
		t.add(wire.TagProcStatus, id, idle)
	}
}

func (t *translator) goroutine(e exptrace.Event, s exptrace.StateTransition) {
	g := s.Resource.Goroutine()
	id := uint64(g)
	from, to := s.Goroutine()
	if thread, ok := t.inSyscall[g]; ok && from == exptrace.GoSyscall {
		t.thread = thread
		delete(t.inSyscall, g)
	}
	isStatus := from == to || from == exptrace.GoUndetermined
	switch {
	case isStatus && to == exptrace.GoSyscall && t.isOld: // also when a thread of C's first calls Go
		t.thread = standIn(g)
		t.add(wire.TagGoCreateSyscall, id)
	case isStatus && to == exptrace.GoRunning:
		t.add(wire.TagGoStatusStack, id, t.thread, statusOf[to], t.stack(e.Stack()))
	case isStatus: // it may be written after the generation's end, and must not move the clock
		t.out.AddEvent(wire.NoThread, t.at, wire.TagGoStatusStack, id, t.thread, statusOf[to], t.stack(e.Stack()))
	case from == exptrace.GoNotExist && to == exptrace.GoSyscall:
		t.add(wire.TagGoCreateSyscall, id)
	case from == exptrace.GoNotExist && to == exptrace.GoWaiting:
		t.add(wire.TagGoCreateBlocked, id, t.stack(s.Stack), t.stack(e.Stack()))
	case from == exptrace.GoNotExist:
		t.add(wire.TagGoCreate, id, t.stack(s.Stack), t.stack(e.Stack()))
	case to == exptrace.GoNotExist:
		t.add(wire.TagGoDestroy)
	case to == exptrace.GoSyscall:
		t.add(wire.TagSyscallBegin, 0, t.stack(e.Stack()))
	case from == exptrace.GoSyscall && to == exptrace.GoRunning:
		t.add(wire.TagSyscallEnd)
	case from == exptrace.GoSyscall:
		t.add(wire.TagSyscallEndBlocked)
	case from == exptrace.GoWaiting:
		t.add(wire.TagGoUnblock, id, inOrder, t.stack(e.Stack()))
	case to == exptrace.GoRunning:
		t.add(wire.TagGoStart, id, inOrder)
	case to == exptrace.GoRunnable:
		t.add(wire.TagGoStop, t.out.AddString(s.Reason), t.stack(e.Stack()))
	case s.Reason == "" && !t.isOld: // x/exp makes up this event for a switch between coroutines
		t.add(wire.TagGoBlock, t.out.AddString(event.ReasonCoroutine))
	default:
		t.add(wire.TagGoBlock, t.out.AddString(s.Reason), t.stack(e.Stack()))
	}
	if to == exptrace.GoSyscall && t.isOld {
		t.inSyscall[g] = t.thread
	}
}

// runtimeRange handles the collector's work and the pauses, which x/exp tells apart only by name.
func (t *translator) runtimeRange(e exptrace.Event) {
	const cycle, assist, sweep = "GC concurrent mark phase", "GC mark assist", "GC incremental sweep"
	r := e.Range()
	begins, ends := e.Kind() == exptrace.EventRangeBegin, e.Kind() == exptrace.EventRangeEnd
	switch reason, isPause := strings.CutPrefix(r.Name, "stop-the-world ("); {
	case isPause && begins:
		t.add(wire.TagSTWBegin, t.out.AddString(strings.TrimSuffix(reason, ")")), t.stack(e.Stack()))
	case isPause && ends:
		t.add(wire.TagSTWEnd)
	case r.Name == cycle && begins:
		t.add(wire.TagGCBegin, 0, t.stack(e.Stack()))
	case r.Name == cycle && ends:
		t.add(wire.TagGCEnd)
	case r.Name == cycle:
		t.add(wire.TagGCActive)
	case r.Name == assist && begins:
		t.add(wire.TagAssistBegin, t.stack(e.Stack()))
	case r.Name == assist && ends:
		t.add(wire.TagAssistEnd)
	case r.Name == assist:
		t.out.AddEvent(wire.NoThread, t.at, wire.TagAssistActive, uint64(r.Scope.Goroutine()))
	case r.Name == sweep && begins:
		t.add(wire.TagSweepBegin, t.stack(e.Stack()))
	case r.Name == sweep && ends:
		t.add(wire.TagSweepEnd)
	}
}
