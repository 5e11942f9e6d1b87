package summary

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/event"
)

// A Location is the part of a stack that a programmer would look at.
type Location struct {
	// Frame is the site; see event.Stack.Site. It is nil if there is no stack.
	Frame *event.Frame
	// Caller is the code that used it, if that says more: a helper alone does not tell what it was for.
	Caller *event.Frame
}

var plainIO = []string{"syscall", "os", "net", "io", "bufio"}

// Locate returns a stack's site. A stack that is all the system's is named by the function that opens
// a connection, or else by its innermost frame outside the runtime and, if it has one, outside plain I/O.
func Locate(stack event.Stack) Location {
	site := stack.Site()
	if site < 0 {
		for _, f := range slices.Backward(stack) {
			if opensConnection(event.Stack{f}) {
				return Location{Frame: f}
			}
		}
		for _, passedOver := range [][]string{plainIO, nil} {
			i := slices.IndexFunc(stack, func(f *event.Frame) bool {
				return !isRuntimes(f) && !slices.Contains(passedOver, packageOf(f))
			})
			if i >= 0 {
				return Location{Frame: stack[i]}
			}
		}
		return Location{Frame: stack.Start()}
	}
	at := Location{Frame: stack[site]}
	var interpreter string // a package that called through reflect, and so runs someone else's program
	isReflected := false
	for between, f := range stack[site+1:] {
		if isReflected && f.Origin != event.System {
			interpreter = packageOf(f)
		}
		isReflected = strings.HasPrefix(f.Function, "reflect.Value.") || isReflected && f.Origin == event.System
		switch {
		case f.Origin != at.Frame.Origin || isWrapper(f):
		case strings.HasPrefix(at.Frame.Function+".", f.Function+"."): // itself, or a closure's own function
		case packageOf(f) == interpreter && interpreter != "main" || strings.HasSuffix(strings.ToLower(f.Function), ").eval"):
		case f == stack.Start() && at.Caller != nil && between >= deepInPackage:
		case packageOf(f) != packageOf(at.Frame):
			at.Caller = f
			return at
		case at.Caller == nil && f != stack.Start():
			at.Caller = f
		}
	}
	return at
}

// With deepInPackage frames or more between a site and the goroutine's start, its package is
// no helper but the program itself. A main.main that only calls app.Run says nothing then.
const deepInPackage = 2

// wrapperName matches the functions that the compiler and cgo write around a call.
var wrapperName = regexp.MustCompile(`\.(gowrap|deferwrap)\d+$|-fm$|\._C2?func_`)

func isWrapper(f *event.Frame) bool {
	return f.IsGenerated() || wrapperName.MatchString(f.Function)
}

func isRuntimes(f *event.Frame) bool {
	name := packageOf(f)
	return name == "runtime" || strings.HasPrefix(name, "internal/")
}

func packageOf(f *event.Frame) string {
	name, _, _ := strings.Cut(f.Function, "[")
	folders := strings.LastIndexByte(name, '/') + 1
	last, _, _ := strings.Cut(name[folders:], ".")
	return name[:folders+len(last)]
}

// Function returns the site's function as pprof spells it, or "".
func (l Location) Function() string { return functionOf(l.Frame) }

func functionOf(f *event.Frame) string {
	if f == nil {
		return ""
	}
	return f.Function
}

// ShortName returns a function's name without its package's folders.
func ShortName(function string) string { return (&event.Frame{Function: function}).ShortFunction() }

func (l Location) String() string {
	switch {
	case l.Frame == nil:
		return ""
	case l.Caller == nil:
		return l.Frame.String()
	}
	return l.Frame.String() + " ← " + l.Caller.ShortFunction()
}

// after returns the location after a preposition, or nothing if it is unknown.
func (l Location) after(preposition string) string {
	if l.Frame == nil {
		return ""
	}
	return preposition + l.String()
}
