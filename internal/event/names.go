package event

// Domain holds all runtime events.
const Domain = "Go"

// Thread is the name of the thread that submits them.
const Thread = "Go runtime"

// TraceDomain holds the regions, tasks and logs of package runtime/trace.
const TraceDomain = "runtime/trace"

// Details of messages.
const (
	SourceTrace, SourceMetrics = "trace", "metrics"
	WasForced, WasAutomatic    = "forced", "automatic"
	// A Pause's begins with one of these, or is the runtime's reason for another pause.
	PauseGC, PauseProfiler = "GC ", "profiler"
	// A Stopped's begins with one of these, and goes on with the limit or the error.
	StoppedAtLimit, StoppedOnError = "at the size limit of ", "on an error: "
)

// What a recording calls an event's payload and category, beside its fields.
const PayloadField, CategoryField = "payload", "category"

// Reasons for a Dropped. One with no reason is DroppedBehind.
const (
	DroppedBehind  = "decoding fell behind"
	DroppedStopped = "the program stopped the tracer"
	// DroppedCycles is any other loss: the runtime counted cycles that the trace lacks.
	DroppedCycles = "cycles are missing"
	// DroppedSuspended is time in which none of the process ran, as after SIGSTOP.
	DroppedSuspended = "the process was stopped"
	// DroppedAnnotations has no length. Its Events counts open regions and tasks that were forgotten.
	DroppedAnnotations = "too many regions or tasks are open"
)

// Reasons for a wait that gonvtx assigns or interprets. Others come from the runtime as they are.
const (
	ReasonGCEnd     = "wait until GC ends"
	ReasonGCPhase   = "GC phase change"
	ReasonGCAssist  = "GC mark assist wait for work"
	ReasonGCWeak    = "GC weak to strong wait"
	ReasonSleep     = "sleep"
	ReasonNetwork   = "network"
	ReasonReceive   = "chan receive"
	ReasonSend      = "chan send"
	ReasonSelect    = "select"
	ReasonPreempted = "preempted"
	ReasonSyscall   = "syscall"
	ReasonCoroutine = "coroutine"
	ReasonProfiler  = "profiler"
	ReasonMixed     = "various"
	// The next two are on ranges that sum up many goroutines' time. Their
	// stack, if any, is the one function that those goroutines were started with.
	ReasonOverflow        = "other goroutines"
	ReasonOverflowCallers = "other goroutines, some calling C"
)

// Counters.
const (
	CounterLive       = "live heap"
	CounterGoal       = "heap goal"
	CounterGoroutines = "goroutines"
)

// Categories.
const (
	CategoryAuto = 1 + iota
	CategoryForced
	CategoryPause
	CategoryWork
	CategorySched
	CategoryMemory
	CategoryProfiler
)

// CategoryNames is what a tool calls them.
var CategoryNames = [...]string{
	CategoryAuto: "GC auto", CategoryForced: "GC forced", CategoryPause: "pauses", CategoryWork: "GC work",
	CategorySched: "scheduler", CategoryMemory: "memory", CategoryProfiler: "profiler",
}

// The recorder's files.
const (
	// FormatName is the "format" argument of the event that opens a file.
	FormatName = "gonvtx"
	// FormatVersion goes up with any change that an older reader would misread.
	FormatVersion = 1
	// DefaultDomain stands for NVTX's default domain, which has no name.
	DefaultDomain = "default"
)
