// Package profile takes a package, its tests or a binary to a report: it
// chooses between nsys and the recorder, names the report, builds and runs.
package profile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/gonvtx/gonvtx/internal/analysis/compare"
	"github.com/gonvtx/gonvtx/internal/analysis/summary"
	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/tool/build"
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
	Callbacks             string
	Options               summary.Options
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
func (r Result) Check(budget float64) (_ compare.Outcome, sentence string) {
	if r.Summary == nil {
		return compare.Undecided, "there is no report to check"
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
	if err := j.check(); err != nil {
		return result, err
	}
	config, _ := capture.Variables{Callbacks: j.Callbacks}.Parse() // the program warns of words that it does not know
	t, err := findTarget(j.Targets, j.Tests)
	if err != nil {
		return result, err
	}
	if t.binary != "" && len(j.BuildFlags) > 0 {
		return result, fmt.Errorf("--build-flag does not apply: %s is a binary", j.Targets[0])
	}
	tool, err := j.chooseTool(ctx, t)
	if err != nil {
		return result, err
	}
	r := &run.Run{
		Binary: t.binary, Args: j.Args, Env: j.environment(), Window: j.Window, NsysFlags: j.NsysFlags,
		Wall:  config.Wall && os.Getenv(run.WallVariable) == "",
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Console: j.Console,
	}
	naming := run.Naming{Asked: j.Output, Program: t.name, Ext: tool.ext(), Wall: r.Wall, Overwrite: j.Force}
	// Before the build, so that a bad name is found out at once.
	if r.Report, err = run.Reserve(naming); err != nil {
		return result, err
	}
	defer r.Report.Release()
	if t.binary == "" {
		dir, err := os.MkdirTemp("", "gonvtx-profile-")
		if err != nil {
			return result, err
		}
		defer os.RemoveAll(dir)
		if r.Binary, err = filepath.Abs(filepath.Join(dir, t.executable())); err != nil {
			return result, err
		}
		if tool, err = j.build(ctx, r, tool); err != nil {
			return result, err
		}
	}
	if naming.Ext != tool.ext() {
		r.Report.Release()
		naming.Ext = tool.ext()
		if r.Report, err = run.Reserve(naming); err != nil {
			return result, err
		}
		defer r.Report.Release()
	}

	j.Console.Say("profiling with %s", tool)
	if tool.nsys != nil && j.MaxSize != "" {
		j.Console.Say("warning: --max-size limits the built-in recorder, and not nsys; use --duration")
	}
	r.Nsys = tool.nsys
	r.Captured = func(ctx context.Context, c run.Capture) { result.Summary = j.announce(ctx, c, tool.nsys) }
	if result.Status, err = r.Wait(ctx); err != nil && !errors.Is(err, context.Canceled) {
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

// build writes r.Binary. It returns the recorder in place of nsys if the program builds only without cgo.
func (j *Job) build(ctx context.Context, r *run.Run, tool choice) (choice, error) {
	b, err := build.ParseArgs(j.BuildFlags)
	if err != nil {
		return tool, err
	} else if len(b.Targets) > 0 || b.Output != "" {
		return tool, errors.New("--build-flag takes flags of go build other than -o, as in --build-flag=-tags=cuda")
	}
	b.Targets, b.Output, b.Tests, b.Console = j.Targets, r.Binary, j.Tests, j.Console
	if j.Tests {
		var more []string
		if more, r.Args, err = build.SplitTestFlags(j.Args); err != nil {
			return tool, err
		}
		b.Flags = append(b.Flags, more...)
	}

	var log bytes.Buffer
	first := b
	if tool.forceCgo {
		first.Cgo, first.Log = true, &log
	}
	built, err := first.Run(ctx)
	if err != nil && tool.forceCgo && ctx.Err() == nil {
		withCgo := nsys.LastLines(append([]byte(err.Error()+"\n"), log.Bytes()...), 4)
		if built, err = b.Run(ctx); err == nil {
			tool, err = j.useRecorder(fmt.Sprintf("%s, and with CGO_ENABLED=1 the program does not build: %s", needsCgo, withCgo))
		}
	} else {
		j.Console.Write(log.Bytes())
	}
	if j.Tests { // as go test runs them
		path := filepath.Join(built.GOROOT, "bin") + string(os.PathListSeparator) + os.Getenv("PATH")
		r.Dir, r.Env = built.Dir, append(r.Env, "PWD="+built.Dir, "PATH="+strings.TrimSuffix(path, string(os.PathListSeparator)))
	}
	return tool, err
}
