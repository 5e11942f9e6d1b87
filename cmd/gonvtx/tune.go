package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"io"
	"os"

	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/tool/console"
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
  --higher-is-better   the figure is a rate (default: if REGEXP has a unit such
                       as req/s); --higher-is-better=false overrides that
  --format FORMAT      text (default) or json
  --between NAME, --nsys PATH, --recorder, --build-flag FLAG
                       as for gonvtx profile

Exit status: 0 done, whether or not a setting helps; 2 bad usage, or the program
fails as it is; 130 interrupted, after printing what is known.

Examples:
  gonvtx tune ./cmd/train -- -steps 200
  gonvtx tune --metric '([\d.]+) requests/s' ./cmd/loadtest
  gonvtx tune --max-memory 2GiB ./engine -- -bench Infer
`

func runTune(ctx context.Context, stderr *console.Console, args []string) (int, error) {
	job := new(tune.Job)
	flags := flag.NewFlagSet("tune", flag.ContinueOnError)
	flags.Func("max-memory", "", func(value string) error {
		size, ok := capture.ParseSize(value)
		if !ok || size < 1<<20 {
			return errors.New("want a size as for GOMEMLIMIT, such as 512MiB or 4GiB")
		}
		job.MaxMemory = size
		return nil
	})
	options, err := parseTrial(flags, tuneHelp, args, stderr)
	if err != nil {
		return 0, err
	}
	job.Profile, job.Metric, job.Budget = options.profile, options.metric, cmp.Or(options.budget, tune.DefaultBudget)

	ctx, stop := untilHangUp(ctx)
	defer stop()
	result, err := job.Run(ctx)
	if result != nil {
		write := map[string]func(io.Writer) error{"text": result.Text, "json": result.JSON}[options.format]
		err = errors.Join(err, write(os.Stdout))
	}
	if ctx.Err() != nil {
		return exitInterrupted, nil
	}
	return 0, err
}
