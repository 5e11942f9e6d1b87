package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/gonvtx/gonvtx/internal/analysis/load"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/render/page"
	"github.com/gonvtx/gonvtx/internal/analysis/summary"
	"github.com/gonvtx/gonvtx/internal/tool/console"
	"github.com/gonvtx/gonvtx/internal/tool/export"
)

const stallsHelp = `Usage: gonvtx stalls [flags] REPORT

Finds the times when the GPU ran nothing, and says what held the goroutine that
launched the next work. REPORT is a .nsys-rep, its SQLite export, or a JSON file
from the built-in recorder.

Flags:
  --format FORMAT     text (default), json or html
  -o, --output FILE   write there and not to stdout
  --min-gap DURATION  ignore shorter gaps (default 100us)
  --between NAME      take ranges of this name for the work; with no GPU work
                      in the report, the default is "kernel"
  --fail-over N%      exit with 1 if the GC cost a device more of its time
  --nsys PATH         the nsys that exports a .nsys-rep

Exit status: 0 done, 1 over the budget, 2 bad input or usage, or a report that
cannot show whether the budget holds.

Examples:
  gonvtx stalls run.nsys-rep
  gonvtx stalls --format html -o run.html run.nsys-rep
  gonvtx stalls --format json --fail-over 5% run.nsys-rep
`

func runStalls(ctx context.Context, stderr *console.Console, args []string) (int, error) {
	flags := flag.NewFlagSet("stalls", flag.ContinueOnError)
	options, output := gapFlags(flags), outputFlag(flags)
	format, nsysPath := flags.String("format", "text", ""), flags.String("nsys", "", "")
	budget := -1.0
	flags.Func("fail-over", "", func(value string) (err error) {
		budget, err = parseShare(value)
		return err
	})
	operands, rest, err := parse(flags, stallsHelp, args)
	if err != nil {
		return 0, err
	}
	if operands = append(operands, rest...); len(operands) != 1 {
		return 0, errors.New("name one report; see gonvtx stalls --help")
	}
	path := operands[0]
	write, ok := map[string]func(io.Writer, *summary.Findings) error{
		"text": render.Text,
		"json": render.JSON,
		"html": func(w io.Writer, f *summary.Findings) error { return page.Write(w, f, filepath.Base(path)) },
	}[*format]
	if !ok {
		return 0, fmt.Errorf("unknown format %q; the formats are text, json and html", *format)
	}
	if sameFile(path, *output) {
		return 0, fmt.Errorf("-o %s would overwrite the report", *output)
	}

	findings, err := analyze(ctx, stderr, path, *nsysPath, *options)
	if err != nil {
		return 0, err
	}
	if err := writeTo(*output, func(w io.Writer) error { return write(w, findings) }); err != nil {
		return 0, err
	}
	switch {
	case budget < 0:
	case !findings.CanCheck(budget):
		return 0, errors.New("--fail-over: this report cannot show the GC's share; its notes say what is missing")
	case findings.GCShare() > budget:
		stderr.Say("the GC's share is %.2f%%, over the budget of %.4g%%", 100*findings.GCShare(), 100*budget)
		return exitOverBudget, nil
	}
	return 0, nil
}

func analyze(ctx context.Context, stderr *console.Console, path, nsysPath string, options summary.Options) (*summary.Findings, error) {
	defer stderr.Step("reading the report")()
	// The report is a few huge lists with no pointers, so collecting often costs little.
	debug.SetGCPercent(20)
	r, err := load.File(ctx, path, load.Options{Export: export.Exporter{Nsys: nsysPath, Cache: export.UserCache()}.Export})
	if err != nil {
		return nil, err
	}
	findings := summary.Analyze(r, options)
	return findings, ctx.Err()
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func writeTo(path string, write func(io.Writer) error) error {
	if path == "" || path == "-" {
		return write(os.Stdout)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return cmp.Or(write(file), file.Close())
}
