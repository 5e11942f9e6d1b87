package gcwatch

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"golang.org/x/exp/trace"
)

// A model follows one unbroken run of the execution trace, and turns its raw
// events into Events.
type model struct {
	w      *Watcher
	offset int64 // from the trace's clock to the monotonic clock
	began  int64
	now    int64
	events uint64

	stacks     stackCache
	goroutines map[trace.GoID]*goroutine
	recent     *goroutine // of the last lookup; events come in runs
	spare      []*goroutine
	threads    map[uint32]tenant
	forcing    []*goroutine // that may be inside runtime.GC
	procs      []proc

	merger   merger
	allocs   allocFinder
	cycles   cycleList
	instants []instant // held back, to be delivered in order

	pause        pause
	lastPauseEnd int64
}

// An instant is an Alloc or OnThread event, in less space.
type instant struct {
	at                 int64
	goroutine, creator uint64
	value              uint64 // bytes, or age
	tid                uint32
	kind               Kind
	moved              bool
}

type pause struct {
	start    int64 // 0 if the world is running
	by       trace.GoID
	profiler bool
}

func newModel(w *Watcher, at reading) *model {
	return &model{
		w:          w,
		stacks:     stackCache{},
		goroutines: map[trace.GoID]*goroutine{},
		threads:    map[uint32]tenant{},
		merger:     merger{w: w},
		cycles:     cycleList{goal: at.goal, heap: at.objects},
	}
}

func (m *model) add(e *trace.Event) {
	m.events++
	m.now = int64(e.Time()) + m.offset
	switch e.Kind() {
	case trace.EventStateTransition:
		if t := e.StateTransition(); t.Resource.Kind == trace.ResourceGoroutine {
			m.transition(e, &t)
		}
	case trace.EventMetric:
		m.metric(e)
	case trace.EventRangeBegin, trace.EventRangeActive, trace.EventRangeEnd:
		m.rangeEdge(e)
	case trace.EventSync:
		m.sync(e)
	}
}

func (m *model) sync(e *trace.Event) {
	clear(m.stacks)
	// The trace is on the monotonic clock itself, but for Windows. Elsewhere
	// the two readings differ only by the delay between them.
	if c := e.Sync().ClockSnapshot; c != nil {
		if offset := int64(c.Mono) - int64(c.Trace); time.Duration(offset).Abs() > time.Second || m.offset != 0 {
			m.offset = offset
		}
	}
	if m.began == 0 {
		m.began = int64(e.Time()) + m.offset
	}
}

func (m *model) metric(e *trace.Event) {
	switch metric := e.Metric(); metric.Name {
	case "/memory/classes/heap/objects:bytes":
		m.cycles.heap = metric.Value.Uint64()
		if !m.w.wants(Alloc) {
			m.allocs.forget()
			break
		}
		size := heapSize{bytes: m.cycles.heap, at: m.now, tid: threadOf(e)}
		if g := m.lookup(e.Goroutine()); g != nil {
			size.goroutine, size.hidden = uint64(g.id), g.role == roleProfiler
		}
		if m.pause.start != 0 && e.Goroutine() == m.pause.by {
			// The goroutine that stops the world adjusts the size once all others have stopped.
			m.findAllocs(m.now)
			m.allocs.base = size.bytes
		} else {
			m.allocs.sizes = append(m.allocs.sizes, size)
		}
	case "/gc/heap/goal:bytes":
		m.cycles.goal = metric.Value.Uint64()
	}
}

