package event

import "strings"

// A Kind says what an Event is. Package gcwatch has the same numbers.
type Kind uint8

const (
	None Kind = iota
	SourceChange
	Cycle
	CycleStart
	Pause
	Assist
	Sweep
	Heap
	Alloc
	Free
	Runnable
	Blocked
	OnThread
	Decoded
	Dropped
	Call
	Sample
	Throttled
	AllocSite
	Settings
	Overhead
	Region
	Log
	StackDefinition
	Correction
	Between
	Stopped
	Shutdown
	Created
	Calls
	Paging
	KindCount
)

// Topics selects kinds of events. Package gcwatch has the same first four.
type Topics uint8

const (
	TopicGC Topics = 1 << iota
	TopicAllocs
	TopicFrees
	TopicSched
	TopicCode       // what goroutines ran, and not only when they could not
	TopicAllocSites // from the runtime's memory profile
	TopicContext    // the settings, the cost, and the program's own regions
)

// A Spec says how one kind is written.
type Spec struct {
	Name string // in Go
	// Message is the event's name on the timeline. If it ends in a space, or is
	// empty in TraceDomain, Event.Detail follows it.
	Message string
	Domain  string // empty if the kind is never written as an event of its own
	IsRange bool
	// Plain names the field that is the payload where there can be no fields.
	Plain           string
	Topic           Topics // 0 if always delivered
	Category, Color uint32
	Meaning         string
	Fields          []Field // numbers first; filled in from Event's tags
}

const (
	mark, span = false, true

	colorGC, colorAlloc, colorFree       = 0xffa52a2a, 0xffffc125, 0xff1e90ff
	colorPause, colorAssist, colorSweep  = 0xffe02020, 0xffe07020, 0xffd8a060
	colorRunnable, colorBlocked, colorC  = 0xff9060c0, 0xffa8b0b8, 0xff4a9ba5
	colorRegion, colorThrottled, colorUs = 0xff6f88b8, 0xff7050a0, 0xff607080
)

func spec(name, domain, message string, isRange bool, plain string, topic Topics, category, color uint32, meaning string) Spec {
	return Spec{name, message, domain, isRange, plain, topic, category, color, meaning, nil}
}

