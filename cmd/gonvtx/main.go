// Gonvtx profiles Go programs, with NVIDIA Nsight Systems or its own recorder, and says why the GPU
// was idle. Run "gonvtx --help" for its commands.
//
// This package has only flags, help texts and exit statuses. Each command has a file of its name, which hands
// the work to a package under internal/tool. flags.go has the flags that several commands share, and trial.go
// those of prove and tune. files.go checks the paths of stalls and diff, and writes their output.
//
// The command also starts itself, under four names that the help leaves out. It does so to launch a program under
// nsys, to wrap go's tools in a build, to analyse a window for watch, and to be the program that doctor profiles.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/gonvtx/gonvtx/internal/tool/build"
	"github.com/gonvtx/gonvtx/internal/tool/console"
	"github.com/gonvtx/gonvtx/internal/tool/doctor"
	"github.com/gonvtx/gonvtx/internal/tool/run"
	"github.com/gonvtx/gonvtx/internal/tool/watch"
)

const (
	exitOverBudget  = 1
	exitBadInput    = 2
	exitInterrupted = 130
)

const usage = `gonvtx puts a Go program's runtime on the Nsight Systems timeline, and says why
the GPU was idle.

Usage:
  gonvtx profile [flags] PKG|BINARY [-- ARGS]   build, run under the profiler, and report
  gonvtx test [flags] [PKG] [-- TEST FLAGS]     the same for a package's tests and benchmarks
  gonvtx stalls [flags] REPORT...               explain the gaps in a report, or several
  gonvtx prove [flags] PKG|BINARY [-- ARGS]     measure what your edit gained, against the last commit
  gonvtx tune [flags] PKG|BINARY [-- ARGS]      find the fastest GOGC, GOMEMLIMIT and GOMAXPROCS
  gonvtx watch [flags] PKG|BINARY|URL           serve metrics of why a running server's GPU is idle
  gonvtx diff [flags] BEFORE AFTER              compare two reports
  gonvtx build [go build flags] PKG             build a program with the hooks in it
  gonvtx doctor                                 check Go, cgo, nsys and the GPU driver
  gonvtx help COMMAND
  gonvtx --version

Examples:
  gonvtx profile ./cmd/app -- -port 8080
  gonvtx prove ./cmd/train -- -steps 200
  gonvtx test . -- -bench Infer
  gonvtx stalls --format html -o stalls.html gonvtx-app.nsys-rep
`

// A command returns the exit status. With an error, that is exitBadInput.
type command func(ctx context.Context, stderr *console.Console, args []string) (int, error)

var commands = map[string]command{
	"profile": runProfile,
	"test":    runTest,
	"stalls":  runStalls,
	"prove":   runProve,
	"tune":    runTune,
	"watch":   runWatch,
	"diff":    runDiff,
	"build":   runBuild,
	"doctor":  runDoctor,
	doctor.ProbeCommand: func(context.Context, *console.Console, []string) (int, error) {
		return 0, doctor.Probe()
	},
	watch.AnalyzeCommand: func(ctx context.Context, _ *console.Console, args []string) (int, error) {
		return 0, watch.Analyze(ctx, args, os.Stdout)
	},
	build.ToolCommand: func(_ context.Context, _ *console.Console, args []string) (int, error) {
		return build.RunTool(args)
	},
}

func main() { os.Exit(execute(os.Args[1:])) }

func execute(args []string) int {
	if len(args) == 0 {
		fmt.Fprint(os.Stderr, usage)
		return exitBadInput
	}
	if len(args) == 2 && args[0] == "help" {
		args = []string{args[1], "--help"}
	}
	switch args[0] {
	case "help", "--help", "-help", "-h":
		fmt.Print(usage)
		return 0
	case run.LaunchCommand: // before any signal is caught, since the signals are the program's
		console.New(os.Stderr).Say("%v", run.Launch(args[1:]))
		return exitBadInput
	case "version", "--version", "-version":
		fmt.Println("gonvtx", version(), runtime.Version(), runtime.GOOS+"/"+runtime.GOARCH)
		return 0
	}
	stderr := console.New(os.Stderr)
	command, ok := commands[args[0]]
	if !ok {
		stderr.Say("unknown command %q; the commands are profile, test, stalls, prove, tune, watch, diff, build and doctor", args[0])
		return exitBadInput
	}
	ctx, stop := interruptible()
	defer stop()
	status, err := command(ctx, stderr, args[1:])
	switch {
	case err == nil || errors.Is(err, flag.ErrHelp):
		return status
	case ctx.Err() != nil:
		return exitInterrupted
	}
	stderr.Say("%v", err)
	return exitBadInput
}

// interruptible returns a context that a signal cancels, so that temporary files are removed.
func interruptible() (context.Context, context.CancelFunc) {
	return signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
