package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"

	"github.com/gonvtx/gonvtx/internal/analysis/diff"
	"github.com/gonvtx/gonvtx/internal/analysis/gate"
	"github.com/gonvtx/gonvtx/internal/tool/console"
	"github.com/gonvtx/gonvtx/internal/tool/reports"
)

const diffHelp = `Usage: gonvtx diff [flags] BEFORE AFTER

Says whether a change helped: the run's time, the GPU's idle time by cause and
site, and the program's ranges. If the runs did different amounts of work, it
compares the time for each unit. Each side is a report, the JSON of gonvtx
stalls, or a folder of several runs, which gives a confidence interval. With
one run a side, only a large change of a cause counts; see gonvtx prove.

Flags:
  --format FORMAT     text or json (default: as -o ends, or text)
  -o, --output FILE   write there and not to stdout
  --fail-over N%      exit with 1 if the GC's share grew by more than N points
  --min-gap, --between, --from, --to, --nsys  as for gonvtx stalls, for both

Exit status: 0 done, 1 over the budget, 2 bad input or usage, or reports that
cannot show whether the budget holds.

Examples:
  gonvtx diff before.nsys-rep after.nsys-rep
  gonvtx diff before/ after/
  gonvtx diff --fail-over 5% baseline.json branch.nsys-rep
`

func runDiff(ctx context.Context, stderr *console.Console, args []string) (int, error) {
	flags := flag.NewFlagSet("diff", flag.ContinueOnError)
	options, output, budget := gapFlags(flags), outputFlag(flags), budgetFlag(flags)
	format, nsysPath := flags.String("format", "", ""), flags.String("nsys", "", "")
	paths, rest, err := parse(flags, diffHelp, args)
	if err != nil {
		return 0, err
	}
	if paths = append(paths, rest...); len(paths) != 2 {
		return 0, errors.New("name two reports or folders, before and after; see gonvtx diff --help")
	}
	*format = cmp.Or(*format, formatOf(*output))
	write, ok := map[string]func(*diff.Diff, io.Writer) error{"text": (*diff.Diff).Text, "json": (*diff.Diff).JSON}[*format]
	if !ok {
		return 0, fmt.Errorf("unknown format %q; the formats of diff are text and json", *format)
	}
	if err := checkPaths(paths, *output); err != nil {
		return 0, err
	}

	reader := reports.Reader{Console: stderr, Nsys: *nsysPath, Options: *options}
	before, err := reader.Side(ctx, paths[0])
	if err != nil {
		return 0, err
	}
	after, err := reader.Side(ctx, paths[1])
	if err != nil {
		return 0, err
	}
	d := diff.Of(before, after)
	if err := writeTo(ctx, *output, func(w io.Writer) error { return write(d, w) }); err != nil {
		return 0, err
	}
	return budget.apply(stderr, func(share float64) (gate.Outcome, string) { return gate.Growth(d, share) }), nil
}
