// Package reports takes the command from the paths of reports to what they show.
//
// A [Reader] has package load read each file, and package analysis examine it. It lends load two more readers:
// package export for nsys's reports, and package tracefile for Go's execution traces.
// [Reader.Summarize] gives a [Summary] of one report or several, for gonvtx stalls and profile. [Reader.Profile] adds
// their pprof profile (pprof.go). [Reader.Side] gives one side of gonvtx diff, and sorts a folder's files into runs
// (folder.go). Loading and analysis run under [WithinMemory] (memory.go), so too large an input gives an error.
package reports

import (
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/advice"
	"github.com/gonvtx/gonvtx/internal/analysis/gate"
	"github.com/gonvtx/gonvtx/internal/analysis/load"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/ranks"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/runs"
	"github.com/gonvtx/gonvtx/internal/tool/console"
	"github.com/gonvtx/gonvtx/internal/tool/export"
	"github.com/gonvtx/gonvtx/internal/tool/tracefile"
)

// A Reader loads and analyzes reports, and shows its progress on Console.
type Reader struct {
	Console *console.Console
	Nsys    string // if not empty, the nsys that exports a .nsys-rep
	Options analysis.Options

	findings func(io.Reader) error // reads the JSON of gonvtx stalls, where that may stand for a report
}

// Analyze returns the findings of one report. A caller that goes on to others should close its Store.
func (r Reader) Analyze(ctx context.Context, path string) (*analysis.Findings, error) {
	report, err := r.load(ctx, path)
	if err != nil {
		return nil, err
	}
	return r.analyze(ctx, path, report)
}

func (r Reader) load(ctx context.Context, path string) (*model.Report, error) {
	progress := new(load.Progress)
	defer r.Console.Progress(func() string { return progress.Describe(load.Name(path)) })()
	exporter := export.Exporter{Nsys: r.Nsys, Cache: export.UserCache()}
	options := load.Options{Export: exporter.Export, Trace: tracefile.Read, Progress: progress, Findings: r.findings}
	return WithinMemory(ctx, load.Name(path), func(ctx context.Context) (*model.Report, error) {
		return load.File(ctx, path, options)
	})
}

func (r Reader) analyze(ctx context.Context, path string, report *model.Report) (*analysis.Findings, error) {
	name := load.Name(path)
	if _, err := analysis.Window(report, r.Options); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	defer r.Console.Step("analyzing " + name)()
	return WithinMemory(ctx, name, func(ctx context.Context) (*analysis.Findings, error) {
		return Await(ctx, func() (*analysis.Findings, error) {
			f := analysis.Analyze(report, r.Options)
			return f, report.Store.Err()
		})
	})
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

// A Visitor sees a report's findings while they are in memory.
type Visitor func(name string, f *analysis.Findings)

func ignore(string, *analysis.Findings) {}

// oneByOne reads the reports one at a time.
func (r Reader) oneByOne(ctx context.Context, paths []string, visit Visitor) (run runs.Run, _ error) {
	for i, path := range paths {
		if i > 0 {
			debug.FreeOSMemory() // or the last report would stay while this one grows
		}
		f, err := r.Analyze(ctx, path)
		if err != nil {
			return nil, err
		}
		visit(load.Name(path), f)
		run = append(run, runs.NewReport(load.Name(path), f))
		f.Report.Store.Close()
	}
	return run, ctx.Err()
}

// maxTogether is the most reports that are open at once. More are a job's ranks, and not a program and its helpers.
const maxTogether = 8

// together is oneByOne for reports of one run. The recorder writes a file for each
// process, and one process's gaps may be another's doing.
func (r Reader) together(ctx context.Context, paths []string, visit Visitor) (run runs.Run, _ error) {
	if len(paths) > maxTogether {
		return r.oneByOne(ctx, paths, visit)
	}
	var all []*model.Report
	for _, path := range paths {
		report, err := r.load(ctx, path)
		if err != nil {
			return nil, err
		}
		defer report.Store.Close()
		all = append(all, report)
	}
	for i, path := range paths {
		r.Options.Beside = slices.Concat(all[:i], all[i+1:])
		f, err := r.analyze(ctx, path, all[i])
		if err != nil {
			return nil, err
		}
		visit(load.Name(path), f)
		run = append(run, runs.NewReport(load.Name(path), f))
	}
	return run, ctx.Err()
}

// A Summary is what one report shows, or several together.
type Summary struct {
	Findings *analysis.Findings // of the only report, or nil
	Job      *ranks.Job         // of several, or nil

	name string // of the only report
	// onlyGPU is the text of the one report among several that has a device. The others are its helpers, and no ranks.
	onlyGPU string
	// advisesSetting says that the advice on any report is a setting of the runtime.
	advisesSetting bool
}

// Summarize takes at least one path.
func (r Reader) Summarize(ctx context.Context, paths []string) (*Summary, error) {
	return r.SummarizeEach(ctx, paths, ignore)
}

// SummarizeEach is Summarize, and also shows visit the findings of each report.
func (r Reader) SummarizeEach(ctx context.Context, paths []string, visit Visitor) (*Summary, error) {
	if len(paths) == 1 {
		f, err := r.Analyze(ctx, paths[0])
		if err != nil {
			return nil, err
		}
		visit(load.Name(paths[0]), f)
		return &Summary{Findings: f, name: load.Name(paths[0]), advisesSetting: advisesSetting(f)}, nil
	}
	var first strings.Builder
	s, withGPU := new(Summary), 0
	run, err := r.together(ctx, paths, func(name string, f *analysis.Findings) {
		visit(name, f)
		if len(f.Devices) == 0 {
			return
		}
		s.advisesSetting = s.advisesSetting || advisesSetting(f)
		withGPU++
		if withGPU == 1 {
			render.Text(&first, f)
			ending := fmt.Sprintf("This is %s. Of the %d reports, it alone holds GPU work.", name, len(paths))
			first.WriteString("\n")
			render.Wrap(&first, "", "", ending)
		}
	})
	if err != nil {
		return nil, err
	}
	s.Job = ranks.Of(run)
	if withGPU == 1 {
		s.onlyGPU = first.String()
	}
	return s, nil
}

// Text writes the summary for a terminal.
func (s *Summary) Text(w io.Writer) error {
	if s.onlyGPU != "" {
		_, err := io.WriteString(w, s.onlyGPU)
		return err
	}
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

// Check is the gate: it holds the GC's share of each device against budget.
func (s *Summary) Check(budget float64) (_ gate.Outcome, sentence string) {
	return gate.Budget(s.Run(), budget)
}

// HasOneGPUReport reports whether just one of several reports holds GPU work.
func (s *Summary) HasOneGPUReport() bool { return s.onlyGPU != "" }

// AdvisesSetting reports whether a setting of the runtime is among the advice.
func (s *Summary) AdvisesSetting() bool { return s.advisesSetting }

func advisesSetting(f *analysis.Findings) bool {
	return slices.ContainsFunc(f.Verdict.Remedies, func(a *advice.Remedy) bool { return len(a.Env) > 0 })
}

// Run returns what a comparison needs of each report.
func (s *Summary) Run() runs.Run {
	if s.Job != nil {
		return s.Job.Reports
	}
	return runs.Run{runs.NewReport(s.name, s.Findings)}
}
