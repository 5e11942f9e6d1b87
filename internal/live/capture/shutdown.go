package capture

import (
	"os"
	"strings"
	"sync"

	"github.com/gonvtx/gonvtx/internal/live/sink/inject"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

var ending struct {
	sync.Mutex
	done               bool
	hadTool, underNsys bool
}

// Profiled reports whether anything has recorded this process, through NVTX or
// not, or is about to.
func Profiled() bool {
	return Attached.Load() || !Disabled() &&
		(isHeld() || os.Getenv("CUDA_INJECTION64_PATH") != "" || strings.Contains(os.Getenv("LD_PRELOAD"), "libToolsInjection"))
}

// Shutdown ends recording for good. A second caller waits for the first.
func Shutdown() {
	ending.Lock()
	defer ending.Unlock()
	life.Lock()
	defer life.Unlock()
	if ending.done || !Profiled() {
		return
	}
	ending.done, life.over = true, true
	if c := life.running; c != nil {
		if c.stop(); c.err != nil {
			sys.Warn(c.err.Error())
		}
	}
	if ending.hadTool = life.tool != nil; ending.hadTool {
		life.tool.Detach()
	}
	var err error
	if ending.underNsys, err = inject.SaveNsys(); err != nil {
		sys.Warn("the profile may be incomplete: " + err.Error())
	}
}

// Exit shuts down and ends the process.
func Exit(code int) {
	Shutdown()
	ending.Lock() // for good: C's exit must not run twice
	// Nothing is known of another tool but that it expects C's exit.
	if ending.done && !ending.underNsys && (ending.hadTool || os.Getenv("CUDA_INJECTION64_PATH") != "") {
		inject.Exit(code)
	}
	ending.Unlock() // os.Exit runs exit hooks, which may call Shutdown
	os.Exit(code)
}
