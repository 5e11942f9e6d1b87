package event

import (
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A StackID numbers a stack within one capture of one process.
type StackID uint64

const (
	// NoStack is the stack of an event that has none.
	NoStack StackID = iota
	// OtherStacks stands for every stack past the first MaxStacks. It is never defined.
	OtherStacks
	// FirstStack is the lowest number that is defined.
	FirstStack
)

// MaxStacks bounds the memory that stacks take in the profiled program.
const MaxStacks = 16384

// An Origin says whose code a frame is.
type Origin byte

const (
	MainModule Origin = 'm'
	Dependency Origin = 'd'
	// System is the standard library, gonvtx and cgo's glue.
	System Origin = 's'
)

// A Frame is one call in a stack. A call that was inlined has a frame too.
type Frame struct {
	Function, File string
	Line           int
	Origin         Origin
}

// ShortFunction returns the function's name without its package's folders.
// A major version alone names no package, so rand/v2 keeps both parts.
func (f *Frame) ShortFunction() string {
	name, _, _ := strings.Cut(f.Function, "[")
	slash := strings.LastIndexByte(name, '/')
	if last, _, _ := strings.Cut(name[slash+1:], "."); slash > 0 && isMajorVersion(last) {
		slash = strings.LastIndexByte(name[:slash], '/')
	}
	return f.Function[slash+1:]
}

func isMajorVersion(folder string) bool {
	number, ok := strings.CutPrefix(folder, "v")
	return ok && number != "" && strings.Trim(number, "0123456789") == ""
}

// Position returns the file's base name and the line.
func (f *Frame) Position() string { return path.Base(f.File) + ":" + strconv.Itoa(f.Line) }

func (f *Frame) String() string { return f.ShortFunction() + " (" + f.Position() + ")" }

// A Stack is frames, innermost first. Stacks share their frames.
type Stack []*Frame

// Site returns the index of the frame that a programmer would look at: the
// innermost in the main module or, failing that, in a dependency. It returns -1
// if all frames are the system's.
func (s Stack) Site() int {
	for _, origin := range [...]Origin{MainModule, Dependency} {
		if i := slices.IndexFunc(s, func(f *Frame) bool { return f.Origin == origin }); i >= 0 {
			// cgo wraps some calls in a closure, on the line of the call.
			if f := s[i]; i+1 < len(s) && strings.Contains(f.Function, ".func") && s[i+1].File == f.File && s[i+1].Line == f.Line && s[i+1].Origin == origin {
				return i + 1
			}
			return i
		}
	}
	return -1
}

// Start returns the frame of the function that the goroutine was started with,
// or nil for an empty stack. It looks past WaitGroup.Go and the like, which
// would give unrelated goroutines one name.
func (s Stack) Start() *Frame {
	for i, f := range slices.Backward(s) {
		if i == 0 || !IsStarter(f.Function) {
			return f
		}
	}
	return nil
}

// IsStarter reports whether a function only starts goroutines for others.
func IsStarter(function string) bool { return slices.Contains(starters, function) }

var starters = []string{
	"runtime.goexit", "runtime.main", "sync.(*WaitGroup).Go.func1", "golang.org/x/sync/errgroup.(*Group).Go.func1",
	"testing.tRunner", "testing.(*B).launch", "testing.(*B).runN", "testing.(*B).run1.func1",
}

// IsFinalizer reports whether the stack is of a goroutine that runs finalizers or cleanups.
func (s Stack) IsFinalizer() bool {
	f := s.Start()
	return f != nil && slices.Contains(finalizerRunners, f.Function)
}

// The last of these is the first's name up to Go 1.24, whose traces can be read too.
var finalizerRunners = []string{"runtime.runFinalizers", "runtime.runCleanups", "runtime.runfinq"}

var separators = strings.NewReplacer("\t", " ", "\n", " ")

// Definition returns the Detail of a StackDefinition: the number, and then for
// each frame a line with its origin, function, file and line, split by tabs.
func (s Stack) Definition(id StackID) string {
	b := strconv.AppendUint(nil, uint64(id), 10)
	for _, f := range s {
		b = append(append(b, '\n', byte(f.Origin), '\t'), separators.Replace(f.Function)...)
		b = append(append(b, '\t'), separators.Replace(f.File)...)
		b = strconv.AppendInt(append(b, '\t'), int64(f.Line), 10)
	}
	return string(b)
}

var errDefinition = errors.New("not the definition of a stack")

// Frames makes equal frames one, so that they can be compared by address.
type Frames map[Frame]*Frame

// Intern returns the one frame that equals f.
func (known Frames) Intern(f Frame) *Frame {
	shared := known[f]
	if shared == nil {
		shared = &Frame{strings.Clone(f.Function), strings.Clone(f.File), f.Line, f.Origin}
		known[*shared] = shared
	}
	return shared
}

// ParseDefinition is the inverse of Stack.Definition.
func (known Frames) ParseDefinition(detail string) (StackID, Stack, error) {
	lines := strings.Split(detail, "\n")
	id, err := strconv.ParseUint(lines[0], 10, 64)
	if err != nil || StackID(id) < FirstStack {
		return NoStack, nil, errDefinition
	}
	stack := make(Stack, 0, len(lines)-1)
	for _, text := range lines[1:] {
		parts := strings.Split(text, "\t")
		if len(parts) < 4 || len(parts[0]) != 1 {
			return NoStack, nil, errDefinition
		}
		line, err := strconv.Atoi(parts[3])
		if err != nil {
			return NoStack, nil, errDefinition
		}
		stack = append(stack, known.Intern(Frame{parts[1], parts[2], line, Origin(parts[0][0])}))
	}
	return StackID(id), stack, nil
}
