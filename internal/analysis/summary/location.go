package summary

import (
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

// Locate returns a stack's site. A stack that is all the system's is named by
// its innermost frame outside the runtime.
func Locate(stack event.Stack) Location {
	site := stack.Site()
	if site < 0 {
		if i := slices.IndexFunc(stack, func(f *event.Frame) bool { return !isRuntimes(f) }); i >= 0 {
			return Location{Frame: stack[i]}
		}
		return Location{Frame: stack.Start()}
	}
	at := Location{Frame: stack[site]}
	for _, f := range stack[site+1:] {
		switch {
		case f.Origin != at.Frame.Origin || strings.HasPrefix(at.Frame.Function+".", f.Function+"."): // itself, or a closure's own function
		case packageOf(f) != packageOf(at.Frame):
			at.Caller = f
			return at
		case at.Caller == nil && f != stack.Start():
			at.Caller = f
		}
	}
	return at
}

func isRuntimes(f *event.Frame) bool {
	name := packageOf(f)
	return name == "runtime" || strings.HasPrefix(name, "internal/")
}

func packageOf(f *event.Frame) string {
	short := f.ShortFunction()
	name, _, _ := strings.Cut(short, ".")
	return f.Function[:len(f.Function)-len(short)+len(name)]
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
