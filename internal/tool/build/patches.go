package build

import "fmt"

// patches is all that a build changes in the standard library. Where two
// change one file, the later is applied to the result of the earlier.
var patches = []patch{sharedTrace, sharedProfiler, deepSamples, hiddenGoroutines, ownMemory, ownAllocations}

// sharedTrace gives gonvtx a subscription of its own to the execution trace. The
// program keeps trace.Start and the flight recorder, and neither disturbs gonvtx.
var sharedTrace = patch{
	name: "trace",
	relies: []reliance{
		{"runtime/trace/trace.go", nil, "d9869668ab81efd4"},
		{"runtime/trace/subscribe.go", nil, "852c4edfd4713cdd"},
	},
	changes: []change{{
		file: "runtime/trace/trace.go",
		edits: []edit{
			suffix("\npackage trace", `import ("sync"; "sync/atomic"; _ "unsafe")`),
			{"tracing.subscribeTraceStartWriter(w)", "gonvtxStart(w)"},
			{"tracing.unsubscribeTraceStartWriter()", "gonvtxStop()"},
		},
		insert: "trace",
	}, {
		file: "runtime/trace/subscribe.go",
		edits: []edit{
			suffix("type traceMultiplexer struct {\n\tsync.Mutex", "gonvtxTake func([]byte)"),
			suffix("traceStartWriter := t.traceStartWriter", "take := t.gonvtxTake"),
			{"\tgo func() {", "\tt.gonvtxGo(take != nil, func() {"},
			prefix("if len(data) == 1 &&", "if take != nil { take(data) }"),
			suffix("traceStartWriter = t.traceStartWriter", "take = t.gonvtxTake"),
			{"\t}()\n\tt.enabled.Store(true)", "\t})\n\tt.enabled.Store(true)"},
		},
	}, {
		file: "runtime/trace/recorder.go",
		edits: []edit{
			suffix("func (w *recorder) Write(b []byte) (n int, err error) {", "defer gonvtxSetOwn(gonvtxSetOwn(false))"),
			suffix("func (w *recorder) endGeneration() {", "defer gonvtxSetOwn(gonvtxSetOwn(false))"),
		},
	}},
}

// hiddenGoroutines makes gonvtx's goroutines count as the runtime's own, which NumGoroutine,
// runtime.Stack and the goroutine profile all leave out. Leak checkers would fail a test for them.
var hiddenGoroutines = patch{
	name:   "goroutines",
	relies: []reliance{{"runtime/traceback.go", []string{"isSystemGoroutine"}, "7e5c53d87f45d4f3"}},
	changes: []change{{
		file:   "runtime/traceback.go",
		edits:  []edit{{`return stringslite.HasPrefix(funcname(f), "runtime.")`, `return stringslite.HasPrefix(funcname(f), "runtime.") || gonvtxStarts(f)`}},
		insert: "traceback",
	}, {
		file:  "runtime/proc.go",
		edits: []edit{suffix("isSystemGoroutine(newg, false) {\n\t\tsched.ngsys.Add(1)", "gonvtxKeepBubble(newg, callergp)")},
	}, {
		// A profile always has the goroutine that takes it, as the wall callback's does.
		file:  "runtime/mprof.go",
		edits: []edit{suffix("\tn = int(gcount(false))", "if gonvtxStarts(findfunc(ourg.startpc)) { n++ }")},
	}},
}

