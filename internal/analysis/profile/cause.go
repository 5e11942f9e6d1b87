package profile

// A Cause is why a device was idle for a part of a gap.
type Cause uint8

// A new cause is a name here, its row in causes, and the code that detects it.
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
	Paging
	CauseCount
)

// A blame says how a cause's time is counted.
type blame uint8

const (
	idle    blame = iota // the GPU ran nothing
	idleGC               // and that was the garbage collector's doing
	notIdle              // the GPU ran something else
)

// causes is all that the reports know of each cause.
var causes = [CauseCount]struct {
	// name is stored in users' files, so none may change.
	name string
	// meaning says what was going on, as a sentence with no capital or full stop.
	// One that begins with "was" is about the culprit.
	meaning string
	// color is in CSS. The collector's causes are warm, and the others cool.
	color string
	blame blame
}{
	Profiler: {"profiler", "was held up by the profiler itself", "light-dark(#39435a, #49546e)", idle},
	// Only some pauses are the collector's, which Site.IsGC tells.
	STW:          {"stw", "was stopped in a stop-the-world pause", "#dc2a35", idle},
	Assist:       {"assist", "was made to help the GC mark (an assist)", "#f58220", idleGC},
	Sweep:        {"sweep", "was made to sweep freed memory before it could allocate", "#f4d03f", idleGC},
	GCWait:       {"gc_wait", "was waiting for a GC cycle to end", "light-dark(#8c4a1c, #96521f)", idleGC},
	RunnableGC:   {"runnable_gc", "was waiting for a CPU while the GC was marking", "#f78fb3", idleGC},
	Runnable:     {"runnable", "was waiting for a CPU", "#a877ee", idle},
	Blocked:      {"blocked", "was waiting for a timer, I/O, a lock or a channel", "#3a74d8", idle},
	CUDAAPI:      {"cuda_api", "was in a CUDA call", "#19b5cf", idle},
	Running:      {"running", "was running Go code", "#a3cdf7", idle},
	Unknown:      {"unknown", "was doing something that the report does not show", "#838b98", idle},
	Finalizer:    {"finalizer", "was waiting for a finalizer or a cleanup", "#c42a8e", idleGC},
	Native:       {"native", "was waiting for C code other than CUDA", "#0b7f7a", idle},
	Queued:       {"queued", "the work was launched, and waited in its stream", "#7fe3bd", idle},
	Throttled:    {"throttled", "was kept off the CPU by the system", "light-dark(#6a2c9e, #7c35b8)", idle},
	OtherProcess: {"other_process", "another process was using the GPU", "#7d8410", notIdle},
	Paging:       {"paging", "was waiting for the kernel to handle a page fault", "#2a2ae0", idle},
}

func (c Cause) String() string { return causes[c].name }

// Meaning says in a few words what was going on, such as "was in a CUDA call".
func (c Cause) Meaning() string { return causes[c].meaning }

// Color returns the cause's colour, in CSS.
func (c Cause) Color() string { return causes[c].color }

// IsGC reports whether all of the cause is the collector's doing.
func (c Cause) IsGC() bool { return causes[c].blame == idleGC }

// IsIdle reports whether the GPU ran nothing at all in the cause's time.
func (c Cause) IsIdle() bool { return causes[c].blame != notIdle }
