package build

// quietTicks changes the signal of gonvtx's CPU samples. The runtime's profiler
// ticks with SIGPROF, which C code may handle or reset at any moment. At gonvtx's
// own rate it ticks with SIGURG instead. Go already sends that signal to its
// threads, and by default it is ignored.
var quietTicks = patch{
	relies: []reliance{
		{"runtime/signal_unix.go", []string{"sighandler", "doSigPreempt"}, "65565b70f31b2841"},
		{"runtime/os_linux.go", []string{"setProcessCPUProfiler", "setThreadCPUProfiler", "unminit"}, "79c0ee3956cb98ab"},
	},
	changes: []change{{
		file: "runtime/os_linux.go",
		edits: []edit{
			{
				"\tsetProcessCPUProfilerTimer(hz)",
				"\tif hz != gonvtxRate && prof.hz.Load() != gonvtxRate { setProcessCPUProfilerTimer(hz) }",
			},
			suffix("\tsevp.signo = _SIGPROF", "if hz == gonvtxRate { sevp.signo = sigPreempt }"),
			prefix("\tunminitSignals()", "gonvtxDeleteTimer()"),
		},
		insert: "timer",
	}, {
		file: "runtime/signal_unix.go",
		edits: []edit{
			prefix("\tif sig == _SIGPROF {\n\t\t// Some", "if gonvtxTick(sig, c, gp, delayedSignal) { return }"),
		},
		insert: "tick",
	}},
}

// deepSamples keeps both ends of a deep stack in a CPU sample.
var deepSamples = patch{
	relies: []reliance{
		{"runtime/proc.go", []string{"sigprof"}, "e3b938d7f14c2d9d"},
		{"runtime/traceback.go", []string{"tracebackPCs"}, "e256513627b5db35"},
	},
	changes: []change{{
		file: "runtime/proc.go",
		edits: []edit{
			{"var stk [maxCPUProfStack]uintptr", "var stk [gonvtxSampleFrames]uintptr"},
			{
				"n += tracebackPCs(&u, 0, stk[n:])",
				"n += tracebackPCs(&u, 0, stk[n:maxCPUProfStack]); n += gonvtxOuterFrames(&u, stk[n:])",
			},
			{"cpuprof.add(tagPtr, stk[:n])", "cpuprof.add(tagPtr, stk[:min(n, maxCPUProfStack)])"},
		},
		insert: "frames",
	}},
}
