package profile

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/source/gpu"
	"github.com/gonvtx/gonvtx/internal/tool/build"
	"github.com/gonvtx/gonvtx/internal/tool/nsys"
	"github.com/gonvtx/gonvtx/internal/tool/run"
)

// A choice is what records the run.
type choice struct {
	nsys     *nsys.Tool // nil for the recorder
	why      string     // it is the recorder
	forceCgo bool       // the GPU's work needs cgo, and the environment turns it off
	lacksCgo bool       // so it is the recorder, and that sees no GPU work
}

// needsCgo explains itself to those who call CUDA without cgo, through purego.
const needsCgo = "gonvtx needs cgo to load nsys or CUPTI into the program"

func (c choice) String() string {
	name := "the built-in recorder"
	if c.nsys != nil {
		name = fmt.Sprintf("nsys %s (%s)", c.nsys.Version(), c.nsys.Path)
	}
	switch {
	case c.lacksCgo:
		return name + ", which sees no GPU work: " + c.why
	case c.forceCgo && c.nsys == nil:
		return name + ", in a build with CGO_ENABLED=1: " + c.why + ", and " + needsCgo
	case c.forceCgo:
		return name + ", in a build with CGO_ENABLED=1: " + needsCgo
	case c.nsys == nil:
		return name + ": " + c.why
	}
	return name
}

func (c choice) ext() string {
	if c.nsys == nil {
		return run.RecorderExt
	}
	return run.NsysExt
}

// chooseTool takes nsys wherever it works.
func (j *Job) chooseTool(ctx context.Context, t target) (choice, error) {
	c, err := j.findTool()
	// Turning cgo on changes the build, which is worth it to the recorder only where there is a GPU.
	if err != nil || c.nsys == nil && !recordsGPU() {
		return c, err
	}
	if t.binary == "" {
		cgo, err := build.Cgo(ctx)
		if err != nil {
			return c, err
		} else if !cgo.Enabled && !cgo.HasCompiler {
			return j.doWithoutCgo("there is no C compiler (%q is not on PATH); install one, or name it in CC",
				cgo.Compiler)
		}
		c.forceCgo = !cgo.Enabled
	} else if run.LacksCgo(t.binary) {
		return j.doWithoutCgo("%s was built with CGO_ENABLED=0; give gonvtx profile its package, "+
			"or build it with CGO_ENABLED=1 gonvtx build", j.Targets[0])
	}
	return c, run.CheckNsysFlags(j.NsysFlags, j.Window)
}

// recordsGPU reports whether the recorder could have a GPU to record.
func recordsGPU() bool {
	config, _ := capture.Environment().Parse()
	return !config.NoGPU && gpu.HasDriver()
}

func (j *Job) findTool() (choice, error) {
	switch {
	case j.Recorder:
		return j.useRecorder("--recorder was given")
	case runtime.GOOS != "linux":
		return j.useRecorder("gonvtx attaches to nsys only on Linux")
	}
	tool, err := nsys.Find(j.Nsys)
	switch {
	case errors.Is(err, nsys.ErrNotFound):
		return j.useRecorder("no nsys was found")
	case errors.Is(err, nsys.ErrBroken):
		return j.useRecorder(err.Error())
	}
	return choice{nsys: &tool}, err
}

// useRecorder fails if the user has counted on nsys.
func (j *Job) useRecorder(why string) (choice, error) {
	if j.Nsys != "" || len(j.NsysFlags) > 0 {
		return choice{}, errors.New("--nsys and --nsys-flag do not apply: " + why)
	}
	return choice{why: why}, nil
}

// doWithoutCgo takes the recorder, and says why the program has no cgo.
func (j *Job) doWithoutCgo(format, detail string) (choice, error) {
	c, err := j.useRecorder(needsCgo + ", and " + fmt.Sprintf(format, detail))
	c.lacksCgo = true
	return c, err
}

// GiveUpNsys takes the error of a run. If nsys refused to start the program, and the user
// did not ask for nsys, it changes to the recorder and reports that the run should be made again.
func (p *Program) GiveUpNsys(err error) bool {
	if !errors.Is(err, run.ErrNsysRefused) {
		return false
	}
	recorder, refusal := p.job.useRecorder("nsys does not work here")
	if refusal != nil {
		return false
	}
	why := strings.TrimPrefix(err.Error(), ErrNotRun.Error()+": ")
	p.job.Console.Say("going on with the built-in recorder: %s", why)
	p.tool = recorder
	return true
}
