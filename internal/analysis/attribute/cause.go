package attribute

import (
	"cmp"
	"slices"
)

// A Cause is why a device was idle for a part of a gap.
type Cause uint8

const (
	Profiler Cause = iota
	STW
	Assist
	Sweep
	GCWait
	RunnableGC
	Runnable
	Blocked
	CUDAAPI
	Running
	Unknown
	Finalizer
	Native
	Queued
	Throttled
	OtherProcess
	CauseCount
)

var causeTexts = [CauseCount]struct{ name, meaning string }{
	Profiler:     {"profiler", "held up by the profiler itself"},
	STW:          {"stw", "stopped in a stop-the-world pause"},
	Assist:       {"assist", "made to help the GC mark"},
	Sweep:        {"sweep", "made to sweep before allocating"},
	GCWait:       {"gc_wait", "waiting for a GC cycle to end"},
	RunnableGC:   {"runnable_gc", "without a CPU while the GC was marking"},
	Runnable:     {"runnable", "without a CPU"},
	Blocked:      {"blocked", "asleep, or waiting for a lock, channel or I/O"},
	CUDAAPI:      {"cuda_api", "in a CUDA call"},
	Running:      {"running", "running the program's own code"},
	Unknown:      {"unknown", "doing something that the report does not show"},
	Finalizer:    {"finalizer", "waiting for a finalizer or a cleanup"},
	Native:       {"native", "waiting for C code other than CUDA"},
	Queued:       {"queued", "ahead: the work was launched, and its stream waited"},
	Throttled:    {"throttled", "kept off the CPU by the system"},
	OtherProcess: {"other_process", "not missed: another process had the GPU"},
}

func (c Cause) String() string { return causeTexts[c].name }

// Meaning completes "the launching goroutine was …".
func (c Cause) Meaning() string { return causeTexts[c].meaning }

// IsGC reports whether all of the cause is the collector's doing. Only some of STW is.
func (c Cause) IsGC() bool {
	return c == Assist || c == Sweep || c == GCWait || c == RunnableGC || c == Finalizer
}

// passesOn reports whether time that a goroutine loses to c is also the cause
// for those that wait for it.
func (c Cause) passesOn() bool { return c.IsGC() || c == STW || c == Profiler }

// A Split divides time among the causes, in nanoseconds.
type Split struct {
	By [CauseCount]int64
	// GCPauses is the part of By[STW] that was the collector's.
	GCPauses int64
}

// Total returns all of the time.
func (s *Split) Total() (total int64) {
	for _, ns := range &s.By {
		total += ns
	}
	return total
}

// OnlyGC returns the collector's part of each cause.
func (s *Split) OnlyGC() *Split {
	gc := Split{GCPauses: s.GCPauses}
	for c := range CauseCount {
		if c.IsGC() {
			gc.By[c] = s.By[c]
		}
	}
	gc.By[STW] = s.GCPauses
	return &gc
}

// GC returns the collector's part.
func (s *Split) GC() int64 { return s.OnlyGC().Total() }

// Top returns the cause with the most time.
func (s *Split) Top() (top Cause) {
	for c := range CauseCount {
		if s.By[c] > s.By[top] {
			top = c
		}
	}
	return top
}

// Ranked returns the causes that have any time, largest first.
func (s *Split) Ranked() (causes []Cause) {
	for c := range CauseCount {
		if s.By[c] > 0 {
			causes = append(causes, c)
		}
	}
	slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Compare(s.By[b], s.By[a]) })
	return causes
}

// Add adds other's time to s.
func (s *Split) Add(other *Split) {
	for c, ns := range &other.By {
		s.By[c] += ns
	}
	s.GCPauses += other.GCPauses
}

func (s *Split) count(at *Place, ns int64) {
	if s.By[at.Cause] += ns; at.IsGCPause {
		s.GCPauses += ns
	}
}

func (s *Split) countAll(pieces []Piece) {
	for i := range pieces {
		s.count(&pieces[i].Place, pieces[i].Time)
	}
}
