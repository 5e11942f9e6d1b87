package summary

// A Cause is what held the launching goroutine for a part of a gap.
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
	CauseCount
)

var causeTexts = [CauseCount]struct{ name, meaning string }{
	Profiler:   {"profiler", "held up by the profiler itself"},
	STW:        {"stw", "stopped in a stop-the-world pause"},
	Assist:     {"assist", "made to help the GC mark"},
	Sweep:      {"sweep", "made to sweep before allocating"},
	GCWait:     {"gc_wait", "waiting for a GC cycle to end"},
	RunnableGC: {"runnable_gc", "without a CPU while the GC was marking"},
	Runnable:   {"runnable", "without a CPU"},
	Blocked:    {"blocked", "asleep, or waiting for a lock, channel or I/O"},
	CUDAAPI:    {"cuda_api", "in a CUDA call"},
	Running:    {"running", "running the program's own code"},
	Unknown:    {"unknown", "doing something that the report does not show"},
}

func (c Cause) String() string { return causeTexts[c].name }

// Meaning completes "the launching goroutine was …".
func (c Cause) Meaning() string { return causeTexts[c].meaning }

// A Split divides time among the causes, in nanoseconds.
type Split struct {
	By [CauseCount]int64
	// GCPauses is the part of By[STW] that was the collector's.
	GCPauses int64
}

// Total returns all of the time.
func (s *Split) Total() (total int64) {
	for _, ns := range s.By {
		total += ns
	}
	return total
}

// GC returns the collector's part.
func (s *Split) GC() int64 {
	return s.GCPauses + s.By[Assist] + s.By[Sweep] + s.By[GCWait] + s.By[RunnableGC]
}

// Top returns the cause with the most time.
func (s *Split) Top() (top Cause) {
	for c := range CauseCount {
		if s.By[c] > s.By[top] {
			top = c
		}
	}
	return top
}

func (s *Split) add(other *Split) {
	for c, ns := range other.By {
		s.By[c] += ns
	}
	s.GCPauses += other.GCPauses
}
