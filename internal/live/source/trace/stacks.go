package trace

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/outlet"
	"github.com/gonvtx/gonvtx/internal/live/source/trace/wire"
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
	start  *event.Frame  // nil if the stack does not say what its goroutine is for
	id     event.StackID // once it has been in an event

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

// maxCached bounds each of the caches that outlive a generation. One that is full is emptied.
const maxCached = 8192

// A stackCache grows by this many stacks, and this many of their frames, at a time.
const stacksPerChunk, framesPerChunk = 64, 1024

// A stackCache decodes the stacks and strings of generation after generation.
// Each numbers them anew, but most are the same as in the last.
//
// A server has thousands of stacks, and every GC cycle of the program marks them.
// So they lie in chunks, and are found by numbers and not by pointers.
type stackCache struct {
	frames outlet.FrameTable
	tables *wire.Tables

	places []place  // by number in this generation
	texts  []string // likewise

	knownStacks map[uint64]place // by hash
	knownTexts  map[string]string
	chunks      []*[stacksPerChunk]stack
	count       int                  // of the stacks in chunks
	frameChunk  []outlet.FrameNumber // the newest
	frameCount  int
}

// A place counts a cache's stacks from 1.
type place int32

// adopt makes an outlet use the cache's frames. The cache may have served another before.
func (c *stackCache) adopt(out *outlet.Outlet) *stackCache {
	out.Frames = &c.frames
	for _, chunk := range c.chunks {
		for i := range chunk {
			chunk[i].id, chunk[i].startsChain = event.NoStack, false
		}
	}
	return c
}

// heap returns about how many bytes the cache takes, besides its frames.
func (c *stackCache) heap() uintptr {
	return uintptr(c.count)*(unsafe.Sizeof(stack{})+outlet.BytesPerMapEntry) +
		uintptr(c.frameCount)*unsafe.Sizeof(outlet.FrameNumber(0))
}

func (c *stackCache) begin(t *wire.Tables) {
	c.tables = t
	c.places = slices.Grow(c.places[:0], t.Stacks())[:t.Stacks()]
	c.texts = slices.Grow(c.texts[:0], t.Strings())[:t.Strings()]
	clear(c.places)
	clear(c.texts)
	if c.knownStacks == nil || c.count > maxCached {
		c.knownStacks, c.chunks, c.count, c.frameCount = map[uint64]place{}, nil, 0, 0
	}
	if c.knownTexts == nil || len(c.knownTexts) > maxCached {
		c.knownTexts = map[string]string{}
	}
}

func (c *stackCache) text(id uint64) string {
	if id >= uint64(len(c.texts)) {
		return ""
	}
	if c.texts[id] == "" {
		text, ok := c.knownTexts[c.tables.String(id)]
		if !ok {
			text = strings.Clone(c.tables.String(id))
			c.knownTexts[text] = text
		}
		c.texts[id] = text
	}
	return c.texts[id]
}

func (c *stackCache) lookup(id uint64) *stack {
	if id >= uint64(len(c.places)) {
		return noStack
	}
	if c.places[id] == 0 {
		c.places[id] = c.decode(id)
	}
	i := uint(c.places[id] - 1)
	if s := &c.chunks[i/stacksPerChunk][i%stacksPerChunk]; len(s.frames) > 0 {
		return s
	}
	return noStack
}

// decode finds or makes the stack that has that number in this generation.
func (c *stackCache) decode(id uint64) place {
	var key uint64
	count := 0
	for f := range c.tables.Stack(id) {
		count++
		key = (key ^ f.PC ^ f.Line<<44) * 0x9e3779b97f4a7c15
		key ^= key >> 29
	}
	if known := c.knownStacks[key]; known != 0 {
		return known
	}
	if count > cap(c.frameChunk)-len(c.frameChunk) {
		c.frameChunk = make([]outlet.FrameNumber, 0, max(count, framesPerChunk))
	}
	first := len(c.frameChunk)
	for f := range c.tables.Stack(id) {
		function := c.tables.String(f.Function)
		// Only CPU samples have the last two.
		if function != "" && function != "runtime.goexit" && function != "runtime.main" {
			c.frameChunk = append(c.frameChunk, c.frames.Number(function, c.tables.String(f.File), int(f.Line)))
		}
	}
	if c.count%stacksPerChunk == 0 {
		c.chunks = append(c.chunks, new([stacksPerChunk]stack))
	}
	s := &c.chunks[len(c.chunks)-1][c.count%stacksPerChunk]
	s.frames = c.frameChunk[first:]
	var room [maxFrames]*event.Frame
	s.describe(s.appendFrames(room[:0], &c.frames))
	c.count++
	c.frameCount += count
	c.knownStacks[key] = place(c.count)
	return place(c.count)
}

// describe fills in what the stack's frames say.
func (s *stack) describe(frames event.Stack) {
	if len(frames) == 0 {
		return
	}
	innermost, outermost := frames[0].Function, frames[len(frames)-1].Function
	s.role = roleOf(outermost)
	s.inGo = innermost != "runtime.cgocall" && !strings.HasPrefix(innermost, "internal/runtime/syscall")
	// WaitGroup.Go has yet to call its function, and the main goroutine to call main.
	if start := frames.Start(); !event.IsStarter(start.Function) && !strings.HasPrefix(outermost, "runtime.doInit") {
		s.start = start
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