// ownMemory keeps gonvtx's memory out of the collector's pacing. Its insert says how.
var ownMemory = patch{
	name: "memory",
	relies: []reliance{
		{"runtime/mgcpacer.go", pacingFunctions, "eb7622ba98719668"},
		{"runtime/mgc.go", []string{"pollFractionalWorkerExit"}, "c62032c98783bb83"},
		{"runtime/mgcmark.go", []string{"gcFlushBgCredit"}, "af3b6bfb90c06a41"},
		{"runtime/malloc.go", []string{"preMallocgcDebug"}, "1e718c687391e479"},
		{"runtime/mstats.go", []string{"ReadMemStats"}, "7ab7835f6a561977"},
		{"runtime/tracestack.go", []string{"makeTraceFrames", "dumpStacksRec"}, "b74136950ef515d3"},
		{"runtime/profbuf.go", []string{"newProfBuf"}, "7fb50b0665d26217"},
		{"runtime/symtab.go", []string{"CallersFrames"}, "c4803c7ae8b61146"},
	},
	changes: []change{{
		file:  "runtime/runtime2.go",
		edits: []edit{suffix("\tvalgrindStackID uintptr", "gonvtxOwn, gonvtxAllocating bool")}, // the last field of a goroutine
	}, {
		file: "runtime/proc.go",
		edits: []edit{
			suffix("\tnewg.startpc = fn.fn", "newg.gonvtxOwn = gonvtxInherits(newg, callergp)"),
			{"(unsafe.Pointer(&p))\n\t\t\tf()", "(unsafe.Pointer(&p))\n\t\t\tgonvtxInit(f)"},
		},
	}, {
		file: "runtime/malloc.go",
		edits: []edit{suffix(
			"func preMallocgcDebug(size uintptr, typ *_type) unsafe.Pointer {",
			"if gonvtxIsMarked() { return gonvtxAllocator(size, typ) }",
		)},
	}, {
		file: "runtime/mgcpacer.go",
		edits: []edit{
			suffix("\npackage runtime", `import ("internal/runtime/gc"; "unsafe")`),
			prefix("\tc.triggered = c.heapLive.Load()", "gonvtxBeginCycle(c)"),
			prefix("\tc.heapMarked = bytesMarked", "bytesMarked = gonvtxEndCycle(c, bytesMarked)"),
			suffix("\tc.heapLive.Store(bytesMarked)", "c.heapMarked -= gonvtxOwn.floating"),
			{"c.runway.Store(uint64((c.consMark *", "c.runway.Store(uint64((c.consMark * (1 - gonvtxOwn.scanShare) *"},
			{"func (c *gcControllerState) trigger()", "func (c *gcControllerState) gonvtxProgramTrigger()"},
			prefix(
				"\tmemoryLimit := uint64(c.memoryLimit.Load())",
				"mappedReady, heapAlloc = gonvtxProgramMemory(mappedReady, heapFree, heapAlloc)",
			),
			{"gcPaceScavenger(gcController.memoryLimit.Load(),", "gcPaceScavenger(gonvtxLimit(),"},
		},
		insert: "runtime",
	}, {
		file:  "runtime/mgc.go",
		edits: []edit{suffix("func pollFractionalWorkerExit() bool {", "if gonvtxOwesWork() { return false }")},
	}, {
		file:  "runtime/mgcmark.go",
		edits: []edit{suffix("func gcFlushBgCredit(scanWork int64) {", "scanWork = gonvtxPay(scanWork)")},
	}, {
		file:  "runtime/mcache.go",
		edits: []edit{suffix("func (c *mcache) refill(spc spanClass) {", "gonvtxRefill(spc)")},
	}, {
		file:  "runtime/mheap.go",
		edits: []edit{{"limit := gcController.memoryLimit.Load();", "limit := gonvtxLimit();"}},
	}, {
		file: "runtime/trace.go",
		edits: []edit{
			{"var untracedGs []untracedG", "untracedGs, _ := gonvtxUntraced.([]untracedG)"},
			suffix("\tstatusWriter.flush().end()", "gonvtxUntraced = untracedGs[:0]; if stopTrace { gonvtxUntraced = nil }"),
			countAsTrace("", "unsafe.Sizeof(*buf)", -1),
		},
	}, {
		file:  "runtime/tracebuf.go",
		edits: []edit{countAsTrace("", "unsafe.Sizeof(traceBuf{})", +1)},
	}, {
		file: "runtime/tracecpu.go",
		edits: []edit{
			{"trace.cpuLogRead[0] = newProfBuf(3, profBufWordCount, profBufTagCount)", "trace.cpuLogRead[0] = gonvtxSampleBuffer(0)"},
			{"trace.cpuLogRead[1] = newProfBuf(3, profBufWordCount, profBufTagCount)", "trace.cpuLogRead[1] = gonvtxSampleBuffer(1)"},
			{"log.write(nil, ", "log.write(nil, "}, // there must be no tag
		},
	}, {
		file: "runtime/traceregion.go",
		edits: []edit{
			countAsTrace("sysAlloc(", "unsafe.Sizeof(traceRegionAllocBlock{})", +1),
			countAsTrace("(block), ", "unsafe.Sizeof(traceRegionAllocBlock{})", -1),
			countAsTrace("current, ", "unsafe.Sizeof(traceRegionAllocBlock{})", -1),
		},
	}, {
		file: "runtime/tracestack.go",
		edits: []edit{
			{"frames := make([]traceFrame, 0, len(pcs))", "frames := gonvtxFrames[:0]"},
			{"ci := CallersFrames(pcs)", "ci := &gonvtxUnwinder; *ci = Frames{callers: pcs}; ci.frames = ci.frameStore[:0]"},
			prefix("\t\t\treturn frames", "gonvtxFrames = frames"),
		},
	}},
}

var pacingFunctions = []string{
	"startCycle", "revise", "resetLive", "update", "heapGoalInternal", "memoryLimitHeapGoal", "trigger", "commit",
	"gcControllerCommit",
}

// countAsTrace has the memory that a call maps (+1) or unmaps (-1) counted as the tracer's too.
func countAsTrace(left, size string, sign int) edit {
	return edit{left + size + ", &memstats.other_sys", fmt.Sprintf("%s%s, gonvtxCountTrace(%d*int64(%s))", left, size, sign, size)}
}

// ownAllocations keeps gonvtx's allocations out of testing.AllocsPerRun and -benchmem.
var ownAllocations = patch{
	name: "testing",
	relies: []reliance{
		{"testing/allocs.go", []string{"AllocsPerRun"}, "9c46fed0a3309016"},
		{"testing/benchmark.go", []string{"StartTimer", "StopTimer", "ResetTimer"}, "5feeb1ca90d7bd1e"},
	},
	changes: []change{{
		file: "testing/allocs.go",
		edits: []edit{
			suffix("\npackage testing", `import _ "unsafe"`),
			readProgramStats("", "(&memstats)\n\tmallocs := "),
			readProgramStats("", "(&memstats)\n\tmallocs += "),
		},
		insert: "testing",
	}, {
		file: "testing/benchmark.go",
		edits: []edit{
			readProgramStats("if !b.timerOn {\n\t\t", ""),
			readProgramStats("", "(&memStats)\n\t\tb.netAllocs"),
			readProgramStats("if b.timerOn {\n\t\t", ""),
		},
	}},
}

// readProgramStats replaces the call of runtime.ReadMemStats that stands between two texts.
func readProgramStats(left, right string) edit {
	return edit{left + "runtime.ReadMemStats" + right, left + "gonvtxReadMemStats" + right}
}
