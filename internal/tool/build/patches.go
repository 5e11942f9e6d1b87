package build

// patches is all that a build changes in the standard library. Where two
// change one file, the later is applied to the result of the earlier.
var patches = []patch{
	sharedTrace, divertedRecorder, sharedProfiler, quietTicks, deepSamples, hiddenGoroutines,
	ownMemory, ownAllocations,
}

// sharedTrace keeps the program's trace.Start and trace.Stop from disturbing gonvtx's trace.
var sharedTrace = patch{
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
	}},
}

// hiddenGoroutines keeps gonvtx's goroutines out of runtime.Stack, as the runtime's own
// are kept out. Leak checkers such as goleak would fail a test for them.
var hiddenGoroutines = patch{
	relies: []reliance{{"runtime/traceback.go", []string{"tracebacksomeothers"}, "59ecfab576777a3f"}},
	changes: []change{{
		file: "runtime/traceback.go",
		edits: []edit{{
			"isSystemGoroutine(gp, false) && level < 2",
			"(isSystemGoroutine(gp, false) || gonvtxStarted(gp)) && level < 2",
		}},
		insert: "traceback",
	}},
}

// divertedRecorder lets gonvtx keep the trace off the heap.
var divertedRecorder = patch{
	relies: []reliance{{"runtime/trace/recorder.go", []string{"Write", "endGeneration"}, "78a82129707647a1"}},
	changes: []change{{
		file:   "runtime/trace/flightrecorder.go",
		edits:  []edit{{"type FlightRecorder struct {", "type FlightRecorder struct { gonvtxTake func([]byte);"}},
		insert: "flightrecorder",
	}, {
		file: "runtime/trace/recorder.go",
		edits: []edit{
			prefix("ba, nb, err := readBatch(b[n:])", "if r.gonvtxTake != nil { r.gonvtxTake(b[n:]); return len(b), nil }"),
			suffix("func (w *recorder) endGeneration() {", "if w.r.gonvtxTake != nil { return }"),
		},
	}},
}

// sharedProfiler lets gonvtx take CPU samples while the program does not.
var sharedProfiler = patch{
	relies: []reliance{
		{"runtime/pprof/pprof.go", []string{"StartCPUProfile", "StopCPUProfile", "profileWriter"}, "9ddebca1bf39dfb8"},
	},
	changes: []change{{
		file: "runtime/pprof/pprof.go",
		edits: []edit{
			{"\t\"unsafe\"", "\t\"unsafe\""}, // go:linkname needs it
			prefix("\truntime.SetCPUProfileRate(hz)", "gonvtxTell(true)"),
			suffix("\t<-cpu.done", "gonvtxTell(false)"),
		},
		insert: "pprof",
	}},
}

// ownMemory keeps gonvtx's memory out of the collector's pacing. Its insert says how.
var ownMemory = patch{
	counting: true,
	relies: []reliance{
		{"runtime/mgcpacer.go", pacingFunctions, "f860a0c2828ddc8b"},
		{"runtime/malloc.go", []string{"preMallocgcDebug"}, "1e718c687391e479"},
		{"runtime/mstats.go", []string{"ReadMemStats"}, "7ab7835f6a561977"},
		{"runtime/tracestack.go", []string{"makeTraceFrames", "dumpStacksRec"}, "b74136950ef515d3"},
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
			prefix("\tc.heapMarked = bytesMarked", "bytesMarked = gonvtxEndCycle(bytesMarked)"),
			{"func (c *gcControllerState) trigger()", "func (c *gcControllerState) gonvtxProgramTrigger()"},
			prefix(
				"\tmemoryLimit := uint64(c.memoryLimit.Load())",
				"mappedReady, heapAlloc = gonvtxProgramMemory(mappedReady, heapFree, heapAlloc)",
			),
			{"gcPaceScavenger(gcController.memoryLimit.Load(),", "gcPaceScavenger(gonvtxLimit(),"},
		},
		insert: "runtime",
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
			countAsTrace("unsafe.Sizeof(*buf)"),
		},
	}, {
		file:  "runtime/tracebuf.go",
		edits: []edit{countAsTrace("unsafe.Sizeof(traceBuf{})")},
	}, {
		file: "runtime/tracecpu.go",
		edits: []edit{
			prefix("\ttrace.cpuLogWrite[0].Store(trace.cpuLogRead[0])", "gonvtxUnscanTags(trace.cpuLogRead[0])"),
			prefix("\ttrace.cpuLogWrite[1].Store(trace.cpuLogRead[1])", "gonvtxUnscanTags(trace.cpuLogRead[1])"),
			{"log.write(nil, ", "log.write(nil, "}, // there must be no tag
		},
	}, {
		file: "runtime/traceregion.go",
		edits: []edit{
			countAsTrace("sysAlloc(unsafe.Sizeof(traceRegionAllocBlock{})"),
			countAsTrace("(block), unsafe.Sizeof(traceRegionAllocBlock{})"),
			countAsTrace("current, unsafe.Sizeof(traceRegionAllocBlock{})"),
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
	"startCycle", "resetLive", "update", "heapGoalInternal", "memoryLimitHeapGoal", "trigger", "commit",
	"gcControllerCommit",
}

// countAsTrace has the memory that a call maps or unmaps counted as the tracer's.
func countAsTrace(call string) edit {
	return edit{call + ", &memstats.other_sys", call + ", &gonvtxTraceSys"}
}

// ownAllocations keeps gonvtx's allocations out of testing.AllocsPerRun and -benchmem.
var ownAllocations = patch{
	counting: true,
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