func (m *model) rangeEdge(e *trace.Event) {
	r, kind := e.Range(), e.Kind()
	switch r.Name {
	case "GC incremental sweep":
		// One that is active at a generation's start is known, or has no goroutine.
		if g := m.lookup(e.Goroutine()); g != nil && kind != trace.EventRangeActive {
			m.work(g, Sweep, &g.sweepSince, e)
		}
	case "GC mark assist":
		if g := m.lookup(r.Scope.Goroutine()); g != nil {
			m.work(g, Assist, &g.assistSince, e)
		}
	case "GC concurrent mark phase":
		switch kind {
		case trace.EventRangeBegin:
			stack := m.stacks.describe(e.Stack())
			m.cycles.begin(m.now, stack.inForcedGC)
			if g := m.lookup(e.Goroutine()); g != nil {
				m.sawStack(g, stack)
			}
		case trace.EventRangeActive:
			if m.cycles.open.start == 0 {
				m.cycles.begin(m.began, false)
			}
		default:
			m.cycles.end(m.now)
		}
	default:
		if reason, ok := strings.CutPrefix(r.Name, "stop-the-world ("); ok {
			m.pauseEdge(e, strings.TrimSuffix(reason, ")"))
		}
	}
}

// work handles an edge of an assist or a sweep.
func (m *model) work(g *goroutine, kind Kind, since *int64, e *trace.Event) {
	switch e.Kind() {
	case trace.EventRangeBegin:
		if g.role == roleUnknown || g.forcedSince != 0 {
			m.sawStack(g, m.stacks.describe(e.Stack()))
		}
		*since = m.now
	case trace.EventRangeActive:
		*since = cmp.Or(*since, m.began)
	default:
		if *since != 0 {
			m.report(g, span{kind: kind, start: *since, end: m.now, tid: threadOf(e)})
		}
		*since = 0
	}
}

func (m *model) pauseEdge(e *trace.Event, reason string) {
	g := m.lookup(e.Goroutine())
	if e.Kind() != trace.EventRangeEnd {
		if g != nil {
			m.sawStack(g, m.stacks.describe(e.Stack()))
		}
		m.pause = pause{start: m.now, by: e.Goroutine(), profiler: g != nil && g.role == roleProfiler && !strings.HasPrefix(reason, "GC ")}
		return
	}
	m.findAllocs(m.now)
	if m.pause.start != 0 {
		m.w.emit(Event{Kind: Pause, Reason: reason, Goroutine: uint64(max(e.Goroutine(), 0)), Thread: threadOf(e), Profiler: m.pause.profiler}, m.pause.start, m.now)
	}
	m.pause, m.lastPauseEnd = pause{}, m.now
}

func (m *model) findAllocs(before int64) {
	m.allocs.resolve(before, max(m.w.config.AllocMin, SmallestAllocMin), func(at heapSize, bytes uint64) {
		m.instants = append(m.instants, instant{kind: Alloc, at: at.at, goroutine: at.goroutine, tid: at.tid, value: bytes})
	})
}

// finish delivers what is complete as of cut. Later events wait for the next
// snapshot, which may hold earlier ones.
func (m *model) finish(cut reading, last bool) {
	m.findAllocs(cut.at)
	m.cycles.deliver(m.w, cut)
	if last {
		m.abandon(cut.at)
	}
	m.settleForcedGCs()
	m.merger.flush()

	slices.SortStableFunc(m.instants, func(a, b instant) int { return cmp.Compare(a.at, b.at) })
	n := 0
	for ; n < len(m.instants) && m.instants[n].at <= cut.at; n++ {
		in := &m.instants[n]
		e := Event{Kind: in.kind, Goroutine: in.goroutine, Thread: in.tid}
		if in.kind == Alloc {
			e.Bytes = in.value
		} else {
			e.Moved, e.Waker, e.Age = in.moved, in.creator, time.Duration(in.value)
		}
		m.w.emit(e, in.at, in.at)
	}
	m.instants = slices.Delete(m.instants, 0, n)
	m.forgetIdleThreads()
}

// abandon ends everything that is open, because the trace will not show its end.
func (m *model) abandon(at int64) {
	for _, callers := range []bool{true, false} { // in the order in which they matter
		for _, g := range m.goroutines {
			if (g.hops > 0) == callers {
				m.endOpenSpans(g, at)
			}
		}
	}
	m.merger.flush()
}

func threadOf(e *trace.Event) uint32 { return uint32(max(e.Thread(), 0)) }
