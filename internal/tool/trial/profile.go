package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/runs"
	"github.com/gonvtx/gonvtx/internal/tool/child"
	"github.com/gonvtx/gonvtx/internal/tool/profile"
	"github.com/gonvtx/gonvtx/internal/tool/reports"
	"github.com/gonvtx/gonvtx/internal/tool/run"
)

// A Profiled is a run under the profiler. Its Figure is 0 if the program printed none.
type Profiled struct {
	Run
	Processes runs.Run
	// Findings are those of the process that has the most work for a GPU, or else collects most often.
	// Their report is closed.
	Findings *analysis.Findings
}

// ProfileLimit returns how long a profiled run may take, if a plain one takes so long.
// It has a minute more than its multiple, in which nsys starts and writes its report.
func ProfileLimit(plain time.Duration) time.Duration { return 10*plain + time.Minute }

var errNoHooks = errors.New(`it has no gonvtx hooks; name its package, or build it with "gonvtx build"`)

// Profile runs the job's program under the profiler, for no longer
// than limit. It has the folder and the variables of the plain command.
func (h *Host) Profile(ctx context.Context, job *profile.Job, program *profile.Program, plain child.Command,
	limit time.Duration,
) (Profiled, error) {
	folder, err := os.MkdirTemp(h.scratch, "")
	if err != nil {
		return Profiled{}, err
	}
	defer os.RemoveAll(folder)
	report, err := program.Reserve(filepath.Join(folder, "profile"))
	if err != nil {
		return Profiled{}, err
	}
	defer report.Release()
	r := program.NewRun(report)
	output, err := h.connect(&r.Command)
	if err != nil {
		return Profiled{}, err
	}
	defer output.Close()
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()

	var paths []string
	r.Abort = limited.Done()
	r.Captured = func(_ context.Context, c run.Capture) { paths = c.Reports }
	// nsys waits half a minute for orphans that this process has adopted, so here they are found by a mark.
	mark := "GONVTX_TRIAL=" + h.scratch
	r.Dir, r.Env = plain.Dir, slices.Concat(r.Env, plain.Env, []string{mark})
	status, err := r.Wait(limited)
	child.KillMarked(mark)
	switch {
	case program.GiveUpNsys(err):
		return h.Profile(ctx, job, program, plain, limit)
	case err != nil:
		return Profiled{}, err
	case limited.Err() != nil:
		return Profiled{}, errors.New("the profiled run took too long")
	case status != 0:
		return Profiled{}, fmt.Errorf("the profiled run failed with status %d%s", status, lastLines(output))
	}
	p, err := analyze(limited, job.Reader(r.Nsys), paths)
	p.Figure, _ = h.metric.readFrom(output)
	return p, err
}

func analyze(ctx context.Context, reader reports.Reader, paths []string) (p Profiled, _ error) {
	// Analysis takes much memory, which the runs that follow should have.
	defer debug.FreeOSMemory()
	for _, path := range paths {
		f, err := reader.Analyze(ctx, path)
		if err != nil {
			return p, err
		}
		p.Processes = append(p.Processes, runs.NewReport(filepath.Base(path), f))
		f.Report.Store.Close()
		if f.Source != "none" && (p.Findings == nil || isBusier(f, p.Findings)) {
			p.Findings = f
		}
	}
	if p.Findings == nil {
		return p, errNoHooks
	}
	// The report's own clock leaves out the time that nsys takes to start, and to write the report.
	p.Run = Run{Status: OK, Time: time.Duration(p.Findings.Span.Len())}
	return p, nil
}

func isBusier(a, b *analysis.Findings) bool {
	return cmp.Or(cmp.Compare(a.Length(), b.Length()), a.Subject().Heap.Cycles-b.Subject().Heap.Cycles) > 0
}
