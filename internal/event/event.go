package event

// An Event is something that the runtime, or gonvtx, did.
//
// The struct is the table of fields. A tag gives the field's name on the
// timeline, and then the kinds that have it. A new field needs one line here.
type Event struct {
	Kind Kind
	// Start and End are nanoseconds. They are equal for an instant.
	Start, End int64
	// Detail is the rest of the message, for kinds whose message is a prefix.
	Detail string
	// Exact is false if the event has no fields but its plain payload: it comes
	// from the metrics source, or from an export without payloads.
	Exact bool
	// Frames is what a StackDefinition defines.
	Frames Stack

	Goroutine uint64 `event:"goroutine Pause Assist Sweep Runnable Blocked OnThread Alloc Call Sample Region Log Created Calls"`
	Thread    uint64 `event:"tid Pause Assist Sweep Runnable OnThread Alloc Call Sample Throttled Paging"`
	Waker     uint64 `event:"waker Blocked"`
	// A range can stand for Count shorter ones, whose total length is Busy.
	Busy  uint64 `event:"busy_ns Assist Sweep Runnable Blocked Sample Throttled Calls Paging"`
	Count uint64 `event:"count Assist Sweep Runnable Blocked Call AllocSite Calls"`
	Bytes uint64 `event:"bytes Alloc Free AllocSite"`

	Stack      StackID `event:"stack Cycle Pause Assist Sweep Runnable Blocked OnThread Call Sample AllocSite Created Calls"`
	WakerStack StackID `event:"waker_stack Blocked"`
	// StartStack is one frame: the function that the goroutine was started with.
	StartStack StackID `event:"start_stack Created"`

	// Holder is the goroutine that had the P before a runnable one got it, or
	// that was the last to stop for a pause. HolderStack is where it stopped.
	Holder      uint64  `event:"holder Pause Runnable"`
	HolderStack StackID `event:"holder_stack Pause Runnable"`
	// Stopping is the time from a pause's start until its Holder had stopped.
	Stopping uint64 `event:"stopping_ns Pause"`

	// Timer is 1 if a timer ended the wait, or started the goroutine.
	Timer uint64 `event:"timer Blocked Created"`
	// Late is the end of a wait in which no P was free to fire timers. The
	// trace does not say when a timer was due, so it was late by this at most.
	Late uint64 `event:"late_ns Blocked"`

	Cycle      uint64 `event:"cycle Cycle Correction"`
	HeapBefore uint64 `event:"heap_before Cycle"`
	Live       uint64 `event:"live_after Cycle"`
	Goal       uint64 `event:"goal Cycle"`      // that this cycle ran against
	NextGoal   uint64 `event:"next_goal Cycle"` // worked out from Live
	Forced     uint64 `event:"forced Cycle"`    // nsys 2025.3 drops a deferred event's category

	Moved   uint64 `event:"moved OnThread"`
	Creator uint64 `event:"creator OnThread Created"`
	Age     uint64 `event:"age_ns OnThread Created"`

	// Span makes a mark describe the time up to it.
	Span     uint64 `event:"span_ns Decoded Dropped Overhead Calls Paging"`
	HasGC    uint64 `event:"gc Decoded"`
	HasSched uint64 `event:"sched Decoded"`
	MaxProcs uint64 `event:"gomaxprocs Decoded Settings"`
	Marking  uint64 `event:"marking_ns Decoded"`
	Events   uint64 `event:"events Dropped Overhead"`
	Cycles   uint64 `event:"cycles Dropped Overhead"`

	LiveBytes uint64 `event:"live_bytes AllocSite"`
	CPU       uint64 `event:"cpu_ns Throttled Overhead"`
	Quota     uint64 `event:"quota_ns Throttled"`
	CThreads  uint64 `event:"c_threads_ns Throttled"`

	Running     uint64 `event:"running_ns Paging"`
	System      uint64 `event:"system_ns Paging"`
	MajorFaults uint64 `event:"major_faults Paging"`
	MinorFaults uint64 `event:"minor_faults Paging"`

	GCPercent       uint64 `event:"gogc Settings"`
	GCOff           uint64 `event:"gc_off Settings"`
	MemoryLimit     uint64 `event:"memory_limit Settings"` // 0 for none, as for the container's limits
	CPUs            uint64 `event:"cpus Settings"`
	ContainerCPU    uint64 `event:"container_millicpus Settings"`
	ContainerMemory uint64 `event:"container_memory Settings"`
	SamplePeriod    uint64 `event:"sample_ns Settings"` // 0 while gonvtx takes no samples
	HasRunQueue     uint64 `event:"schedstat Settings"` // whether Throttled can be known
	Parent          uint64 `event:"parent Settings"`    // the id of the parent process
	StdinIsPipe     uint64 `event:"stdin_is_pipe Settings"`

	Tracer     uint64 `event:"tracer_ns Overhead"`
	OwnBytes   uint64 `event:"own_bytes Overhead"`
	OwnHeap    uint64 `event:"own_heap Overhead"`
	Allocated  uint64 `event:"allocated Overhead"`
	Resident   uint64 `event:"resident Overhead"`
	ProcessCPU uint64 `event:"process_cpu_ns Overhead"`

	Task   uint64 `event:"task Region Log"`
	IsTask uint64 `event:"is_task Region"`

	Reason string `event:"reason Assist Sweep Runnable Blocked Dropped Calls"`
	// Site repeats a part of Stack, for people who read the timeline itself.
	Site string `event:"site Pause Assist Sweep Runnable Blocked Call AllocSite Created Calls"`
	// Packed, if set, makes the event a carrier of others; see Packer.
	Packed string `event:"packed Blocked"`

	// These are never written. A Heap becomes counters, and a Decoded's flags say enough.
	Goroutines uint64
	Topics     Topics
}

// Bit is the value of a field that is true or false.
func Bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
