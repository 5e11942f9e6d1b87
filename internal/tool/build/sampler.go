package build

// The runtime's CPU profiler ticks with SIGPROF, which C code may handle or reset
// at any moment. At gonvtx's own rate, the first two patches make it tick with
// SIGURG. Go already sends that signal to its threads, and by default it is ignored.
// The third patch keeps both ends of a deep stack in a sample.

// signalHandler is checked by both halves of the change of signal. The half
// that edits it comes second.
var signalHandler = reliance{"runtime/signal_unix.go", []string{"sighandler", "doSigPreempt"}, "65565b70f31b2841"}

var samplerPatches = []patch{{
	file: "runtime/os_linux.go",
	relies: []reliance{
		signalHandler,
		{"runtime/os_linux.go", []string{"setProcessCPUProfiler", "setThreadCPUProfiler", "unminit"}, "79c0ee3956cb98ab"},
	},
	edits: [][2]string{
		{"\tsetProcessCPUProfilerTimer(hz)", "\tif hz != gonvtxRate && prof.hz.Load() != gonvtxRate { setProcessCPUProfilerTimer(hz) }"},
		{"\tsevp.signo = _SIGPROF", "\tsevp.signo = _SIGPROF; if hz == gonvtxRate { sevp.signo = sigPreempt }"},
		{"\tunminitSignals()", "\tgonvtxDeleteTimer(); unminitSignals()"},
	},
	insert: "timer",
}, {
	file:   "runtime/signal_unix.go",
	relies: []reliance{signalHandler},
	edits: [][2]string{
		{"\tif sig == _SIGPROF {\n\t\t// Some", "\tif gonvtxTick(sig, c, gp, delayedSignal) { return }; if sig == _SIGPROF {\n\t\t// Some"},
	},
	insert: "tick",
}, {
	file: "runtime/proc.go",
	relies: []reliance{
		{"runtime/proc.go", []string{"sigprof"}, "e3b938d7f14c2d9d"},
		{"runtime/traceback.go", []string{"tracebackPCs"}, "e256513627b5db35"},
	},
	edits: [][2]string{
		{"var stk [maxCPUProfStack]uintptr", "var stk [gonvtxSampleFrames]uintptr"},
		{"n += tracebackPCs(&u, 0, stk[n:])", "n += tracebackPCs(&u, 0, stk[n:maxCPUProfStack]); n += gonvtxOuterFrames(&u, stk[n:])"},
		{"cpuprof.add(tagPtr, stk[:n])", "cpuprof.add(tagPtr, stk[:min(n, maxCPUProfStack)])"},
	},
	insert: "frames",
}}
