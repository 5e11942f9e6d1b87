package gonvtx

import (
	"io"
	"slices"

	_ "github.com/gonvtx/gonvtx/hooks" // for the callbacks
	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/capture/timeline"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// A Config says what a capture records, and where. Each string is spelled as
// its environment variable is, and is empty for the default.
type Config struct {
	// Callbacks is GO_NVTX_CALLBACKS: "all", or some of "gc|alloc|free|sched|wall".
	// With none, only annotations are recorded.
	Callbacks string
	// Output is GO_NVTX_OUTPUT, the recording's file. With no Output and no
	// Writer, events go to the attached tool.
	//
	// In the path, %p is the process id and %% is %. A child process that inherits run.json
	// as its output writes run.<pid>.json. For that it inherits one read-only descriptor,
	// which locks the parent's file while either lives. A process that calls exec goes on in
	// its own file. If it had annotated anything, the earlier part moves to run.<pid>.json.
	Output string
	// Writer takes the recording in place of a file, and is not closed. Its
	// writes come from one goroutine. If it is slow it holds up annotations; if
	// it takes nothing for 5 seconds, or holds up Stop for 2, recording ends.
	Writer io.Writer
	// OutputLimit is GO_NVTX_OUTPUT_LIMIT: the recording's greatest size, or "off". The default is "1GiB".
	// Sizes are spelled as for GOMEMLIMIT. The capture stops a little short of the limit.
	OutputLimit string
	// AllocMin is GO_NVTX_ALLOC_MIN: the smallest allocation that gets a mark. The default is "1MiB".
	AllocMin string
	// Source is GO_NVTX_SOURCE: "auto", "trace" or "metrics". The first two both fall back to metrics if they must.
	Source string
	// Samples is GO_NVTX_SAMPLES: "auto", or "off" to leave the CPU profiler alone and not sample C code.
	// After a plain go build, a program with C code gets CPU samples only with "on",
	// which promises that its C code leaves SIGPROF alone.
	// Each thread that ends then leaves a POSIX timer behind, as in any Go CPU profile.
	// A plain build that links pprof.StartCPUProfile gets no CPU samples even with "on".
	Samples string
	// WallOutput is GO_NVTX_WALL_OUTPUT: the file of the wall callback's profile.
	WallOutput string
	// GPU is GO_NVTX_GPU: "auto", "off" to leave the GPU's work out of a recording, or the
	// path of the libcupti to record it with. A tool such as nsys records the GPU by itself.
	GPU string
}

// ConfigFromEnv returns what the environment asks for. If that names a tool or
// an output, the program starts with such a capture running.
func ConfigFromEnv() Config { return Config(capture.Environment()) }

func init() {
	capture.Register(timeline.StartGPU) // after the hooks, so that their events cover all of the GPU's
	capture.Register(timeline.ListenToC)
	capture.Register(checkWall)
	capture.Obey()
}

func checkWall(c *capture.Capture) capture.Part {
	if !c.Config.Wall {
		return capture.Part{}
	}
	check := func() error {
		if !capture.HasWall.Load() {
			sys.Warn(`the wall callback needs  import _ "github.com/gonvtx/gonvtx/hooks/wall"  in the program, or a build with "gonvtx build"`)
		}
		return nil
	}
	// hooks/wall may not be initialised yet, but without fgprof it is not there at all.
	if modules := sys.BuiltFrom().Others; len(modules) > 0 && !slices.Contains(modules, "github.com/felixge/fgprof") {
		check()
	}
	return capture.Part{Stop: check}
}
