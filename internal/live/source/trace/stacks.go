package trace

import (
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/outlet"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// A role says whose a goroutine is, by its outermost function.
type role uint8

const (
	roleUnknown  role = iota // no stack seen yet; treated as the program's
	roleProgram              // finalizers and cleanups too
	roleRuntime              // GC workers and the like
	roleProfiler             // gonvtx, the tracer and fgprof
)

// A stack is frames, and what the decoder needs to know of them.
type stack struct {
	frames []outlet.FrameNumber
	start  outlet.FrameNumber // NoFrame if the stack does not say what its goroutine is for
	id     event.StackID      // once it has been in an event
	place  place

	role       role
	callsC     bool // if it is a system call's
	returnsToC bool // a thread of C's leaves Go
	inGo       bool // if it is a sample's, that was taken outside C and system calls
	inLibrary  bool // recording or flushing
	inForcedGC bool
	inGCPhase  bool // starting a cycle, or finishing its marking

	startsChain bool   // a caller has waited for a goroutine that was created here
	callSum     uint16 // where in callSums.list its sum was last
}

// noStack stands for an empty stack, so that none is nil. It is never changed.
var noStack = new(stack)

func (s *stack) number(out *outlet.Outlet) event.StackID {
	if s == nil || s == noStack {
		return event.NoStack
	}
	if s.id == event.NoStack {
		var room [maxFrames]*event.Frame
		s.id = out.StackID(s.appendFrames(room[:0], out.Frames))
	}
	return s.id
}

// maxFrames is the most that the runtime writes of a stack.
const maxFrames = 128

func (s *stack) appendFrames(to event.Stack, table *outlet.FrameTable) event.Stack {
	for _, n := range s.frames {
		to = append(to, table.At(n))
	}
	return to
}

// describe fills in what the stack's frames say.
func (s *stack) describe(table *outlet.FrameTable) {
	var room [maxFrames]*event.Frame
	frames := s.appendFrames(room[:0], table)
	innermost, outermost := frames[0].Function, frames[len(frames)-1].Function
	s.role = roleOf(outermost)
	s.inGo = innermost != "runtime.cgocall" && !strings.HasPrefix(innermost, "internal/runtime/syscall")
	// WaitGroup.Go has yet to call its function, and the main goroutine to call main.
	if start := frames.Start(); !event.IsStarter(start.Function) && !strings.HasPrefix(outermost, "runtime.doInit") {
		s.start = s.frames[slices.Index(frames, start)]
	}
	s.callsC = !isSystemCall(innermost)
	s.returnsToC = !slices.ContainsFunc(frames, func(f *event.Frame) bool { return !strings.HasPrefix(f.Function, "runtime.cgocallback") })
	inSystem := true
	for _, f := range frames {
		inSystem = inSystem && f.Origin == event.System
		switch {
		case f.Function == "runtime.GC":
			s.inForcedGC = true
		case f.Function == "runtime.gcStart" || f.Function == "runtime.gcMarkDone":
			s.inGCPhase = true
		case f.Function == sys.TracedThreadIDName: // with it, the recorder's annotations stand in for calls to a tool
			s.callsC = true
		case inSystem && outlet.IsLibrary(f.Function):
			s.inLibrary = true
		}
	}
}

// isSystemCall tells the two things that the trace calls a system call apart.
// Only these packages make real ones. Any other way out of Go's scheduler is
// runtime.cgocall, whoever calls it: cgo's glue, purego or assembly.
func isSystemCall(function string) bool {
	switch pkg := sys.PackageOf(function); {
	case pkg == "runtime":
		return !strings.HasPrefix(function, "runtime.cgocall")
	case pkg == "syscall", pkg == "os/signal", pkg == "runtime/pprof", strings.HasPrefix(pkg, "internal/"):
		return true
	default:
		return strings.Contains(pkg, "golang.org/x/sys/")
	}
}

func roleOf(outermost string) role {
	switch outermost {
	case "runtime.gcBgMarkWorker", "runtime.bgsweep", "runtime.bgscavenge", "runtime.forcegchelper",
		"runtime.updateMaxProcsGoroutine", "runtime.ensureSigM.func1", "os/signal.loop", "runtime._GC", "runtime._System":
		return roleRuntime
	}
	for _, prefix := range [...]string{
		sys.GoPrefix, "runtime/trace.(*traceMultiplexer)", "runtime/trace.Start.", "runtime.trace",
		"runtime.(*traceAdvancerState)", "github.com/felixge/fgprof.Start",
	} {
		if strings.HasPrefix(outermost, prefix) {
			return roleProfiler
		}
	}
	return roleProgram
}
