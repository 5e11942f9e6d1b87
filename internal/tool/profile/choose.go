package profile

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/gonvtx/gonvtx/internal/tool/build"
	"github.com/gonvtx/gonvtx/internal/tool/nsys"
	"github.com/gonvtx/gonvtx/internal/tool/run"
)

// A choice is what records the run.
type choice struct {
	nsys     *nsys.Tool // nil for the recorder
	why      string     // it is the recorder
	forceCgo bool       // nsys needs cgo, and the environment turns it off
}

// needsCgo explains itself to those who call CUDA without cgo, through purego.
const needsCgo = "gonvtx needs cgo to send nsys the runtime's events and to make it save the kernels at exit"

func (c choice) String() string {
	switch {
	case c.nsys == nil:
		return "the built-in recorder, which sees no GPU work: " + c.why
	case c.forceCgo:
		return fmt.Sprintf("nsys %s (%s), in a build with CGO_ENABLED=1: %s", c.nsys.Version(), c.nsys.Path, needsCgo)
	}
	return fmt.Sprintf("nsys %s (%s)", c.nsys.Version(), c.nsys.Path)
}

func (c choice) ext() string {
	if c.nsys == nil {
		return run.RecorderExt
	}
	return run.NsysExt
}

// chooseTool takes nsys wherever it can.
func (j *Job) chooseTool(ctx context.Context, t target) (choice, error) {
	switch {
	case j.Recorder:
		return j.useRecorder("--recorder was given")
	case runtime.GOOS != "linux":
		return j.useRecorder("gonvtx attaches to nsys only on Linux")
	}
	tool, err := nsys.Find(j.Nsys)
	if errors.Is(err, nsys.ErrNotFound) {
		return j.useRecorder("no nsys was found")
	} else if err != nil {
		return choice{}, err
	}
	c := choice{nsys: &tool}
	if t.binary == "" {
		cgo, err := build.Cgo(ctx)
		if err != nil {
			return c, err
		} else if !cgo.Enabled && !cgo.HasCompiler {
			return j.useRecorder(fmt.Sprintf("%s, and there is no C compiler (%q is not on PATH); install one, or name it in CC", needsCgo, cgo.Compiler))
		}
		c.forceCgo = !cgo.Enabled
	} else if run.LacksCgo(t.binary) {
		return j.useRecorder(fmt.Sprintf("%s, and %s was built with CGO_ENABLED=0; give gonvtx profile its package, or build it with CGO_ENABLED=1 gonvtx build", needsCgo, j.Targets[0]))
	}
	return c, run.CheckNsysFlags(j.NsysFlags, j.Window)
}

// useRecorder fails if the user has counted on nsys.
func (j *Job) useRecorder(why string) (choice, error) {
	if j.Nsys != "" || len(j.NsysFlags) > 0 {
		return choice{}, errors.New("--nsys and --nsys-flag do not apply: " + why)
	}
	return choice{why: why}, nil
}
