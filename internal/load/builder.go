package load

import (
	"maps"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/interval"
	"github.com/gonvtx/gonvtx/internal/report"
	"github.com/gonvtx/gonvtx/internal/vocab"
)

// maxTime is about 100 days. Anything beyond is damage, and within it no sum
// of durations on one timeline can overflow.
const maxTime = 1 << 53

func plausible(s interval.Span) bool {
	return s.Start > -maxTime && s.Start <= s.End && s.End < maxTime
}

// A builder collects what either format holds.
type builder struct {
	processes map[uint32]*report.Process
	recent    *report.Process
	names     []string
	indexes   map[string]report.Name
}

func newBuilder() *builder {
	return &builder{processes: map[uint32]*report.Process{}, names: []string{""}, indexes: map[string]report.Name{"": 0}}
}

func (b *builder) process(pid uint32) *report.Process {
	if b.recent == nil || b.recent.PID != pid {
		if b.recent = b.processes[pid]; b.recent == nil {
			b.recent = &report.Process{PID: pid}
			b.processes[pid] = b.recent
		}
	}
	return b.recent
}

func (b *builder) name(text []byte) report.Name {
	n, ok := b.indexes[string(text)]
	if !ok {
		n = report.Name(len(b.names))
		b.names = append(b.names, string(text))
		b.indexes[b.names[n]] = n
	}
	return n
}

func (b *builder) finish() *report.Report {
	r := &report.Report{Names: b.names}
	for _, pid := range slices.Sorted(maps.Keys(b.processes)) {
		r.Processes = append(r.Processes, b.processes[pid])
	}
	return r
}

// push is append with doubling. append grows a long list by a quarter, and so
// writes five times its final size.
func push[T any](list []T, item T) []T {
	if len(list) == cap(list) {
		list = append(make([]T, 0, 2*len(list)+1), list...)
	}
	return append(list, item)
}

// An annotation is a mark or a range.
type annotation struct {
	interval.Span
	pid, tid  uint32
	name      report.Name
	isRange   bool
	inRuntime bool // in the runtime's domain
	fields    fields
}

// fields is the named values of a runtime event.
type fields struct {
	exact                                    bool // it has any that only the trace source writes
	category, bytes, heapBefore, live, goal  uint64
	goroutine, tid, busy, waker, creator     uint64
	age, moved, span, marking, cycles        uint64
	hasGC, hasSched, maxProcs, forced        uint64
	waitsForGC, parked, profiler, hidesCalls bool // what its reason says
}

// parse reads a JSON object, and ignores what it does not know.
func (f *fields) parse(object []byte) {
	for key, value := range members(object) {
		if string(key) == vocab.FieldReason {
			f.setReason(unquote(value))
		} else if n, ok := parseUint(value); ok {
			f.set(key, n)
		}
	}
}

func (f *fields) setReason(reason []byte) {
	switch string(reason) {
	case vocab.ReasonGCEnd, vocab.ReasonGCPhase, vocab.ReasonGCWeak:
		f.waitsForGC = true
	case vocab.ReasonGCAssist:
		f.parked = true
	case vocab.ReasonProfiler:
		f.profiler = true
	case vocab.ReasonOverflowCallers:
		f.hidesCalls = true
	}
}

func (f *fields) set(key []byte, n uint64) {
	duration := min(n, maxTime)
	switch string(key) {
	case "category":
		f.category = n
	case vocab.FieldBytes, vocab.FieldUserPayload:
		f.bytes = n
	case vocab.FieldHeapBefore:
		f.heapBefore, f.exact = n, true
	case vocab.FieldLiveAfter:
		f.live = n
	case vocab.FieldForced:
		f.forced = n
	case vocab.FieldGoal:
		f.goal = n
	case vocab.FieldGoroutine:
		f.goroutine, f.exact = n, true
	case vocab.FieldTID:
		f.tid = n
	case vocab.FieldBusy:
		f.busy = duration
	case vocab.FieldWaker:
		f.waker = n
	case vocab.FieldCreator:
		f.creator = n
	case vocab.FieldAge:
		f.age = duration
	case vocab.FieldMoved:
		f.moved = n
	case vocab.FieldSpan:
		f.span, f.exact = duration, true
	case vocab.FieldMarking:
		f.marking = duration
	case vocab.FieldCycles:
		f.cycles = n
	case vocab.FieldHasGC:
		f.hasGC = n
	case vocab.FieldHasSched:
		f.hasSched = n
	case vocab.FieldMaxProcs:
		f.maxProcs = min(n, 1<<20)
	}
}

