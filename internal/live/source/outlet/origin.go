package outlet

import (
	"strings"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

const library = "github.com/gonvtx/gonvtx"

func originOf(function, file string) event.Origin { return originIn(sys.BuiltFrom(), function, file) }

func originIn(modules sys.Modules, function, file string) event.Origin {
	pkg := strings.TrimSuffix(sys.PackageOf(function), "_test")
	switch module := modules.ModuleOf(pkg); {
	case IsPlumbing(function, file):
		return event.System
	case pkg == "main" || pkg == "command-line-arguments" || module != "" && module == modules.Main:
		return event.MainModule
	case module != "":
		return event.Dependency
	}
	return event.System
}

// IsPlumbing reports whether a frame is generated glue or gonvtx's own, whichever package it is in.
func IsPlumbing(function, file string) bool {
	return isGlue(function, file) || IsLibrary(function) && !strings.HasSuffix(file, "_test.go")
}

// IsLibrary reports whether a function is gonvtx's own. Its examples and tests are not.
func IsLibrary(function string) bool {
	if !strings.HasPrefix(function, library) {
		return false
	}
	rest := strings.TrimPrefix(sys.PackageOf(function), library)
	for _, part := range [...]string{"/internal", "/nvtx", "/hooks", "/gcwatch", "/threads"} {
		if sys.IsUnder(rest, part) {
			return true
		}
	}
	return rest == ""
}

// isGlue recognises what cgo, go test and gonvtx build generate.
func isGlue(function, file string) bool {
	return strings.HasSuffix(file, "_cgo_gotypes.go") || strings.HasSuffix(file, "_testmain.go") ||
		strings.Contains(function, "._Cfunc_") || strings.Contains(function, "._C2func_") || strings.Contains(function, "._gonvtx")
}
