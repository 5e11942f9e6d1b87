// Package event names what gonvtx puts on the timeline. The hooks write these
// names and the analysis reads them. They are stored in users' reports, so
// none may change.
package event

// Domain holds all runtime events.
const Domain = "Go"

// Thread is the name of the thread that submits them.
const Thread = "Go runtime"

// Messages.
const (
	GC            = "GC"
	STWPrefix     = "STW "
	STWGCPrefix   = "STW GC "
	STWProfiler   = "STW profiler"
	Assist        = "GC assist"
	Sweep         = "GC sweep"
	Runnable      = "runnable"
	Blocked       = "blocked"
	OnThread      = "on thread"
	Alloc         = "alloc"
	Free          = "free"
	SourceTrace   = "source trace"
	SourceMetrics = "source metrics"
	Decoded       = "decoded"
	Dropped       = "dropped"
	Shutdown      = "shutdown"
	WasForced     = "GC was forced"
	WasAutomatic  = "GC was automatic"
)

// Fields of timed events.
const (
	FieldBytes       = "bytes"
	FieldCycle       = "cycle"
	FieldHeapBefore  = "heap_before"
	FieldLiveAfter   = "live_after"
	FieldForced      = "forced" // nsys 2025.3 drops a deferred event's category
	FieldGoal        = "goal"
	FieldGoroutine   = "goroutine"
	FieldTID         = "tid"
	FieldBusy        = "busy_ns"
	FieldCount       = "count"
	FieldReason      = "reason"
	FieldWaker       = "waker"
	FieldMoved       = "moved"
	FieldAge         = "age_ns"
	FieldCreator     = "creator"
	FieldMarking     = "marking_ns"
	FieldSpan        = "span_ns"
	FieldEvents      = "events"
	FieldCycles      = "cycles"
	FieldHasGC       = "gc"
	FieldHasSched    = "sched"
	FieldMaxProcs    = "gomaxprocs"
	FieldUserPayload = "payload"
)

// Reasons for a wait that gonvtx assigns or interprets. Others come from the runtime as they are.
const (
	ReasonGCEnd    = "wait until GC ends"
	ReasonGCPhase  = "GC phase change"
	ReasonGCAssist = "GC mark assist wait for work"
	ReasonGCWeak   = "GC weak to strong wait"
	ReasonSyscall  = "syscall"
	ReasonProfiler = "profiler"
	ReasonMixed    = "various"
	// The next two are on ranges that sum up many goroutines' time.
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

// The recorder's files.
const (
	// FormatName is the "format" argument of the event that opens a file.
	FormatName = "gonvtx"
	// FormatVersion goes up with any change that an older reader would misread.
	FormatVersion = 1
	// DefaultDomain stands for NVTX's default domain, which has no name.
	DefaultDomain = "default"
)
