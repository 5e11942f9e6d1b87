package trace

import (
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/outlet"
	"github.com/gonvtx/gonvtx/internal/live/source/trace/wire"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// fileOrigins says whose a frame is without the list of modules, which a trace
// lacks. The user's code is what is neither the standard library nor fetched by
// the go command, so it includes the modules of a workspace and local replacements.
type fileOrigins struct {
	// mainModule is the folder of package main's module, if that was fetched
	// too, as by "go install example.com/app@latest".
	mainModule string
	sawMain    bool
}

// standardRoots are the first elements of the standard library's import paths.
// A user's module may have no dot in its name either.
var standardRoots = strings.Fields(`
	archive arena bufio bytes cmp compress container context crypto database debug embed encoding errors expvar flag
	fmt go hash html image index internal io iter log maps math mime net os path plugin reflect regexp runtime simd
	slices sort strconv strings structs sync syscall testing text time unicode unique unsafe uuid vendor weak`)

func (o *fileOrigins) of(function, file string) event.Origin {
	pkg := strings.TrimSuffix(sys.PackageOf(function), "_test")
	root, _, _ := strings.Cut(pkg, "/")
	hasPackage := strings.Contains(function, ".") && !strings.Contains(root, ":") // as assembly and type:.eq.T have not
	switch module := fetchedModule(file); {
	case !hasPackage || slices.Contains(standardRoots, root) || outlet.IsPlumbing(function, file):
		return event.System
	case pkg == "main":
		return event.MainModule
	case module != "" && module != o.mainModule, isCopiedDependency(pkg, file):
		return event.Dependency
	}
	return event.MainModule
}

// fetchedModule returns a file's path up to its module's version, or "" if it has none.
func fetchedModule(file string) string {
	at := strings.LastIndex(file, "@v")
	if at < 0 {
		return ""
	}
	version, _, _ := strings.Cut(file[at+len("@v"):], "/")
	if version == "" || version[0] < '0' || version[0] > '9' {
		return ""
	}
	return file[:at]
}

// isCopiedDependency recognises the folders of "go mod vendor" and of Bazel.
func isCopiedDependency(pkg, file string) bool {
	return strings.Contains("/"+file, "/vendor/"+pkg+"/") || strings.HasPrefix(file, "external/")
}

// learn looks for package main among a generation's stacks, until it has been seen.
func (o *fileOrigins) learn(t *wire.Tables) {
	for id := 0; id < t.Stacks() && !o.sawMain; id++ {
		for f := range t.Stack(uint64(id)) {
			o.learnFrom(t.String(f.Function), t.String(f.File))
		}
	}
}

func (o *fileOrigins) learnFrom(function, file string) {
	if !o.sawMain && strings.HasPrefix(function, "main.") && !outlet.IsPlumbing(function, file) {
		o.mainModule, o.sawMain = strings.Clone(fetchedModule(file)), true
	}
}
