package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/load"
	"github.com/gonvtx/gonvtx/internal/analysis/render/page"
	"github.com/gonvtx/gonvtx/internal/tool/console"
	"github.com/gonvtx/gonvtx/internal/tool/reports"
)

const stallsHelp = `Usage: gonvtx stalls [flags] REPORT...

Finds the times when the GPU ran nothing, and says what held the goroutine that
launched the next work. REPORT is a .nsys-rep, its SQLite export, a JSON file
from the built-in recorder, or a Go execution trace, as from go test -trace. It
may be gzipped, and - is standard input. Several reports, as from the ranks of
one job, get one summary.

Flags:
  --format FORMAT     text, json, html or pprof (default: as -o ends, or text)
  -o, --output FILE   write there and not to stdout
  --min-gap DURATION  leave shorter gaps out of the tables (default 100us)
  --between NAME      take ranges of this name for the work; with no GPU work
                      in the report, the default is "kernel"
  --from T, --to T    look at a part of the run. T is a time, such as 1.5s, or a
                      range's name: the start of its first, or the end of its last
  --fail-over N%      exit with 1 if the GC cost a device more of its time
  --nsys PATH         the nsys that exports a .nsys-rep

Exports of .nsys-rep files are kept in the user's cache folder, up to 4 GiB.
GONVTX_CACHE names another folder, or is "off".

Exit status: 0 done, 1 over the budget, 2 bad input or usage, or a report that
cannot show whether the budget holds.

Examples:
  gonvtx stalls run.nsys-rep
  gonvtx stalls --between step trace.out
  gonvtx stalls --format html -o run.html run.nsys-rep
  gonvtx stalls --from step --format pprof -o idle.pprof run.nsys-rep
  gonvtx stalls --format json --fail-over 5% rank*.nsys-rep
`

func runStalls(ctx context.Context, stderr *console.Console, args []string) (int, error) {
	flags := flag.NewFlagSet("stalls", flag.ContinueOnError)
	options, output, budget := gapFlags(flags), outputFlag(flags), budgetFlag(flags)
	format, nsysPath := flags.String("format", "", ""), flags.String("nsys", "", "")
	paths, rest, err := parse(flags, stallsHelp, args)
	if err != nil {
		return 0, err
	}
	paths = append(paths, rest...)
	*format = cmp.Or(*format, formatOf(*output))
	switch {
	case len(paths) == 0:
		return 0, errors.New("name one report or more; see gonvtx stalls --help")
	case !slices.Contains([]string{"text", "json", "html", "pprof"}, *format):
		return 0, fmt.Errorf("unknown format %q; the formats are text, json and html, and pprof for go tool pprof", *format)
	case *format == "html" && len(paths) > 1:
		return 0, fmt.Errorf("--format html shows one report, and %d are named; the text summary of them all says which to open", len(paths))
	case *format == "pprof" && isTerminal(*output):
		return 0, errors.New("--format pprof is binary, and the output is a terminal; name a file with -o, and open it with go tool pprof")
	}
	if err := checkPaths(paths, *output); err != nil {
		return 0, err
	}

	result, write, err := prepare(ctx, reports.Reader{Console: stderr, Nsys: *nsysPath, Options: *options}, paths, *format)
	if err == nil {
		err = writeTo(ctx, *output, write)
	}
	if err != nil {
		return 0, err
	}
	return budget.apply(stderr, result.Check), nil
}

// prepare reads the reports, and returns how to write them in format.
func prepare(ctx context.Context, reader reports.Reader, paths []string, format string) (*reports.Summary, func(io.Writer) error, error) {
	if format == "pprof" {
		result, profile, err := reader.Profile(ctx, paths)
		return result, profile.Write, err
	}
	result, err := reader.Summarize(ctx, paths)
	switch format {
	case "json":
		return result, result.JSON, err
	case "html":
		return result, func(w io.Writer) error { return page.Write(w, result.Findings, filepath.Base(load.Name(paths[0]))) }, err
	}
	return result, result.Text, err
}
