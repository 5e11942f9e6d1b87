package summary

// A remedy is one change that a report can advise.
type remedy struct {
	// kind is stored in users' files, so none may change. Several remedies can share one.
	kind string
	// evidence returns the places where the report shows that the remedy applies.
	evidence func(*adviser, *remedy) []finding
	// ease is the part of a finding's gain that the change usually achieves. It
	// only orders the advice, and is never printed. It is sure, likely, partly or little.
	ease float64
	// change says what to do. Its first sentence must stand alone, since other
	// advice can name it as a second step. because gives the evidence.
	// In both, {site} is the code, and other names in braces are the finding's facts.
	change, because string
	// setting is the variable that takes the fact {value}, if the remedy is a setting.
	setting string

	// These are for a remedy whose evidence is a mechanism in the stacks; see mechanismOf.
	isShownBy func(splitStack) bool
	allocates bool // the change also removes garbage
	// isPlainAllocation tells the remedy for allocation of any kind from those for one way of allocating.
	isPlainAllocation bool
}

const (
	sure   = 1.0  // the change removes the cost
	likely = 0.8  // it removes most, or does not fit every program
	partly = 0.55 // it makes the cost smaller
	little = 0.25 // the report knows where, but not how
)

// inMechanism is how the evidence of a mechanism opens.
const inMechanism = "It spent {time} "