func (b *builder) add(a *annotation) {
	if !plausible(a.Span) {
		return
	}
	p := b.process(a.pid)
	if a.inRuntime && addRuntimeEvent(p, b.names[a.name], a) {
		p.UsesUs = true
	} else if a.isRange {
		p.Ranges = push(p.Ranges, report.Range{Span: a.Span, Name: a.name, TID: a.tid})
	}
}

// addRuntimeEvent reports whether name is in the timeline's vocabulary.
func addRuntimeEvent(p *report.Process, name string, a *annotation) bool {
	f := &a.fields
	switch name {
	case vocab.Shutdown:
		p.Shutdown = true
	case vocab.SourceTrace:
		p.Traced = true
	case vocab.SourceMetrics:
		p.Polled = true
	case vocab.GC:
		p.Cycles = push(p.Cycles, report.Cycle{
			Span: a.Span, HeapBefore: f.heapBefore, Live: f.live, Goal: f.goal,
			Forced: f.forced != 0 || f.category == vocab.CategoryForced, Exact: f.exact,
		})
	case vocab.Alloc:
		p.Allocs = push(p.Allocs, report.Alloc{At: a.Start, Bytes: f.bytes, Goroutine: f.goroutine})
	case vocab.Free, vocab.WasForced, vocab.WasAutomatic:
	default:
		if !addTraceEvent(p, name, a) {
			return false
		}
		// A capture that starts late misses the mark that names the source.
		p.Traced, p.Stripped = true, p.Stripped || !f.exact
	}
	return true
}

func addTraceEvent(p *report.Process, name string, a *annotation) bool {
	f := &a.fields
	before := interval.Span{Start: a.Start - int64(f.span), End: a.Start}
	switch name {
	case vocab.Decoded:
		p.Decoded = push(p.Decoded, report.Decoded{Span: before, Marking: int64(f.marking), MaxProcs: int(f.maxProcs), GC: f.hasGC != 0, Sched: f.hasSched != 0})
	case vocab.Dropped:
		p.Dropped = push(p.Dropped, report.Dropped{Span: before, Cycles: f.cycles})
	case vocab.OnThread:
		if f.exact {
			p.Moves = push(p.Moves, report.Move{At: a.Start, Age: int64(f.age), Goroutine: f.goroutine, Creator: f.creator, TID: uint32(f.tid), Repeated: f.moved == 0})
		}
	case vocab.Assist, vocab.Sweep, vocab.Runnable, vocab.Blocked:
		if f.exact {
			p.Losses = push(p.Losses, report.Loss{Span: a.Span, Busy: int64(f.busy), Goroutine: f.goroutine, Waker: f.waker, Kind: lossKind(name, f), HidesCallers: f.hidesCalls})
		}
	default:
		pause := report.Pause{Span: a.Span, Goroutine: f.goroutine}
		switch {
		case strings.HasPrefix(name, vocab.STWGCPrefix):
			pause.Kind = report.PauseGC
		case strings.HasPrefix(name, vocab.STWProfiler):
			pause.Kind = report.PauseProfiler
		case !strings.HasPrefix(name, vocab.STWPrefix):
			return false
		}
		p.Pauses = push(p.Pauses, pause)
	}
	return true
}

func lossKind(name string, f *fields) report.LossKind {
	switch {
	case name == vocab.Assist:
		return report.Assist
	case name == vocab.Sweep:
		return report.Sweep
	case f.profiler:
		return report.BehindProfiler
	case name == vocab.Runnable:
		return report.Runnable
	case f.waitsForGC:
		return report.WaitingForGC
	case f.parked:
		return report.ParkedInAssist
	}
	return report.Blocked
}
