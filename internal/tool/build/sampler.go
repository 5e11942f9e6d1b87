package build

// sharedProfiler has the runtime's profiler tick for gonvtx while the program takes no
// CPU profile. It otherwise ticks with SIGPROF, which C code may handle or reset at any
// moment. For gonvtx it ticks with SIGURG. Go already sends that signal to its threads,
// and by default it is ignored.
var sharedProfiler = patch{
	name: "samples",
	relies: []reliance{
		{"runtime/cpuprof.go", []string{"SetCPUProfileRate", "add"}, "de5fc3e650576713"},
		{"runtime/signal_unix.go", []string{"sighandler", "doSigPreempt"}, "65565b70f31b2841"},
		{"runtime/os_linux.go", []string{"setProcessCPUProfiler", "setThreadCPUProfiler", "unminit"}, "79c0ee3956cb98ab"},
	},
	changes: []change{{
		file: "runtime/cpuprof.go",
		edits: []edit{
			prefix("\t\tcpuprof.on = true", "gonvtxGiveWay()"),
			suffix("\t\tcpuprof.log.close()", "gonvtxResume()"),
			{"if prof.hz.Load() != 0 {", "if prof.hz.Load() != 0 && p.on {"},
		},
		insert: "profiler",
	}, {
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
	name: "frames",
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