// remedies is all the advice that there is. A stack belongs to the first mechanism that it shows.
var remedies = []remedy{
	// The runtime and the standard library, under one of the program's lines.
	{
		kind: "pool_miss", evidence: onMechanism, ease: sure, allocates: true, isShownBy: missesPool,
		change: "Keep the objects that {site} makes in a variable or a buffered channel, and not in a sync.Pool.",
		because: inMechanism + "making new ones because the pool was empty. Two GC cycles empty a pool, and this run had " +
			"{cycles}. A missing Put has the same effect.",
	},
	{
		kind: "pointer_check", evidence: onMechanism, ease: sure,
		isShownBy: anywhere("runtime.cgoCheck"),
		change: "In {site}, pass C a pointer to a copy of the element, or to memory that holds no pointers. " +
			"GODEBUG=cgocheck=0 turns the check off, and shows what you would gain.",
		because: inMechanism + "in cgo's pointer check, which scans the whole slice or object on every call.",
	},
	{
		kind: "stack_growth", evidence: onMechanism, ease: sure,
		isShownBy: anywhere("runtime.copystack", "runtime.newstack"),
		change: "Run {site} on long-lived worker goroutines, and not on a new one each time. " +
			"Large local arrays and deep recursion make it worse.",
		because: inMechanism + "growing goroutines' stacks, which start small and are copied each time that they double.",
	},
	{
		kind: "logging", evidence: onMechanism, ease: sure, allocates: true, isShownBy: anywhere(loggers...),
		change: "Log less in {site}: write one line for each batch and not for each item, or raise the logger's level. " +
			"Check the level before you build a line's arguments.",
		because: inMechanism + "logging{garbage}.",
	},
	{
		kind: "setup", evidence: onNewConnections, ease: sure, allocates: true, isShownBy: anywhere(connecting...),
		change: "Reuse the connections of {site}. With net/http, leave keep-alives on at both ends, share one Client, " +
			"raise its MaxIdleConnsPerHost, and read each body to its end before you close it.",
		because: "Opening new ones took {time}.",
	},
	{
		kind: "setup", evidence: onMechanism, ease: sure, allocates: true,
		isShownBy: anywhere("regexp.compile"),
		change:    "Compile the regular expression of {site} once, outside the loop.",
		because:   inMechanism + "compiling it{garbage}.",
	},
	{
		kind: "garbage", evidence: onMechanism, ease: sure, allocates: true,
		isShownBy: anywhere("compress/flate.NewWriter", "compress/flate.NewReader", "compress/lzw.New"),
		change: "Keep the compressor or decompressor of {site}, and call its Reset method for each use. " +
			"If several goroutines run that code, keep them in a sync.Pool.",
		because: inMechanism + "making new ones{garbage}.",
	},
	{
		kind: "setup", evidence: onMechanism, ease: likely, allocates: true, isShownBy: setsUp,
		change: "In {site}, call {callee} once, outside the loop, and reuse what it returns. " +
			"Keep one result for each argument, and one for each goroutine if they cannot share it.",
		because: inMechanism + "in that call{garbage}.",
	},
	{
		kind: "io", evidence: onMechanism, ease: likely,
		isShownBy: anywhere("syscall.read", "syscall.write", "syscall.pread", "syscall.pwrite"),
		change:    "Read and write in large blocks in {site}, as bufio.Reader and bufio.Writer do.",
		because:   inMechanism + "in system calls{calls}.",
	},
	{
		kind: "garbage", evidence: onMechanism, ease: sure, allocates: true,
		isShownBy: directly(pixelMethods()...),
		change:    "In {site}, use the image's Pix slice (or Y, Cb and Cr) directly, and not At or Set for each pixel.",
		because: inMechanism + "in those methods{garbage}. " +
			"Each call goes through an interface, which puts the colour on the heap.",
	},
	{
		kind: "slice_growth", evidence: onMechanism, ease: sure, allocates: true,
		isShownBy: directly(
			"runtime.growslice", "bytes.growSlice", "bytes.(*Buffer).Write", "bytes.(*Buffer).ReadFrom",
			"strings.(*Builder).Write", "io.ReadAll",
		),
		change:  "Give the slice or buffer in {site} its full capacity at the start, and reuse it with s[:0] or Reset.",
		because: inMechanism + "growing it{garbage}.",
	},
	{
		kind: "map_growth", evidence: onMechanism, ease: likely, allocates: true,
		isShownBy: directly(
			"internal/runtime/maps.(*table).rehash", "internal/runtime/maps.(*table).grow",
			"internal/runtime/maps.(*table).split", "internal/runtime/maps.(*Map).growTo", "runtime.growWork",
			"runtime.hashGrow",
		),
		change:  "Give the map in {site} its size in make, or keep one map and empty it with clear.",
		because: inMechanism + "growing it{garbage}.",
	},
	{
		kind: "conversion", evidence: onMechanism, ease: sure, allocates: true,
		isShownBy: directly(
			"runtime.slicebytetostring", "runtime.stringtoslice", "runtime.slicerunetostring", "runtime.concatstring",
			"runtime.concatbyte", "runtime.intstring",
		),
		change:  "In {site}, keep the text in one []byte and append to it, and do not convert or add strings in the loop.",
		because: inMechanism + "copying strings{garbage}.",
	},
	{
		kind: "conversion", evidence: onMechanism, ease: likely, allocates: true,
		isShownBy: directly("fmt.Sprint", "fmt.Fprint", "fmt.Append", "fmt.Sscan", "fmt.Fscan"),
		change:    "In {site}, format and parse with package strconv and one reused buffer, and not with package fmt.",
		because:   inMechanism + "in fmt{garbage}.",
	},
	{
		kind: "reflection", evidence: onMechanism, ease: sure, allocates: true,
		isShownBy: directly("encoding/binary.Read", "encoding/binary.Write"),
		change:    "In {site}, convert whole blocks with binary.LittleEndian's methods, and not with binary.Read or Write.",
		because:   inMechanism + "in those, which allocate on each call and may use reflection{garbage}.",
	},
	{
		kind: "reflection", evidence: onMechanism, ease: partly, allocates: true,
		isShownBy: anywhere("encoding/json.", "encoding/gob.", "encoding/xml."),
		change:    "Send the bulk data of {site} as raw bytes, or convert it once and keep the result.",
		because:   inMechanism + "encoding or decoding by reflection{garbage}.",
	},
	{
		kind: "garbage", evidence: onMechanism, ease: likely, allocates: true, isPlainAllocation: true,
		isShownBy: anywhere("runtime.mallocgc", "runtime.newobject", "runtime.makeslice", "runtime.convT"),
		change:    "Reuse the memory that {site} allocates: make it once outside the loop, or use a sync.Pool.",
		because:   "{allocation}",
	},
	{
		kind: "map_access", evidence: onMechanism, ease: partly,
		isShownBy: directly("runtime.mapaccess", "runtime.mapassign", "runtime.mapIter", "runtime.mapiter"),
		change:    "Replace the map in {site} with a slice, or look each key up once, outside the inner loop.",
		because:   inMechanism + "in map operations.",
	},
	{
		kind: "copying", evidence: onMechanism, ease: partly,
		isShownBy: directly("runtime.memmove", "runtime.typedmemmove", "runtime.typedslicecopy", "runtime.duffcopy"),
		change:    "Copy less in {site}: pass a slice or a pointer, or write the data where it is needed.",
		because:   inMechanism + "copying memory.",
	},
	{
		kind: "running", evidence: onMechanism, ease: partly,
		isShownBy: anywhere("compress/flate.(*compressor)."),
		change:    "Compress less in {site}: choose the level BestSpeed, or no compression.",
		because:   inMechanism + "compressing.",
	},
	{
		kind: "running", evidence: onMechanism, ease: likely,
		isShownBy: anywhere(sorts...),
		change: "Sort less in {site}: if only the best few items are needed, select them in one pass. " +
			"If not, work out each item's key once, and sort the keys with package slices.",
		because: inMechanism + "sorting.",
	},
	{
		kind: "c_calls", evidence: onCCalls, ease: sure,
		change:  "Replace the many small C calls in {site} with one call that handles all the data.",
		because: "It made {count} C calls {for_each}, and entering C costs more than such a call's work.",
	},

	// The shape of the program.
	{
		kind: "hand_offs", evidence: onHandOffs, ease: sure,
		change: "In {site}, pass a slice of many items through the channel, or give each goroutine many items, " +
			"and not one at a time.",
		because: "Goroutines woke each other {count} times for each launch, and that costs more than one item's work.",
	},
	{
		kind: "overlap", evidence: onTakingTurns, ease: likely,
		change: "Run {site} on another goroutine, so that it works on one batch while the GPU works on another. " +
			"Pass the batches through a buffered channel.",
		because: "The two now take turns: that code took {time}, and the GPU's work {busy}.{parts}",
	},
	{
		kind: "overlap", evidence: onTakingTurnsToSave, ease: likely,
		change: "Hand the output of {site} to another goroutine, so that it is written while the GPU goes on. " +
			"Pass a copy of the data through a buffered channel.",
		because: "The two now take turns: that code took {time}, and the GPU's work {busy}.",
	},
	{
		kind: "overlap", evidence: onTakingLongTurns, ease: likely,
		change: "Run {site} on {workers} or more goroutines, which prepare the next batches while the GPU works. " +
			"Pass the batches through a buffered channel, in order if that matters. If each batch needs the one " +
			"before, split the work of one batch among up to {cpus} goroutines.",
		because: longTurns + "{parts}",
	},
	{
		kind: "overlap", evidence: onTakingLongTurnsToSave, ease: likely,
		change: "Hand the output of {site} to other goroutines, so that it is written while the GPU goes on. " +
			"Pass a copy of the data, and let {workers} or more such writes run at once.",
		because: longTurns,
	},
	{
		kind: "parallelize", evidence: onBusyStage, ease: likely,
		change:  "Run {site} on {workers} or more goroutines at once.",
		because: "The GPU waits for it while it uses {used}, and about {free} had nothing to do.{parts}",
	},
	{
		kind: "idle_workers", evidence: onIdleWorkers, ease: likely,
		change: "Keep more of the goroutines that run {site} busy. If they wait for the slowest, share the work out in " +
			"smaller pieces, and let them start on the next batch. If a pool or a semaphore holds them back, raise its size.",
		because: "There are about {alive}, but they use only {used} while the GPU waits, and about {free} had " +
			"nothing to do.{waiting}",
	},
	{
		kind: "idle_workers", evidence: onStragglers, ease: likely,
		change: "Share out the work of {site} in small pieces, which the goroutines take from a channel. " +
			"If it is a rare slow step, do it ahead of time on other goroutines, so that no batch waits for it.",
		because: "Each batch starts {alive} or more and waits for the slowest, so they use only {used} meanwhile.",
	},
	{
		kind: "running", evidence: onOwnCode, ease: little,
		change:  "Make {site} do less, or keep its results and reuse them.",
		because: "The profile from gonvtx stalls --format pprof shows its time by line.",
	},
	{
		kind: "native", evidence: onNativeCode, ease: little,
		change:  "Make fewer and larger calls to C in {site}, as with a larger batch.",
		because: "The time went to C code other than CUDA.",
	},
	{
		kind: "page_faults", evidence: onPageFaults, ease: likely,
		change: "Keep the memory that {site} uses mapped, and reuse it. For a file, map it once with MAP_POPULATE, " +
			"or read the next batch ahead on another goroutine.",
		because: "It touched pages that were not mapped yet{faults}.",
	},

	// Waits.
	{
		kind: "lock", evidence: onLocks, ease: sure,
		change: "Do the slow work of {site} before taking the lock or after releasing it. Hold the lock only while " +
			"you use what it guards, and split it if it guards unrelated data.",
		because: "The lock held up {waiter}{doing}.",
	},
	{
		kind: "held_slot", evidence: onHeldSlots, ease: sure,
		change: "Give back what {waiter} takes from a pool or a semaphore before you call {site}. " +
			"A deferred release comes too late. If that call needs it, raise the limit.",
		because: "Other goroutines waited their turn while that call {doing}.",
	},
	{
		kind: "timer", evidence: onShortSleeps, ease: sure,
		change:  "Remove the sleep in {site}, and wait on a channel or in a blocking call.",
		because: "It slept {waits}. On Linux, Go makes any shorter sleep last about 1 ms.",
	},
	{
		kind: "timer", evidence: onRateLimits, ease: sure,
		change:  "Raise the rate and the burst of the limiter in {site}, or take one token for many items.",
		because: "The limiter held it back {waits}.",
	},
	{
		kind: "timer", evidence: onSleeps, ease: sure,
		change: "Take the sleep in {site} out of the GPU's way. If it polls, wait on a channel. If it must wait, " +
			"let several goroutines do so ahead of time, and pass their results through a buffered channel.",
		because: "It slept {waits}.",
	},
	{
		kind: "timer", evidence: onTimers, ease: sure,
		change: "Do not wait for the timer in {site}. If it waits for a batch to fill, send the batch once every " +
			"active caller is in it. If you cannot count those, send what is queued as soon as the GPU is free.",
		because: "The timer ran out {waits}.",
	},
	{
		kind: "timer", evidence: onLibraryTimers, ease: sure,
		change: "Shorten the delay for which {library} makes {caller} wait, or use a call of that library that does " +
			"not wait. Look for an option such as a batch delay, a flush interval or a pause before a retry.",
		because: "The library's timer in {site} ran out {waits}.",
	},
	{
		kind: "io", evidence: onSmallRequests, ease: sure,
		change:  "Put many items in each request that {site} makes, with a batch call or a pipeline.",
		because: "It waited for {outside}{call} {waits}. So short a request costs far more than its data.",
	},
	{
		kind: "io", evidence: onSmallIO, ease: likely,
		change:  "Read and write in large blocks in {site}, as bufio.Reader and bufio.Writer do.",
		because: "It waited for {outside}{call} {waits}.",
	},
	{
		kind: "io", evidence: onDiskSyncs, ease: sure,
		change: "Sync to the disk less often in {site}: commit many records at once, on another goroutine that takes " +
			"them from a buffered channel.",
		because: "It waited for the disk{call} {waits}.",
	},
	{
		kind: "io", evidence: onOutput, ease: likely,
		change:  "Hand the output of {site} to another goroutine, through a buffered channel. Write it in large pieces.",
		because: "It waited for {outside}{call} {waits}.",
	},
	{
		kind: "io", evidence: onFewConnections, ease: sure,
		change: "Let the client that {site} uses open {workers} or more connections. With net/http, raise the " +
			"Transport's MaxConnsPerHost and MaxIdleConnsPerHost. With database/sql, call SetMaxOpenConns and SetMaxIdleConns.",
		because: "It waited for {outside}{call} {waits}, while about {queued} waited for a connection.",
	},
	{
		kind: "io", evidence: onInput, ease: likely,
		change: "Fetch the data of {site} ahead of time, on {workers} or more goroutines, and pass it through a " +
			"buffered channel. If one call can fetch many items, do that too.",
		because: "It waited for {outside}{call} {waits}.{waiters}",
	},
	{
		kind: "io", evidence: onOtherProgram, ease: likely,
		change: "In process {pid}, take {site} out of the way of each request: keep its result, or run it ahead " +
			"while the GPU works.",
		because: "This process waited for that one, which was running that code at the time. The link is inferred.",
	},
	{
		kind: "slow_receiver", evidence: onSlowReceivers, ease: likely,
		change: "Give the channel on which {sender} sends a buffer that holds all that one receiver will get, " +
			"so that a slow receiver does not hold up the GPU. If that is too much, run {site} on more goroutines.",
		because: "The sender waited for that function, which {doing}.",
	},
	{
		kind: "no_demand", evidence: onNoDemand, ease: sure,
		change: "Send the server more requests at once, if you want to see its limit. " +
			"Waiting for requests is no stall, and needs no fix.",
		because: "It waited for the next one {waits}. If its clients had more to send, look at what delays them, " +
			"such as a pause before they retry a request that the server refused.",
	},
	{
		kind: "blocked", evidence: onOtherWaits, ease: partly,
		change:  "Prepare what {site} waits for ahead of time, and pass it through a buffered channel.",
		because: "{waker}",
	},

	// The garbage collector.
	{
		kind: "memory_limit", evidence: onLowLimit, ease: sure, setting: "GOMEMLIMIT",
		change: "Raise GOMEMLIMIT to {value} or so, or keep less memory alive. " +
			"If the program calls debug.SetMemoryLimit, raise it there, since that call overrides the variable.",
		because: limitEvidence,
	},
	{
		kind: "memory_limit", evidence: onFullContainer, ease: sure,
		change:  "Keep less memory alive, or raise the container's {container} and GOMEMLIMIT with it.",
		because: limitEvidence,
	},
	{
		kind: "gogc", evidence: onPacing, ease: sure, setting: "GOGC",
		change:  "Set GOGC={value}, which trades memory for fewer GC cycles. The heap will reach about {peak}; {guard}.",
		because: "The GC ran {cycles}, because {now}.",
	},
	{
		kind: "forced", evidence: onForcedCycles, ease: sure,
		change: "Remove the calls to {call} from {site}. " +
			"If they are there to make finalizers run, free those objects with a Close method.",
		because: "They forced {forced} of {cycles}.",
	},
	{
		kind: "pointers", evidence: onPointers, ease: likely,
		change: "Store what {site} keeps alive without pointers: use values, indexes and one large []byte, " +
			"and not pointers, strings and small slices.",
		because: "It holds {live} of the live heap, and the GC follows every pointer in it, so a cycle takes {length}.",
	},
	{
		kind: "finalizer", evidence: onFinalizerWaits, ease: sure,
		change:  "Free with a Close method, and not from the finalizer or cleanup that runs {site}.",
		because: "The program had to wait for that finalizer.",
	},
	{
		kind: "device_memory", evidence: onDeviceMemory, ease: sure,
		change: "Reuse device memory, or free it as soon as you are done, and do not leave that to {site}.",
		because: "Finalizers made {late} of the {frees} calls that free it. They run only after a GC cycle, " +
			"and the GC does not know the memory's size. {held}",
	},
	{
		kind: "long_copy", evidence: onHeldUpPauses, ease: sure,
		change: "In {site}, copy or clear large buffers in pieces of about 256 KiB, with a function call for each piece.",
		because: "Go cannot interrupt a goroutine in the middle of one copy, so every stop-the-world pause " +
			"waited for it, with all other goroutines stopped.",
	},
	{
		kind: "stw", evidence: onOtherPauses, ease: sure,
		change:  "Stop the world less often in {site}, or not at all.",
		because: "Its pauses{reason} stop every goroutine.",
	},

	// CPUs.
	{
		kind: "gomaxprocs", evidence: onFewProcs, ease: likely, setting: "GOMAXPROCS",
		change:  "Raise GOMAXPROCS from {procs} to {value}, the number of CPUs that the program may use.",
		because: "Goroutines waited for a CPU{behind}.",
	},
	{
		kind: "gomaxprocs", evidence: onUnknownCPUs, ease: partly,
		change:  "Raise GOMAXPROCS from {procs} if there are CPUs to spare, or run fewer busy goroutines.",
		because: "Goroutines waited for a CPU{behind}.",
	},
	{
		kind: "cpus", evidence: onBusyGoroutines, ease: likely,
		change: "Run {site} on at most {limit} at once, so that a CPU stays free for the goroutine that launches.",
		because: "With GOMAXPROCS={procs}, it kept every CPU busy, and Go lets a busy goroutine keep its CPU " +
			"for 10 ms at a time.",
	},
	{
		kind: "cpus", evidence: onFewCPUs, ease: partly,
		change:  "Run fewer busy goroutines, or give the program more than {cpus}.",
		because: "Goroutines waited for a CPU.",
	},
	{
		kind: "quota", evidence: onQuota, ease: sure,
		change:  "Raise the container's {quota}, or use less CPU in it.",
		because: "The container used up its quota, so the system stopped {site}.",
	},
	{
		kind: "c_threads", evidence: onCThreads, ease: sure,
		change: "Make the C library's thread pool smaller than the number of CPUs, or stop its threads from spinning. " +
			"For OpenMP, set OMP_NUM_THREADS or OMP_WAIT_POLICY=passive.",
		because: "C code in this process kept about {threads} busy, so the system kept {site} off the CPU.",
	},
	{
		kind: "crowded", evidence: onCrowding, ease: likely,
		change:  "Give the program CPUs of its own, or stop what else runs on this machine.",
		because: "The system kept {site} off the CPU to run other threads.",
	},

	// CUDA.
	{
		kind: "pinned", evidence: onPageableCopies, ease: likely,
		change: "In {site}, copy through a buffer of pinned memory, allocated once with cuMemHostAlloc or " +
			"cudaMallocHost, and use the asynchronous copy.",
		because: "It copied {bytes} from or to pageable memory, such as a Go slice. " +
			"The driver stages such a copy, which is slower and holds the caller.",
	},
	{
		kind: "copies", evidence: onCopies, ease: partly,
		change: "Copy less in {site}: keep data on the GPU between steps, and send it in a smaller type. " +
			"Put the remaining copies on a stream of their own.",
		because: "It copied {bytes}, and copies took {share} of the time of the GPU's work.",
	},
	{
		kind: "cuda_api", evidence: onAllocatingCalls, ease: sure,
		change:  "Allocate the memory of {site} once, outside the loop, and reuse it.",
		because: "The time went to {call}.",
	},
	{
		kind: "setup", evidence: onLoadingCalls, ease: sure,
		change:  "Load the GPU code of {site} once, outside the loop, and keep its handle.",
		because: "The time went to {call}.",
	},
	{
		kind: "cuda_api", evidence: onOtherCalls, ease: partly,
		change:  "Call {call} less often in {site}: combine small calls, or use the asynchronous form.",
		because: "The GPU had nothing to run during those calls.",
	},
	{
		kind: "queued", evidence: onHostFunctions, ease: likely,
		change:  "Shorten the host functions, or give them a stream of their own.",
		because: "The work of {site} was launched, and waited behind them.",
	},
	{
		kind: "queued", evidence: onGraphWaits, ease: partly,
		change:  "Take host nodes and waits out of the CUDA graph that {site} launches.",
		because: "The GPU was idle between the graph's nodes.",
	},
	{
		kind: "queued", evidence: onBarriers, ease: partly,
		change:  "Check whether the stream of {site} has to wait at {call}.",
		because: "Its work was launched, and waited there.",
	},
	{
		kind: "queued", evidence: onUnexplainedQueue, ease: partly,
		change:  "Check with nvidia-smi whether another process uses the GPU.",
		because: "The work of {site} was launched and did not start, and the report shows no call that made it wait.",
	},
	{
		kind: "other_process", evidence: onSharedGPU, ease: partly,
		change:  "Give process {pid} a GPU of its own.",
		because: "Another process was using the GPU while this one had work for it.",
	},
	{
		kind: "copies", evidence: onSmallCopies, ease: sure,
		change:  "Gather the data that {site} copies into one buffer, and copy that in one call.",
		because: "It made {count} copies of about {size} each, and the GPU waited about {each} before each one.",
	},
	{
		kind: "launches", evidence: onShortGaps, ease: likely,
		change:  "Launch fewer and larger kernels from {site}, as with a larger batch, or replay them as a CUDA graph.",
		because: "The GPU waited about {each} before each of {launches}.{hint}",
	},
	{
		kind: "queue_ahead", evidence: onSynchronizing, ease: little,
		change:  "Queue more work in {site} before you synchronize.",
		because: "With {cover} of work in the queue (about {kernels}), the GPU would stay busy through 95% of the gaps.",
	},
}

const longTurns = "The two now take turns: that code took {time}, and the GPU's work only {busy}, " +
	"so one goroutine could not keep up."

const limitEvidence = "The memory limit of {limit} leaves too little room for the {live} that stays alive, " +
	"so the GC {pace}, whatever GOGC is."
