package capture

import (
	"fmt"
	"os"
	"runtime/debug"
	"sync/atomic"

	"github.com/gonvtx/gonvtx/internal/live/sink/inject"
	"github.com/gonvtx/gonvtx/internal/live/sink/recorder"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// The environment's capture begins here, and not in the root package, so that
// it has the annotations of every package that is initialised before that one.
func init() {
	if toolPath() == "" && os.Getenv("GO_NVTX_OUTPUT") == "" || Disabled() || isCommand() {
		return
	}
	if toolPath() == "" {
		inject.Offer()
	}
	if !isHeld() {
		Activate() // it has said what went wrong
	}
}

// toolPath returns the path of the tool that the environment names, or "".
func toolPath() string {
	// A process that C code has started inherits the name of its parent's recorder.
	if path := os.Getenv("NVTX_INJECTION64_PATH"); path != inject.OwnLibrary {
		return path
	}
	return ""
}

// isCommand reports whether this is the gonvtx command, which links the
// library but must not record over a file that it was asked to read.
func isCommand() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && info.Path == "github.com/gonvtx/gonvtx/cmd/gonvtx"
}

// Activate starts the capture that the environment describes, unless one is running.
func Activate() error {
	_, err := Window{}.Open()
	if err == ErrRunning {
		return nil
	}
	return err
}

// openSink takes the output if there is one, and otherwise the tool. With the
// environment it is the other way round, since nsys passes its own on.
func (c *Capture) openSink() error {
	messages.init()
	hasOutput, failure := c.Config.Output != "" || c.Config.Writer != nil || c.Config.Into != nil, ErrNoTool
	fail := func(err error) {
		if failure = err; c.Config.FromEnv {
			sys.Warn(err.Error())
		}
	}
	if !hasOutput || c.Config.FromEnv {
		if path := toolPath(); path != "" && life.tool == nil {
			if tool, err := inject.Attach(path); err != nil {
				fail(fmt.Errorf("cannot attach to NVTX_INJECTION64_PATH=%q: %w", path, err))
			} else {
				life.tool = tool
				bindAll(tool)
			}
		}
		if life.tool != nil {
			c.Sink, c.tool = life.tool, life.tool
			return nil
		}
	}
	if hasOutput {
		s, err := recorder.Open(recorder.Options{
			File: c.Config.File(c.Config.Output), Writer: c.Config.Writer, Into: c.Config.Into,
			Limit: c.Config.Limit, Stop: c.stopEarly,
		})
		if err == nil {
			c.Sink, life.recorded = s, true
			return nil
		}
		fail(fmt.Errorf("cannot record to GO_NVTX_OUTPUT: %w", err))
	}
	return failure
}

// File describes one of the capture's outputs.
func (c *Config) File(pattern string) sys.Output {
	// Under "gonvtx profile", a file that is not empty is an earlier program's of the same run.
	return sys.Output{Pattern: pattern, Inherited: c.FromEnv, Keep: c.FromEnv && os.Getenv(ControlVariable) != ""}
}

// HasWall is set when package hooks/wall is initialised, which a program may or may not import.
var HasWall atomic.Bool
