package trace

import (
	"slices"
	"strings"
	"unsafe"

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
	frames event.Stack
	start  *event.Frame  // nil if the stack does not say what its goroutine is for
	id     event.StackID // once it has been in an event

	role       role
	callsC     bool // if it is a system call's
	returnsToC bool // a thread of C's leaves Go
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
		s.id = out.StackID(s.frames)
	}
	return s.id
}

// maxCached bounds each of the caches that outlive a generation. One that is full is emptied.
const maxCached = 8192

// A stackCache decodes the stacks and strings of generation after generation.
// Each numbers them anew, but most are the same as in the last.
type stackCache struct {
	frame  func(function, file string, line int) *event.Frame // must copy the strings
	tables *tables

	stacks      []*stack // by number in this generation
	texts       []string // likewise
	knownStacks map[uint64]*stack
	knownTexts  map[string]string
}

func newStackCache(out *outlet.Outlet) *stackCache {
	return &stackCache{frame: out.Frame, knownStacks: map[uint64]*stack{}, knownTexts: map[string]string{}}
}

func (c *stackCache) begin(t *tables) {
	c.tables = t
	c.stacks, c.texts = slices.Grow(c.stacks[:0], len(t.stacks))[:len(t.stacks)], slices.Grow(c.texts[:0], len(t.strings))[:len(t.strings)]
	clear(c.stacks)
	clear(c.texts)
	if len(c.knownStacks) > maxCached {
		clear(c.knownStacks)
	}
	if len(c.knownTexts) > maxCached {
		clear(c.knownTexts)
	}
}

func (c *stackCache) text(id uint64) string {
	if id >= uint64(len(c.texts)) {
		return ""
	}
	if c.texts[id] == "" {
		text, ok := c.knownTexts[string(c.tables.strings[id])]
		if !ok {
			text = string(c.tables.strings[id])
			c.knownTexts[text] = text
		}
		c.texts[id] = text
	}
	return c.texts[id]
}

func (c *stackCache) lookup(id uint64) *stack {
	if id >= uint64(len(c.stacks)) {
		return noStack
	}
	if c.stacks[id] == nil {
		c.stacks[id] = c.decode(c.tables.stacks[id])
	}
	return c.stacks[id]
}

// decode takes a stack's frames: for each, its address, function, file and line.
func (c *stackCache) decode(data []byte) *stack {
	var key uint64
	for r := (reader{rest: data}); len(r.rest) > 0; {
		pc, _, _, line := r.number(), r.number(), r.number(), r.number()
		key = (key ^ pc ^ line<<44) * 0x9e3779b97f4a7c15
		key ^= key >> 29
	}
	s := c.knownStacks[key]
	if s != nil {
		return s
	}
	var frames event.Stack
	for r := (reader{rest: data}); len(r.rest) > 0; {
		_, function, file, line := r.number(), c.borrow(r.number()), c.borrow(r.number()), r.number()
		// Only CPU samples have the last two.
		if function != "" && function != "runtime.goexit" && function != "runtime.main" {
			frames = append(frames, c.frame(function, file, int(line)))
		}
	}
	s = describe(frames)
	c.knownStacks[key] = s
	return s
}

// borrow returns a string that points into the generation, whose bytes never change.
func (c *stackCache) borrow(id uint64) string {
	b := get(c.tables.strings, id)
	return unsafe.String(unsafe.SliceData(b), len(b))
}

func describe(frames event.Stack) *stack {
	if len(frames) == 0 {
		return noStack
	}
	outermost := frames[len(frames)-1].Function
	s := &stack{frames: frames, role: roleOf(outermost)}
	// WaitGroup.Go has yet to call its function, and the main goroutine to call main.
	if start := frames.Start(); !event.IsStarter(start.Function) && !strings.HasPrefix(outermost, "runtime.doInit") {
		s.start = start
	}
	s.callsC = !isSystemCall(frames[0].Function)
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
	return s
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
