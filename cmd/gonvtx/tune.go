package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/tool/console"
	"github.com/gonvtx/gonvtx/internal/tool/profile"
	"github.com/gonvtx/gonvtx/internal/tool/tune"
)

const tuneHelp = `Usage: gonvtx tune [flags] PKG|PKG@VERSION|BINARY [-- ARGS]

Finds the GOGC, GOMEMLIMIT and GOMAXPROCS under which the program is fastest. It
profiles the program once to choose what to try, runs those settings with no
profiler, and confirms the best on fresh runs. The program must end by itself,
and be safe to run up to 60 times. With -bench among ARGS, it tunes the
package's Go benchmarks.

Flags:
  --max-memory SIZE    stop a run that holds more, such as 4GiB (default: half
                       of what the machine or the container has available)
  --budget D           stop after D, not counting the build (default 10m)
  --metric REGEXP      measure a figure that the program prints, and not its
                       time: the first group of the last match
  --higher-is-better   the figure is a rate, such as requests a second
  --format FORMAT      text (default) or json
  --between NAME, --nsys PATH, --recorder, --build-flag FLAG
                       as for gonvtx profile

Exit status: 0 done, whether or not a setting helps; 2 bad usage, or the program
fails as it is; 130 interrupted, after printing what is known.

Examples:
  gonvtx tune ./cmd/train -- -steps 200
  gonvtx tune --metric '([\d.]+) requests/s' --higher-is-better ./cmd/loadtest
  gonvtx tune --max-memory 2GiB ./engine -- -bench Infer
`

func runTune(ctx context.Context, stderr *console.Console, args []string) (int, error) {
	job := &tune.Job{Profile: profile.Job{Callbacks: "all", Console: stderr}, Budget: tune.DefaultBudget}
	format, err := parseTune(job, args)
	if err != nil {
		return 0, err
	}
	// The program runs in a process group of its own, so a terminal that closes must stop it through us.
	if !signal.Ignored(syscall.SIGHUP) {
		var stop func()
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
		defer stop()
	}
	result, err := job.Run(ctx)
	if result != nil {
		write := map[string]func(io.Writer) error{"text": result.Text, "json": result.JSON}[format]
		err = errors.Join(err, write(os.Stdout))
	}
	if ctx.Err() != nil {
		return exitInterrupted, nil
	}
	return 0, err
}

// parseTune fills the job in from the arguments.
func parseTune(job *tune.Job, args []string) (format string, err error) {
	flags := flag.NewFlagSet("tune", flag.ContinueOnError)
	flags.StringVar(&format, "format", "text", "")
	flags.Func("budget", "", lengthInto(&job.Budget))
	flags.Func("max-memory", "", func(value string) error {
		size, ok := capture.ParseSize(value)
		if !ok || size < 1<<20 {
			return errors.New("want a size as for GOMEMLIMIT, such as 512MiB or 4GiB")
		}
		job.MaxMemory = size
		return nil
	})
	flags.Func("metric", "", job.Metric.SetPattern)
	flags.BoolVar(&job.Metric.HigherIsBetter, "higher-is-better", false, "")
	p := &job.Profile
	p.Options.MinGap = analysis.DefaultMinGap
	flags.StringVar(&p.Options.Between, "between", "", "")
	flags.StringVar(&p.Nsys, "nsys", "", "")
	flags.BoolVar(&p.Recorder, "recorder", false, "")
	buildFlags := listFlag(flags, "build-flag")
	p.Targets, p.Args, err = parse(flags, tuneHelp, args)
	p.BuildFlags = *buildFlags
	switch {
	case err != nil && len(p.Targets) > 0:
		return "", fmt.Errorf("%w (the program's own arguments go after --)", err)
	case err != nil:
		return "", err
	case len(p.Targets) == 0:
		return "", errors.New("name a package or a binary; see gonvtx tune --help")
	case format != "text" && format != "json":
		return "", fmt.Errorf("unknown format %q; the formats of tune are text and json", format)
	case job.Budget == 0:
		return "", errors.New("--budget must be above 0")
	case job.Metric.HigherIsBetter && job.Metric.Pattern == nil:
		return "", errors.New("--higher-is-better needs --metric")
	}
	return format, nil
}
