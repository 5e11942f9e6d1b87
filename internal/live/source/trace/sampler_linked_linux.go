package trace

import (
	"os"
	"path"
	"strings"
	"sync"

	"github.com/gonvtx/gonvtx/internal/live/source/outlet"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// A linkage says what a program has in it that CPU samples could get in the way of.
type linkage struct {
	mayProfile bool // it has pprof.StartCPUProfile
	mayRunC    bool // other than the standard library's, gonvtx's and nsys's
}

var linked = sync.OnceValue(func() (l linkage) {
	ends := 0 // of the program's code, to be sure that all of it has been seen
	for name := range sys.Functions {
		switch {
		case name == "runtime/pprof.StartCPUProfile":
			l.mayProfile = true
		case name == "runtime.main" || name == "main.main":
			ends++
		case leadsToForeignC(name):
			l.mayRunC = true
		}
	}
	if ends < 2 {
		return linkage{mayProfile: true, mayRunC: true}
	}
	l.mayRunC = l.mayRunC || preloadsForeignC(os.Getenv("LD_PRELOAD"))
	return l
})

// leadsToForeignC reports whether a function calls C code that gonvtx does not know.
func leadsToForeignC(function string) bool {
	// These packages call C without cgo.
	if strings.Contains(function, "/purego") || strings.Contains(function, "/fakecgo") {
		return true
	}
	if !strings.Contains(function, "._Cfunc_") && !strings.Contains(function, "._C2func_") {
		return false
	}
	switch sys.PackageOf(function) {
	case "net", "os/user", "runtime/cgo", "runtime/race":
		return false
	}
	return !outlet.IsLibrary(function)
}

// preloadsForeignC takes the value of LD_PRELOAD, which nsys uses for its own libraries.
func preloadsForeignC(libraries string) bool {
	for _, library := range strings.Fields(strings.ReplaceAll(libraries, ":", " ")) {
		name := path.Base(library)
		if !strings.HasPrefix(name, "libToolsInjection") && !strings.HasPrefix(name, "libLinuxKeyboardInterceptor") {
			return true
		}
	}
	return false
}
