package profile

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

var plainIO = []string{"syscall", "os", "net", "io", "bufio"}

// Locate returns a stack's site. A stack that is all the system's is named by the function that opens
// a connection, or else by its innermost frame outside the runtime and, if it has one, outside plain I/O.
// The caller is the nearest one in another package, or else the direct one. Wrappers and interpreters are passed over.
func Locate(stack event.Stack) Location {
	site := stack.Site()
	if site < 0 {
		// What gonvtx does for itself, as when it starts, is no place in the program.
		if slices.ContainsFunc(stack, IsOurs) {
			return Location{}
		}
		for _, f := range slices.Backward(stack) {
			if Shows(event.Stack{f}, Connecting...) {
				return Location{Frame: f}
			}
		}
		for _, passedOver := range [][]string{plainIO, nil} {
			i := slices.IndexFunc(stack, func(f *event.Frame) bool {
				return !IsRuntimes(f) && !slices.Contains(passedOver, PackageOf(f.Function))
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
			interpreter = PackageOf(f.Function)
		}
		isReflected = strings.HasPrefix(f.Function, "reflect.Value.") || isReflected && f.Origin == event.System
		switch {
		case f.Origin != at.Frame.Origin || IsWrapper(f):
		case strings.HasPrefix(at.Frame.Function+".", f.Function+"."): // itself, or a closure's own function
		case PackageOf(f.Function) == interpreter && interpreter != "main":
		case f == stack.Start() && at.Caller != nil && between >= deepInPackage:
		case PackageOf(f.Function) != PackageOf(at.Frame.Function):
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

const digits = "0123456789"

// IsWrapper reports whether the compiler or cgo wrote the function, only to pass a call on.
func IsWrapper(f *event.Frame) bool {
	// The advice asks this of every frame many times, which a regular expression is too slow for.
	stem := strings.TrimRight(f.Function, digits)
	isNumbered := stem != f.Function && (strings.HasSuffix(stem, ".gowrap") || strings.HasSuffix(stem, ".deferwrap"))
	isCgos := strings.Contains(f.Function, "._Cfunc_") || strings.Contains(f.Function, "._C2func_")
	return isNumbered || isCgos || strings.HasSuffix(f.Function, "-fm") || f.IsGenerated()
}

// IsOurs reports whether a frame is in gonvtx's library.
func IsOurs(f *event.Frame) bool {
	return f.Origin == event.System && strings.HasPrefix(f.Function, "github.com/gonvtx/gonvtx")
}

// IsRuntimes reports whether a frame is in the runtime, or in a package that only the standard library can import.
func IsRuntimes(f *event.Frame) bool {
	name := PackageOf(f.Function)
	return name == "runtime" || strings.HasPrefix(name, "internal/")
}

// PackageOf returns the import path in a function's name.
func PackageOf(function string) string {
	name, _, _ := strings.Cut(function, "[")
	folders := strings.LastIndexByte(name, '/') + 1
	last, _, _ := strings.Cut(name[folders:], ".")
	return name[:folders+len(last)]
}

// Function returns the site's function as pprof spells it, or "".
func (l Location) Function() string { return FunctionOf(l.Frame) }

// FunctionOf returns "" for nil.
func FunctionOf(f *event.Frame) string {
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

// Where says in words where the time went, or nothing if that is unknown.
func (s *Site) Where() string {
	switch {
	case s.Basis != Between || s.Frame == nil && s.Until.Frame == nil:
		return s.Location.String()
	case s.Frame == nil:
		return "before " + s.Until.String()
	case s.Until.Frame == nil || s.Until == s.Location:
		return "after " + s.Location.String()
	}
	return "between " + s.Location.String() + " and " + s.Until.String()
}

// Connecting is the standard functions that open a connection, in a client or a server.
var Connecting = []string{
	"net/http.(*Transport).dialConn", "net.(*Dialer).Dial", "crypto/tls.(*Conn).handshakeContext",
	"crypto/tls.(*Conn).clientHandshake", "crypto/tls.(*Conn).serverHandshake",
}

// Pools is the functions in which a client waits for one of its connections to be free.
var Pools = []string{"net/http.(*Transport).getConn", "database/sql.(*DB).conn"}

// handlers lists the functions with which servers start the goroutines that handle requests.
var handlers = []string{
	"net/http.(*conn).serve",
	"net/http.(*http2serverConn).runHandler",
	"golang.org/x/net/http2.(*serverConn).runHandler",
	"net/rpc.(*service).call",
	"google.golang.org/grpc.(*Server).",
	"github.com/valyala/fasthttp.(*workerPool).",
}

// IsHandler reports whether a server starts the goroutines of a role, to handle its requests.
func IsHandler(role string) bool { return Shows(event.Stack{{Function: role}}, handlers...) }

// Mutexes is the beginnings of the names of the methods that take or release a mutex.
var Mutexes = []string{"sync.(*Mutex).", "sync.(*RWMutex)."}

// Shows reports whether a stack has a function whose name begins with one of these.
func Shows(stack event.Stack, prefixes ...string) bool {
	return slices.ContainsFunc(stack, func(f *event.Frame) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(f.Function, prefix) })
	})
}

// Inner returns the system's frames at the inner end of a stack, which say what it does or waits for.
func Inner(stack event.Stack) event.Stack {
	end := slices.IndexFunc(stack, func(f *event.Frame) bool { return f.Origin != event.System })
	if end < 0 {
		return stack
	}
	return stack[:end]
}
