package gonvtx

import (
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"unicode"

	"github.com/gonvtx/gonvtx/hooks"
	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

func init() {
	capture.Register(capture.Service{Start: func() { capture.Obey(Shutdown) }})
	capture.Register(capture.Service{Start: applyCallbacks, Stop: warnIfWallIsMissing})
}

// callbacks is what GO_NVTX_CALLBACKS asks for.
type callbacks struct {
	gc          hooks.GC
	sched, wall bool
}

func applyCallbacks() {
	asked, notes := parseCallbacks(os.Getenv("GO_NVTX_CALLBACKS"))
	for _, note := range notes {
		sys.Warn(note)
	}
	// The hooks print what they cannot do, so their errors need no second line.
	if asked.gc != (hooks.GC{}) {
		hooks.EnableGC(asked.gc)
	}
	if asked.sched {
		hooks.EnableSched(true)
	}
	if asked.wall {
		capture.Wall.Request()
		// hooks/wall may not be initialised yet, but without fgprof it is not there at all.
		if info, ok := debug.ReadBuildInfo(); ok && len(info.Deps) > 0 &&
			!slices.ContainsFunc(info.Deps, func(m *debug.Module) bool { return m.Path == "github.com/felixge/fgprof" }) {
			warnIfWallIsMissing()
		}
	}
}

func warnIfWallIsMissing() {
	if capture.Wall.Missing() {
		sys.Warn(`the wall callback needs  import _ "github.com/gonvtx/gonvtx/hooks/wall"  in the program, or a build with "gonvtx build"`)
	}
}

// parseCallbacks applies the words it knows, and returns notes on the others.
func parseCallbacks(value string) (asked callbacks, notes []string) {
	const maxNamed = 8
	var unknown []string
	inference := false
	for word := range strings.FieldsFuncSeq(strings.ToLower(value), isSeparator) {
		switch word {
		case "gc":
			asked.gc.Cycles = true
		case "alloc":
			asked.gc.Alloc = true
		case "free":
			asked.gc.Free = true
		case "sched":
			asked.sched = true
		case "wall":
			asked.wall = true
		case "all":
			asked.gc, asked.sched = hooks.GC{Cycles: true, Alloc: true, Free: true}, true
		case "inference":
			inference = true
		default:
			if quoted := fmt.Sprintf("%.40q", word); len(unknown) < maxNamed && !slices.Contains(unknown, quoted) {
				unknown = append(unknown, quoted)
			}
		}
	}
	if len(unknown) > 0 {
		notes = append(notes, "GO_NVTX_CALLBACKS: ignoring unknown "+strings.Join(unknown, ", ")+"; the valid words are gc, alloc, free, sched, wall and all")
	}
	if inference {
		notes = append(notes, `GO_NVTX_CALLBACKS: ignoring Julia's "inference": Go compiles ahead of time, so there is nothing to show`)
	}
	return asked, notes
}

func isSeparator(r rune) bool {
	return strings.ContainsRune("|,\"'`‘’“”", r) || unicode.IsSpace(r)
}
