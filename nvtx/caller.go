package nvtx

import (
	"path"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// A caller is a place in the program that calls this package.
type caller struct {
	pkg      string        // import path
	short    string        // the function, with its package's name and no path
	function func() string // short, unless another package has that too
	position string        // file.go:line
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
	c.pkg, c.short = splitFuncName(frame.Function)
	c.function = sync.OnceValue(func() string {
		if isAmbiguous(c.pkg, c.short) {
			return strings.TrimSuffix(c.pkg, path.Base(c.pkg)) + c.short
		}
		return c.short
	})
	callers.Store(pcs[0], c)
	return c
}

// splitFuncName takes a name such as "example.com/a/b%2ev2.(*T).Method".
func splitFuncName(name string) (pkg, short string) {
	pkg = sys.PackageOf(name)
	return pkg, strings.ReplaceAll(name, "%2e", ".")[strings.LastIndexByte(pkg, '/')+1:]
}

// namesakes has the package of each short name, among the packages that share
// their name with another. It is "" for a name that several have. Going by the
// program, and not by which was called first, gives the same names in every run.
var namesakes = sync.OnceValue(func() map[string]string {
	first, shared := map[string]string{}, map[string]bool{} // by a package's name
	for function := range sys.Functions {
		pkg := sys.PackageOf(function)
		if name := path.Base(pkg); first[name] == "" {
			first[name] = pkg
		} else if first[name] != pkg {
			shared[name] = true
		}
	}
	owners := map[string]string{}
	for function := range sys.Functions {
		// The standard library never calls Func.
		if pkg := sys.PackageOf(function); shared[path.Base(pkg)] && sys.BuiltFrom().ModuleOf(pkg) != "" {
			_, short := splitFuncName(function)
			if other, ok := owners[short]; ok && other != pkg {
				pkg = ""
			}
			owners[short] = pkg
		}
	}
	return owners
})

// inlinedOwners is for the functions that are not in namesakes, since they only exist inlined.
var inlinedOwners sync.Map

func isAmbiguous(pkg, short string) bool {
	if owner, ok := namesakes()[short]; ok {
		return owner != pkg
	}
	owner, _ := inlinedOwners.LoadOrStore(short, pkg)
	return owner != pkg
}
