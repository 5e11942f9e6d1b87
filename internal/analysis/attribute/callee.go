package attribute

import (
	"slices"
	"strings"
	"unicode"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A program that uses a framework can spend all its time under one line, such
// as the call of a training loop. The callee says what went on under that line.

// A calleeFinder knows the functions through which a process launches its work.
// Those are the framework's loop, which is under way whatever it is doing.
type calleeFinder struct {
	loop map[string]bool
	// frames has one frame for each callee, so that its lines do not set sites apart.
	frames map[string]*event.Frame
}

// plumbing is the packages that only pass calls on.
var plumbing = []string{"runtime", "reflect", "io", "bufio", "sync", "sync/atomic", "iter", "context", "testing"}

// isTelling reports whether a frame is a function that a programmer would know by name.
func isTelling(f *event.Frame) bool {
	pkg := profile.PackageOf(f.Function)
	if slices.Contains(plumbing, pkg) || strings.HasPrefix(pkg, "internal/") || profile.IsOurs(f) {
		return false
	}
	name := strings.ReplaceAll(f.ShortFunction(), "[...]", "")
	name = name[strings.LastIndexByte(name, '.')+1:]
	return name != "" && unicode.IsUpper(rune(name[0])) && !profile.IsWrapper(f)
}

func isEncoder(f *event.Frame) bool { return strings.HasPrefix(f.Function, "encoding/") }

// find returns the callee under the site of a stack, or nil. It is the way into
// the first package that is no part of the loop: gzip.Write, and not flate.findMatch.
func (c *calleeFinder) find(stack event.Stack) *event.Frame {
	callee := c.findFrame(stack)
	if callee == nil {
		return nil
	}
	if c.frames[callee.Function] == nil {
		c.frames[callee.Function] = callee
	}
	return c.frames[callee.Function]
}

func (c *calleeFinder) findFrame(stack event.Stack) *event.Frame {
	// A compressor under an encoder is what takes the time, whichever encoder writes to it.
	if under := stack[:max(stack.Site(), 0)]; slices.ContainsFunc(under, isEncoder) {
		for _, f := range slices.Backward(under) {
			if transformsStream(f) {
				return f
			}
		}
	}
	var inLoop *event.Frame // the innermost of the loop's own functions
	for i := stack.Site() - 1; i >= 0; i-- {
		f := stack[i]
		switch {
		case !isTelling(f):
		case c.loop[f.Function]:
			inLoop = f
		case f.Origin == event.System:
			return f
		default:
			return innermostOfPackage(stack[:i+1])
		}
	}
	return inLoop
}

// isOfPrivateType reports whether a frame is a method of a type that its package does not export.
func isOfPrivateType(f *event.Frame) bool {
	name := strings.TrimLeft(strings.TrimPrefix(f.Function, profile.PackageOf(f.Function)+"."), "(*")
	return name != "" && unicode.IsLower(rune(name[0]))
}

// innermostOfPackage returns the last exported function of the outermost frame's
// package before the stack leaves that package. A dependency's first is often a hook, such as OnStep for Save.
func innermostOfPackage(stack event.Stack) (found *event.Frame) {
	pkg := profile.PackageOf(stack[len(stack)-1].Function)
	for i := len(stack) - 1; i >= 0 && profile.PackageOf(stack[i].Function) == pkg; i-- {
		if isTelling(stack[i]) && (found == nil || !isOfPrivateType(stack[i])) {
			found = stack[i]
		}
	}
	return found
}

// transformsStream reports whether a frame is the Read or Write of a compressor, a cipher or a hash.
func transformsStream(f *event.Frame) bool {
	isMethod := strings.HasSuffix(f.Function, ").Read") || strings.HasSuffix(f.Function, ").Write")
	return isMethod && profile.Shows(event.Stack{f}, "compress/gzip.", "compress/zlib.", "compress/flate.(*Writer)",
		"compress/flate.(*decompressor)", "crypto/", "hash/")
}
