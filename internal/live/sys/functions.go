package sys

import (
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
)

// Functions yields the name of every function that is linked into the program,
// last first, leaving out those that only exist inlined. It takes a millisecond
// or two. If the program's code is not all in one piece, it yields only a part.
func Functions(yield func(name string) bool) {
	// The runtime has no list, but it names the function at any address of code.
	pc, _, _, _ := runtime.Caller(0)
	for step := uintptr(1 << 30); step > 0; step /= 2 {
		if pc+step > pc && runtime.FuncForPC(pc+step) != nil {
			pc += step
		}
	}
	for f := runtime.FuncForPC(pc); f != nil && f.Entry() <= pc; f = runtime.FuncForPC(pc) {
		if !yield(runtime.FuncForPC(f.Entry()).Name()) {
			return
		}
		pc = f.Entry() - 1
	}
}

// PackageOf takes a name such as "example.com/a/b%2ev2.(*T).Method". The linker
// escapes the dots in the last element of the path.
func PackageOf(function string) string {
	function, _, _ = strings.Cut(function, "[")
	slash := strings.LastIndexByte(function, '/') + 1
	last, _, _ := strings.Cut(function[slash:], ".")
	return strings.ReplaceAll(function[:slash+len(last)], "%2e", ".")
}

// Modules is what a program was built from.
type Modules struct {
	Main   string
	Others []string
}

// BuiltFrom returns this program's modules.
var BuiltFrom = sync.OnceValue(func() (m Modules) {
	if info, ok := debug.ReadBuildInfo(); ok {
		m.Main = info.Main.Path
		for _, dep := range info.Deps {
			m.Others = append(m.Others, dep.Path)
		}
	}
	return m
})

// ModuleOf returns the module that holds a package, or "" for the standard
// library. A program with no list of modules has each package stand for one.
func (m Modules) ModuleOf(pkg string) (module string) {
	if IsUnder(pkg, m.Main) {
		module = m.Main
	}
	for _, other := range m.Others {
		// One module's path can lie inside another's.
		if len(other) > len(module) && IsUnder(pkg, other) {
			module = other
		}
	}
	if root, _, _ := strings.Cut(pkg, "/"); module == "" && strings.Contains(root, ".") {
		return pkg
	}
	return module
}

// IsUnder reports whether pkg is the package with that path, or one below it.
func IsUnder(pkg, path string) bool {
	rest, ok := strings.CutPrefix(pkg, path)
	return ok && path != "" && (rest == "" || rest[0] == '/')
}