var specs = withFields([KindCount]Spec{
	Cycle:      spec("Cycle", Domain, "GC", span, "cycle", TopicGC, CategoryAuto, colorGC, "one collection, up to the end of marking; `stack` started it"),
	CycleStart: spec("CycleStart", "", "", mark, "", TopicGC, 0, 0, ""),
	Correction: spec("Correction", Domain, "GC was ", mark, "cycle", TopicGC, CategoryAuto, colorGC, "`forced` or `automatic`: the metrics source guessed the cycle's category wrongly"),
	Pause:      spec("Pause", Domain, "STW ", span, "", TopicGC, CategoryPause, colorPause, "a stop-the-world, by its reason; `holder` was the last to stop, after `stopping_ns`; gonvtx's and fgprof's are `profiler (reason)`"),
	Assist:     spec("Assist", Domain, "GC assist", span, "", TopicGC, CategoryWork, colorAssist, "a goroutine marks for the collector"),
	Sweep:      spec("Sweep", Domain, "GC sweep", span, "", TopicGC, CategoryWork, colorSweep, "a goroutine sweeps before it may allocate"),
	Heap:       spec("Heap", "", "", mark, "", TopicGC, 0, 0, ""),

	Alloc:     spec("Alloc", Domain, "alloc", mark, "bytes", TopicAllocs, CategoryMemory, colorAlloc, "one large allocation, rounded up to 8 KiB"),
	AllocSite: spec("AllocSite", Domain, "allocations", mark, "", TopicAllocSites, CategoryMemory, colorAlloc, "what `stack` has allocated since its last such mark, and has live in all; estimated from samples, up to two cycles late"),
	Free:      spec("Free", Domain, "free", mark, "bytes", TopicFrees, CategoryMemory, colorFree, "bytes freed since the last one"),

	Runnable:  spec("Runnable", Domain, "runnable", span, "", TopicSched, CategorySched, colorRunnable, "a goroutine waits for a CPU, which `holder` had last"),
	Blocked:   spec("Blocked", Domain, "blocked", span, "", TopicSched, CategorySched, colorBlocked, "a goroutine sleeps or waits, until `waker` ends that at `waker_stack`, or a timer does, up to `late_ns` late for want of a CPU"),
	OnThread:  spec("OnThread", Domain, "on thread", mark, "", TopicSched, CategorySched, colorUs, "C calls on `tid` are `goroutine`'s from here on, or C's own if that is 0; repeated each second with `moved` 0"),
	Call:      spec("Call", Domain, "in C", span, "", TopicCode, CategorySched, colorC, "a goroutine is in a C call: every one of 50 µs or more, and a sample of those from 1.5 µs, each standing for `count`"),
	Sample:    spec("Sample", Domain, "sample", mark, "", TopicCode, CategorySched, colorUs, "a CPU sample"),
	Throttled: spec("Throttled", Domain, "throttled", span, "", TopicCode, CategorySched, colorThrottled, "the system kept `tid` off the CPU for `busy_ns` while it had code to run, and let it run for `cpu_ns`; the container was over its quota for `quota_ns`, and threads with no goroutine ran for `c_threads_ns`"),

	// Kinds that are added to format 1 must be marks. An older reader passes over
	// a mark that it does not know, but takes such a range for the program's own.
	Created: spec("Created", Domain, "created", mark, "", TopicCode, CategorySched, colorUs,
		"`creator`, or a timer, started `goroutine` at `stack`, `age_ns` ago, to run the function in `start_stack`"),
	Calls: spec("Calls", Domain, "calls", mark, "", TopicCode, CategorySched, colorC,
		"in the last `span_ns`, `stack` made `count` calls to C, however short, or to the system if `reason` is `syscall`"),
	Paging: spec("Paging", Domain, "paging", mark, "", TopicCode, CategorySched, colorThrottled,
		"in the last `span_ns`, `tid` had Go code to run for `running_ns`, and page faults took about `busy_ns` of that"),

	Region: spec("Region", TraceDomain, "", span, "", TopicContext, 0, colorRegion, "a region or a task of package `runtime/trace`, by its name"),
	Log:    spec("Log", TraceDomain, "", mark, "", TopicContext, 0, colorRegion, "a `trace.Log`, as `category: message`"),

	SourceChange:    spec("SourceChange", Domain, "source ", mark, "", 0, CategoryProfiler, colorUs, "`trace` or `metrics`: the source in force from here on"),
	Decoded:         spec("Decoded", Domain, "decoded", mark, "", 0, CategoryProfiler, colorUs, "the last `span_ns` are complete"),
	Dropped:         spec("Dropped", Domain, "dropped", mark, "", 0, CategoryProfiler, colorPause, "the last `span_ns` were lost; `cycles` is exact and `events` an estimate"),
	Settings:        spec("Settings", Domain, "settings", mark, "", TopicContext, CategoryProfiler, colorUs, "the runtime's settings and the container's limits, on each change and each second"),
	Overhead:        spec("Overhead", Domain, "overhead", mark, "", TopicContext, CategoryProfiler, colorUs, "in the last `span_ns`: gonvtx's CPU time and allocation, the time that the tracer and annotations took from the program, by CPU samples if there are any, and the whole process's totals"),
	StackDefinition: spec("StackDefinition", Domain, "stack ", mark, "", 0, CategoryProfiler, colorUs, "a stack's number, and then a line for each frame"),
	Between:         spec("Between", Domain, "between ", mark, "", 0, CategoryProfiler, colorUs, "the name given to `gonvtx profile --between`"),
	Stopped:         spec("Stopped", Domain, "stopped ", mark, "", 0, CategoryProfiler, colorPause, "why the recording ends before the program"),
	Shutdown:        spec("Shutdown", Domain, "shutdown", mark, "", 0, CategoryProfiler, colorUs, "the capture ended in good order"),
})

// Spec returns the kind's row of the table.
func (k Kind) Spec() *Spec { return &specs[k] }

func (k Kind) String() string { return specs[k].Name }

// In reports whether topics selects k.
func (k Kind) In(topics Topics) bool { return specs[k].Topic&^topics == 0 }

// HasDetail reports whether Event.Detail follows the message.
func (s *Spec) HasDetail() bool { return s.Message == "" || strings.HasSuffix(s.Message, " ") }

// Message returns the event's name on the timeline.
func (e *Event) Message() string { return specs[e.Kind].Message + e.Detail }

// Style returns the event's category and colour.
func (e *Event) Style() (category, color uint32) {
	switch s := &specs[e.Kind]; {
	case e.Forced != 0:
		return CategoryForced, s.Color
	case e.Kind == Pause && strings.HasPrefix(e.Detail, PauseProfiler):
		return CategoryProfiler, colorUs
	default:
		return s.Category, s.Color
	}
}

// KindOf is the inverse of Event.Message. It returns None for a program's own
// annotation, which may be in one of these domains too.
func KindOf(domain, message string, isRange bool) (kind Kind, detail string) {
	for kind := range KindCount {
		s := &specs[kind]
		// Under some tools, a mark that is out of order is written as an empty range.
		if s.Domain != domain || domain == "" || domain == TraceDomain && s.IsRange != isRange {
			continue
		}
		if detail, ok := strings.CutPrefix(message, s.Message); ok && (detail == "" || s.HasDetail()) {
			return kind, detail
		}
	}
	return None, ""
}
