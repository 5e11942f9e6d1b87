package model

import (
	"cmp"
	"slices"
	"sort"

	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// A Cycle is one garbage collection. Its sizes are 0 unless it is Exact.
type Cycle struct {
	interval.Span
	Number           uint64
	HeapBefore, Live uint64
	Goal             uint64  // that it ran against; 0 if there was none
	NextGoal         uint64  // worked out from Live; 0 if there is none, or the report does not say
	Stack            StackID // that started it
	Forced, Exact    bool
}

// A Pause is a stop-the-world.
type Pause struct {
	interval.Span
	Goroutine uint64 // that stopped it
	// Holder was the last goroutine to stop, at HolderStack, after Stopping nanoseconds.
	Holder             uint64
	Stopping           int64
	Stack, HolderStack StackID
	Reason             Name
	Kind               PauseKind
}

// A PauseKind says what a pause was for.
type PauseKind uint8

const (
	PauseOther PauseKind = iota
	PauseGC
	PauseProfiler
)

// A Loss is time in which a goroutine did not run its own code. If Busy is
// less than the span's length, the time is spread over it.
type Loss struct {
	interval.Span
	Busy             int64
	Goroutine, Waker uint64 // Goroutine is 0 for a sum over many
	// Holder had the CPU last, before a Runnable goroutine got it. It stopped at HolderStack.
	Holder                         uint64
	Stack, WakerStack, HolderStack StackID
	Reason                         Name
	TID                            uint32 // where the goroutine ran next, if known
	Count                          uint32 // of the waits that it sums
	// Late is the end of a timer's wait in which no CPU was free to fire it. It was late by that at most.
	Late    uint32
	Kind    LossKind
	IsTimer bool // a timer ended it; older reports do not say
	// HidesCallers is set on a sum that includes goroutines which call C or annotate.
	HidesCallers bool
}

// SolidSlack is how much of its span a loss may leave unfilled and still be one piece.
const SolidSlack = 1000

// IsSolid reports whether the loss fills its span.
func (l *Loss) IsSolid() bool { return l.Busy >= l.Len()-SolidSlack }

// A LossKind says what the goroutine did instead.
type LossKind uint8

const (
	Runnable       LossKind = iota
	BehindProfiler          // waiting for gonvtx, or for the CPU that it had
	Blocked
	WaitingForGC
	ParkedInAssist
	Assist
	Sweep
	LossKinds
)

// A Move says whose the C calls on a thread are, from At on. Goroutine 0 is C itself.
type Move struct {
	At                 int64
	Age                int64 // of the goroutine; 0 if unknown
	Goroutine, Creator uint64
	TID                uint32
	Stack              StackID
	Repeated           bool // it was so before At too
}

// Bounds returns its time.
func (m Move) Bounds() interval.Span { return instant(m.At) }

// A Birth is the start of a goroutine.
type Birth struct {
	At                 int64
	Goroutine, Creator uint64  // Creator is 0 for a timer
	Stack              StackID // of the creator's go statement
	StartStack         StackID // one frame: the function that it was started with
	IsTimer            bool    // time.AfterFunc started it
}

// Bounds returns its time.
func (b Birth) Bounds() interval.Span { return instant(b.At) }

// A CallCount is all the calls to C, or to the system, that one stack made in a span.
type CallCount struct {
	interval.Span
	Count     uint64
	Busy      int64
	Stack     StackID
	IsSyscall bool
}

// LongCCall is the length from which every call to C is in the report.
const LongCCall = 50_000

// A CCall is a goroutine's call to C. One under LongCCall stands for Count.
type CCall struct {
	interval.Span
	Goroutine  uint64
	Stack      StackID
	Count, TID uint32
}

// A Sample is where a goroutine was when the CPU profiler looked.
type Sample struct {
	At        int64
	Goroutine uint64
	Stack     StackID
	TID       uint32
}

// Bounds returns its time.
func (s Sample) Bounds() interval.Span { return instant(s.At) }

// A Paging is a span in which a thread had Go code to run for Running, of which page faults took about Faulting.
type Paging struct {
	interval.Span
	Running, Faulting int64
	TID               uint32
}

// A Throttle is a window in which the system kept a thread off the CPU for Off,
// and let it run for On. The container was over its quota for Quota.
type Throttle struct {
	interval.Span
	Off, On, Quota int64
	CThreads       int64 // the CPU time of the threads that ran no goroutine; 0 in older reports
	TID            uint32
}

// An Alloc is a large allocation, or from the metrics source a sum of them.
type Alloc struct {
	At               int64
	Bytes, Goroutine uint64
}

// Bounds returns its time.
func (a Alloc) Bounds() interval.Span { return instant(a.At) }

// An AllocSite is what a stack allocated since its last one, and has live in all.
type AllocSite struct {
	At                 int64
	Bytes, Count, Live uint64
	Stack              StackID
}

// Settings is the runtime's settings and the container's limits from At on. A limit of 0 is none.
type Settings struct {
	At                           int64
	GCPercent                    int // negative for off
	MemoryLimit, ContainerMemory uint64
	MaxProcs, CPUs               int
	ContainerMilliCPUs           int
	SamplePeriod                 int64
	Parent                       uint32 // the id of the parent process; 0 in older reports
	StdinIsPipe                  bool
}

// A Cost is what gonvtx took over a span, beside what the whole process did.
type Cost struct {
	interval.Span
	CPU, Tracer       int64
	OwnBytes, OwnHeap uint64
	Events            uint64
	Allocated, Cycles uint64 // the whole process's
	Resident          uint64 // the whole process's bytes in memory at the span's end; 0 if unknown
	ProcessCPU        int64  // the whole process's, gonvtx's included; 0 if unknown
}

// Decoded is time for which the trace source delivered everything.
type Decoded struct {
	interval.Span
	Marking   int64 // how long a cycle had been running at its end
	MaxProcs  int
	GC, Sched bool
}

// Dropped is time for which it did not.
type Dropped struct {
	interval.Span
	Cycles, Events uint64
	Reason         Name
}

// OpenCycle returns the part that was seen of a cycle which had not ended when the report did.
func (p *Process) OpenCycle() (interval.Span, bool) {
	if len(p.Decoded) == 0 {
		return interval.Span{}, false
	}
	last := slices.MaxFunc(p.Decoded, func(a, b Decoded) int { return cmp.Compare(a.End, b.End) })
	ended := slices.ContainsFunc(p.Cycles, func(c Cycle) bool { return c.End >= last.End })
	return interval.Span{Start: last.End - last.Marking, End: last.End}, last.Marking > 0 && !ended
}

// maxShutdownLag bounds the delay from the hooks' last runtime event to the shutdown mark.
const maxShutdownLag = 1_000_000_000

// Captured returns the time from when the trace source came on to when it was
// shut down. nsys can collect for longer on both sides. A side is open if the
// report does not show that the hooks were off there on purpose.
func (p *Process) Captured() interval.Span {
	if len(p.Decoded) == 0 || p.Polled || p.Stripped {
		return interval.Always
	}
	captured := interval.Never
	for _, d := range p.Decoded {
		captured = captured.Hull(d.Span)
	}
	for _, d := range p.Dropped {
		captured = captured.Hull(d.Span)
	}
	if !p.Shutdown || p.ShutdownAt < captured.End {
		captured.End = interval.Always.End
	} else if p.ShutdownAt > captured.End+maxShutdownLag {
		captured.End = p.ShutdownAt
	}
	return captured
}

// SettingsAt returns the settings in force at a time, or the first if that is
// earlier. They must be sorted, as they are after an analysis.
func (p *Process) SettingsAt(at int64) (Settings, bool) {
	if len(p.Settings) == 0 {
		return Settings{}, false
	}
	next := sort.Search(len(p.Settings), func(i int) bool { return p.Settings[i].At > at })
	return p.Settings[max(next-1, 0)], true
}

// A HeapPoint is the heap at one time. A Goal of 0 is none.
type HeapPoint struct {
	At         int64
	Size, Goal uint64
}

// HeapPoints returns the heap's size at the start of each cycle, and what was
// live at its end. The cycles must be sorted, as they are after an analysis.
func (p *Process) HeapPoints() (points []HeapPoint) {
	for i, c := range p.Cycles {
		if !c.Exact {
			continue
		}
		c = p.CycleAlone(i)
		next := c.NextGoal
		if next == 0 && i+1 < len(p.Cycles) {
			next = p.Cycles[i+1].Goal
		}
		points = append(points, HeapPoint{c.Start, c.HeapBefore, c.Goal}, HeapPoint{c.End, c.Live, next})
	}
	return points
}
