// Package reports takes the command from the paths of reports to what they show.
package reports

import (
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/compare"
	"github.com/gonvtx/gonvtx/internal/analysis/load"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/summary"
	"github.com/gonvtx/gonvtx/internal/tool/console"
	"github.com/gonvtx/gonvtx/internal/tool/export"
)

// A Reader loads and analyzes reports, and shows its progress on Console.
type Reader struct {
	Console *console.Console
	Nsys    string // if not empty, the nsys that exports a .nsys-rep
	Options summary.Options
}

// Analyze returns the findings of one report.
func (r Reader) Analyze(ctx context.Context, path string) (*summary.Findings, error) {
	// The report is a few huge lists with no pointers, so collecting often costs little.
	debug.SetGCPercent(20)
	name, progress := load.Name(path), new(load.Progress)
	done := r.Console.Progress(func() string { return progress.Describe(name) })
	report, err := load.File(ctx, path, load.Options{Export: export.Exporter{Nsys: r.Nsys, Cache: export.UserCache()}.Export, Progress: progress})
	done()
	if err != nil {
		return nil, err
	}
	if _, err := summary.Window(report, r.Options); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	defer r.Console.Step("analyzing " + name)()
	return Await(ctx, func() (*summary.Findings, error) { return summary.Analyze(report, r.Options), nil })
}

// Await runs f, and gives up on it when ctx ends. It is for work that cannot be
// interrupted and leaves nothing to clean up, in a process that is about to exit.
func Await[T any](ctx context.Context, f func() (T, error)) (zero T, _ error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = f()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}

// A visitor sees a report's findings while they are in memory.
type visitor func(name string, f *summary.Findings)

func ignore(string, *summary.Findings) {}

// Runs reads the reports one at a time.
func (r Reader) Runs(ctx context.Context, paths []string) ([]*compare.Run, error) {
	return r.runs(ctx, paths, ignore)
}

func (r Reader) runs(ctx context.Context, paths []string, visit visitor) (runs []*compare.Run, _ error) {
	for i, path := range paths {
		if i > 0 {
			debug.FreeOSMemory() // or the last report would stay while this one grows
		}
		f, err := r.Analyze(ctx, path)
		if err != nil {
			return nil, err
		}
		visit(load.Name(path), f)
		runs = append(runs, compare.NewRun(load.Name(path), f))
	}
	return runs, ctx.Err()
}

// A Summary is what one report shows, or several together.
type Summary struct {
	Findings *summary.Findings // of the only report, or nil
	Job      *compare.Job      // of several, or nil

	name string // of the only report
}

// Summarize takes at least one path.
func (r Reader) Summarize(ctx context.Context, paths []string) (*Summary, error) {
	return r.summarize(ctx, paths, ignore)
}

func (r Reader) summarize(ctx context.Context, paths []string, visit visitor) (*Summary, error) {
	if len(paths) == 1 {
		f, err := r.Analyze(ctx, paths[0])
		if err != nil {
			return nil, err
		}
		visit(load.Name(paths[0]), f)
		return &Summary{Findings: f, name: load.Name(paths[0])}, nil
	}
	runs, err := r.runs(ctx, paths, visit)
	if err != nil {
		return nil, err
	}
	return &Summary{Job: compare.NewJob(runs)}, nil
}

// Text writes the summary for a terminal.
func (s *Summary) Text(w io.Writer) error {
	if s.Job != nil {
		return s.Job.Text(w)
	}
	return render.Text(w, s.Findings)
}

// JSON writes the summary for a program.
func (s *Summary) JSON(w io.Writer) error {
	if s.Job != nil {
		return s.Job.JSON(w)
	}
	return render.JSON(w, s.Findings)
}

// Check is the gate: it holds the GC's share of the worst device against budget.
func (s *Summary) Check(budget float64) (_ compare.Outcome, sentence string) {
	return compare.CheckBudget(s.Runs(), budget)
}

// AdvisesSetting reports whether the only report advises a setting of the runtime.
func (s *Summary) AdvisesSetting() bool {
	isSetting := func(a summary.Advice) bool { return len(a.Env) > 0 }
	return s.Findings != nil && slices.ContainsFunc(s.Findings.Advice, isSetting)
}

// Runs returns what a comparison needs of each report.
func (s *Summary) Runs() []*compare.Run {
	if s.Job != nil {
		return s.Job.Runs
	}
	return []*compare.Run{compare.NewRun(s.name, s.Findings)}
}
