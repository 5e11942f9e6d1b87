package gcwatch

import (
	"strings"

	"golang.org/x/exp/trace"

	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// A role says whose a goroutine is, by its outermost function.
type role uint8

const (
	roleUnknown role = iota // no stack seen yet; treated as the program's
	roleProgram
	roleRuntime  // GC workers and the like
	roleProfiler // gonvtx, the tracer and fgprof
)

// stackFacts is all that the model needs of a stack.
type stackFacts struct {
	role       role
	callsC     bool
	inLibrary  bool // recording or flushing
	inForcedGC bool
	inGCPhase  bool // starting a cycle, or finishing its marking
}

// A stackCache is good for one generation.
type stackCache map[trace.Stack]stackFacts

func (c stackCache) describe(s trace.Stack) stackFacts {
	facts, ok := c[s]
	if ok || s == trace.NoStack {
		return facts
	}
	depth, outermost := 0, ""
	for frame := range s.Frames() {
		depth, outermost = depth+1, frame.Func
		switch {
		case frame.Func == "runtime.GC":
			facts.inForcedGC = true
		case frame.Func == "runtime.gcStart" || frame.Func == "runtime.gcMarkDone":
			facts.inGCPhase = true
		case strings.Contains(frame.Func, "/gonvtx/internal/live/capture.") || strings.Contains(frame.Func, "/gonvtx/internal/live/sink/recorder."):
			facts.inLibrary = true
		case depth <= 2 && isCCall(frame.Func):
			facts.callsC = true
		}
	}
	facts.role = roleOf(outermost)
	c[s] = facts
	return facts
}

// isCCall also accepts the system call with which the recorder's annotations
// stand in for a call to a tool.
func isCCall(function string) bool {
	return function == "runtime.cgocall" || strings.Contains(function, "._Cfunc_") || strings.Contains(function, "._C2func_") ||
		strings.HasSuffix(function, "/gonvtx/internal/live/sys.TracedThreadID")
}

func roleOf(outermost string) role {
	switch outermost {
	case "":
		return roleUnknown
	case "runtime.gcBgMarkWorker", "runtime.bgsweep", "runtime.bgscavenge", "runtime.forcegchelper",
		"runtime.runFinalizers", "runtime.runCleanups", "runtime.updateMaxProcsGoroutine",
		"runtime.ensureSigM.func1", "os/signal.loop":
		return roleRuntime
	}
	for _, prefix := range [...]string{sys.GoPrefix, "runtime/trace.(*traceMultiplexer)", "runtime.trace", "runtime.(*traceAdvancerState)", "github.com/felixge/fgprof.Start"} {
		if strings.HasPrefix(outermost, prefix) {
			return roleProfiler
		}
	}
	return roleProgram
}
