package main

import (
	"context"
	"errors"
	"flag"
	"os"

	"github.com/gonvtx/gonvtx/internal/analysis/gate"
	"github.com/gonvtx/gonvtx/internal/tool/console"
	"github.com/gonvtx/gonvtx/internal/tool/prove"
)

const proveHelp = `Usage: gonvtx prove [flags] PKG|BINARY [-- ARGS]

Says whether your edit made the program faster, even on a busy machine. It builds
the last commit and the working tree, and runs them in turns until the speedup is
clear. It then profiles each once, to say what changed and what to do next. It
changes nothing in your repository. The program must end by itself, and be safe
to run many times.

Flags:
  --base REF|BINARY    what to compare with (default HEAD)
  --budget D           end the runs in turns after D (default 2m, or up to 10m
                       for a slow program)
  --metric REGEXP      measure a figure that the program prints, and not its
                       time: the first group of the last match
  --higher-is-better   the figure is a rate (default: if REGEXP has a unit such
                       as req/s); --higher-is-better=false overrides that
  --fail-slower N%     exit with 1 if the change is more than N% slower
  --format FORMAT      text (default), or json, which leaves the profiles out
  --between NAME, --nsys PATH, --recorder, --build-flag FLAG
                       as for gonvtx profile

Exit status: 0 done; 1 slower than --fail-slower allows; 2 bad usage, no change,
a side that fails, or runs that cannot decide --fail-slower; 130 interrupted,
after printing what is known.

Examples:
  gonvtx prove ./cmd/train -- -steps 200
  gonvtx prove --base origin/main --fail-slower 5% ./cmd/train
  gonvtx prove --metric '([\d.]+) requests/s' ./cmd/loadtest
  gonvtx prove --base ./old ./new
`

func runProve(ctx context.Context, stderr *console.Console, args []string) (status int, err error) {
	job := new(prove.Job)
	flags := flag.NewFlagSet("prove", flag.ContinueOnError)
	flags.StringVar(&job.Base, "base", "HEAD", "")
	flags.Func("fail-slower", "", func(value string) error {
		share, err := parseShare(value)
		job.Allowed = &share
		return err
	})
	options, err := parseTrial(flags, proveHelp, args, stderr)
	if err != nil {
		return 0, err
	}
	if job.Base == "" {
		return 0, errors.New("--base is empty; name a commit or a binary")
	}
	job.Profile, job.Metric, job.Budget = options.profile, options.metric, options.budget

	var result *prove.Result
	job.Measured = func(r *prove.Result) error {
		result = r
		if options.format == "text" {
			return r.Text(os.Stdout)
		}
		for _, note := range r.Notes() {
			stderr.Say("%s", note)
		}
		return r.JSON(os.Stdout)
	}
	if options.format == "text" {
		job.Explained = func(e *prove.Explanation) error { return e.Text(os.Stdout) }
	}
	ctx, stop := untilHangUp(ctx)
	defer stop()
	err = job.Run(ctx)
	if ctx.Err() != nil {
		return exitInterrupted, nil
	}
	if err != nil || job.Allowed == nil {
		return 0, err
	}
	switch outcome, sentence := result.Check(); outcome {
	case gate.Over:
		stderr.Say("%s", sentence)
		return exitOverBudget, nil
	case gate.Undecided:
		return 0, errors.New(sentence)
	}
	return 0, nil
}
