// Package profile takes a package, its tests or a binary to a report.
//
// [Job.Run] is gonvtx profile and gonvtx test. It tells a binary from a package (target.go), and chooses between
// nsys and the recorder (choose.go). That gives a [Program] (program.go), which reserves the report's name, has
// package build build it, and has package run run it. announce.go prints the findings as soon as the capture is over.
// For --count, repeat.go builds once and runs many times. Packages prove, tune and watch use a Program too.
//
// The recorder takes over if nsys is missing or broken, if nsys refuses to start the program, or if the program can
// have no cgo. The job then says why. If the user gave --nsys or --nsys-flag, it fails instead.
package profile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/gate"
	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/tool/console"
	"github.com/gonvtx/gonvtx/internal/tool/nsys"
	"github.com/gonvtx/gonvtx/internal/tool/reports"
	"github.com/gonvtx/gonvtx/internal/tool/run"
)

// A Job is one use of gonvtx profile or gonvtx test. Most fields are flags.
type Job struct {
	Targets []string // a package, its files, or a binary
	Args    []string // the program's, or flags of go test
	Tests   bool

	Output                string
	Force                 bool
	Count                 int // if not 0, the number of runs, and Output is a folder
	Callbacks             string
	Options               analysis.Options
	MaxSize               string
	Window                run.Window
	Recorder              bool
	Nsys                  string
	NsysFlags, BuildFlags []string

	Console *console.Console
}

// A Result is how a Job ended.
type Result struct {
	Status  int              // the program's
	Summary *reports.Summary // nil if the report is missing or unreadable
}

// Check is the gate of gonvtx stalls.
func (r Result) Check(budget float64) (_ gate.Outcome, sentence string) {
	if r.Summary == nil {
		return gate.Undecided, "there is no report to check"
	}
	return r.Summary.Check(budget)
}

// ErrNotRun is wrapped by the errors that come after the build. A signal
// that is meant for the program may have cancelled the context by then.
var ErrNotRun = errors.New("cannot run the program")

// Run returns when the program has ended. It prints the findings as soon as the capture has.
func (j *Job) Run(ctx context.Context) (result Result, err error) {
	// Or a closed stderr, as after "2>&1 | head", would leave the program with nobody in front of it.
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	defer signal.Stop(brokenPipes)
	p, err := j.Find(ctx)
	if err != nil {
		return result, err
	}
	defer p.Close()
	if j.Count > 0 {
		return j.repeat(ctx, p)
	}
	// Before the build, so that a bad name is found out at once.
	report, err := p.Reserve(j.Output)
	if err != nil {
		return result, err
	}
	defer report.Release()
	reservedExt := p.tool.ext()
	if err := p.Build(ctx); err != nil {
		return result, err
	}
	if reservedExt != p.tool.ext() { // the build has changed the tool
		report.Release()
		report, err = p.Reserve(j.Output)
		if err != nil {
			return result, err
		}
		defer report.Release()
	}
	j.announceTool(p)
	result, err = j.record(ctx, p.NewRun(report), j.announce)
	if !p.GiveUpNsys(err) {
		return result, err
	}
	report.Release()
	report, err = p.Reserve(j.Output)
	if err != nil {
		return result, err
	}
	defer report.Release()
	return j.record(ctx, p.NewRun(report), j.announce)
}

// A captureReader says what a run left. It returns nil if there is no report that it can read.
type captureReader func(ctx context.Context, c run.Capture, tool *nsys.Tool) *reports.Summary

// record runs the program once.
func (j *Job) record(ctx context.Context, r *run.Run, read captureReader) (result Result, err error) {
	r.Captured = func(ctx context.Context, c run.Capture) { result.Summary = read(ctx, c, r.Nsys) }
	result.Status, err = r.Wait(ctx)
	if err != nil && !errors.Is(err, context.Canceled) {
		err = fmt.Errorf("%w: %w", ErrNotRun, err)
	}
	return result, err
}

// check refuses what cannot work, whatever the target.
func (j *Job) check() error {
	switch {
	case capture.Disabled():
		return errors.New("NVTX_DISABLE is set, so nothing would be recorded")
	case j.Window != (run.Window{}) && runtime.GOOS != "linux" && runtime.GOOS != "darwin":
		return errors.New("--delay and --duration need Linux or macOS; here, serve a recording with hooks/web")
	}
	if _, faults := (capture.Variables{OutputLimit: j.MaxSize}).Parse(); len(faults) > 0 {
		return errors.New(strings.Replace(faults[0].Problem, limitVariable, "--max-size", 1))
	}
	return nil
}

const limitVariable = "GO_NVTX_OUTPUT_LIMIT"

func (j *Job) environment() []string {
	env := []string{"GO_NVTX_CALLBACKS=" + j.Callbacks}
	if j.Options.Between != "" {
		env = append(env, capture.BetweenVariable+"="+j.Options.Between)
	}
	if j.MaxSize != "" {
		env = append(env, limitVariable+"="+j.MaxSize)
	}
	return env
}
