package nvtx

import (
	"path"
	"runtime"
	"strconv"
	"strings"
	"sync"
)

// A caller is a place in the program that calls this package.
type caller struct {
	pkg      string // import path
	function string // with its package's name, without the path
	position string // file.go:line
}

// callers maps a program counter to its *caller. The program's size bounds it.
var callers sync.Map

// callerOf describes the function skip levels above its own caller.
func callerOf(skip int) *caller {
	var pcs [1]uintptr
	runtime.Callers(skip+2, pcs[:])
	if c, ok := callers.Load(pcs[0]); ok {
		return c.(*caller)
	}
	frame, _ := runtime.CallersFrames([]uintptr{pcs[0]}).Next()
	c := &caller{position: path.Base(frame.File) + ":" + strconv.Itoa(frame.Line)}
	c.pkg, c.function = splitFuncName(frame.Function)
	callers.Store(pcs[0], c)
	return c
}

// splitFuncName takes a name such as "example.com/a/b%2ev2.(*T).Method". The
// linker escapes the dots in the last element of the path.
func splitFuncName(name string) (pkg, function string) {
	slash := strings.LastIndexByte(name, '/') + 1
	last, rest, _ := strings.Cut(name[slash:], ".")
	last = strings.ReplaceAll(last, "%2e", ".")
	return name[:slash] + last, last + "." + rest
}
