package attribute

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/event"
)

// Several CUDA bindings keep one goroutine on one thread, and have it run the
// closures that others send it. Its stack says nothing of who wanted the call.

// closureSuffix ends the name of a closure or a method value.
var closureSuffix = regexp.MustCompile(`(\.func\d+(\.\d+)*|-fm)$`)

// maxLoopFrames is how deep such a goroutine's own code goes: its loop, and a wrapper or two.
const maxLoopFrames = 3

// sentFrames returns how many of a stack's frames are inside a closure that came
// from another goroutine, or 0. The function that made it is then not on the stack.
func sentFrames(stack event.Stack) int {
	for i := len(stack) - 2; i >= max(len(stack)-1-maxLoopFrames, 0); i-- {
		name := stack[i].Function
		if !closureSuffix.MatchString(name) || stack[i] == stack.Start() {
			continue
		}
		isMaker := func(f *event.Frame) bool {
			return strings.HasPrefix(name, closureSuffix.ReplaceAllString(f.Function, "")+".")
		}
		if !slices.ContainsFunc(stack[i+1:], isMaker) {
			return i + 1
		}
	}
	return 0
}

// sentFrom returns a stack as it would be if the sender had called the closure itself.
func sentFrom(stack, sender event.Stack) event.Stack {
	isOutside := func(f *event.Frame) bool { return !strings.HasPrefix(f.Function, "runtime.") }
	outsideRuntime := slices.IndexFunc(sender, isOutside)
	return slices.Concat(stack[:sentFrames(stack)], sender[max(outsideRuntime, 0):])
}

// senders has what is known of each stack that called C.
type senders map[model.StackID]*sending

type sending struct {
	loop event.Stack // the frames outside a closure that was sent; nil for most stacks
	// last is the last sender. A goroutine that finds a closure waiting is woken by nobody.
	last model.StackID
}

// find returns the stack that sent the closure in which a call or a range began, or 0.
func (s senders) find(w *window, h *history, id model.StackID, start int64) model.StackID {
	known := s[id]
	if known == nil {
		known = new(sending)
		if stack := w.Stacks[id]; sentFrames(stack) > 0 {
			known.loop = stack[sentFrames(stack):]
		}
		s[id] = known
	}
	if known.loop == nil {
		return 0
	}
	wait := h.waits().Before(start, start-reach)
	if wait == nil || wait.WakerStack <= model.OtherStacks || !w.isChannelWait(wait) {
		return known.last
	}
	// It must have waited in its loop, and not inside the closure.
	waited := w.Stacks[wait.Stack]
	inLoop := slices.ContainsFunc(waited, func(f *event.Frame) bool { return f.Function == known.loop[0].Function })
	isInClosure := sentFrames(waited) > 0
	if (inLoop || len(known.loop) > 1) && !isInClosure {
		known.last = wait.WakerStack
	}
	return known.last
}

// isChannelWait reports whether a wait was for something to arrive on a channel.
func (p *Process) isChannelWait(l *model.Loss) bool {
	reason := p.report.Names[l.Reason]
	return reason == event.ReasonReceive || reason == event.ReasonSelect
}
