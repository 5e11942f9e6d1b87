package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis"
	result "github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/sys"
	"github.com/gonvtx/gonvtx/internal/tool/child"
	"github.com/gonvtx/gonvtx/internal/tool/profile"
	"github.com/gonvtx/gonvtx/internal/tool/run"
)

// An observation is what the profiled run says about the program.
type observation struct {
	// The settings in force. gcPercent is negative if the GC is off, and memoryLimit is 0 if there is none.
	gcPercent   int
	memoryLimit uint64
	maxProcs    int
	cpus        int // that the program may use

	collects    bool   // allocation started GC cycles
	live        uint64 // the heap that a cycle leaves
	allocated   uint64 // in the whole run, or 0 if that is unknown
	waitsForCPU bool   // goroutines waited for a P

	advised    []setting // by the report
	codeAdvice []string  // the report's other advice
	// seconds and metric measure the profiled run. Each is 0 if it is unknown.
	seconds, metric float64
}

// guess stands in for a profile, with what the environment and the peak memory of a plain run say.
func guess(peak uint64) *observation {
	cpus := usableCPUs(runtime.NumCPU(), int(sys.ThisContainer().MilliCPUs))
	p := &observation{gcPercent: defaultGCPercent, maxProcs: runtime.GOMAXPROCS(0), cpus: cpus, waitsForCPU: true}
	// This command has the program's environment, so its own runtime has read the same variables.
	if percent, err := strconv.Atoi(os.Getenv(gcPercentVariable)); err == nil {
		p.gcPercent = percent
	} else if os.Getenv(gcPercentVariable) == "off" {
		p.gcPercent = -1
	}
	p.memoryLimit, _ = capture.ParseSize(os.Getenv(limitVariable))
	p.collects = true
	p.live = peak * 100 / uint64(100+max(p.gcPercent, 0))
	return p
}

func usableCPUs(cpus, containerMilliCPUs int) int {
	if containerMilliCPUs > 0 {
		return min(cpus, (containerMilliCPUs+999)/1000)
	}
	return cpus
}

// worthMorePs is the share of the run that goroutines must wait for a P before more Ps are tried.
// Every program waits a little, since waking a P takes time.
const worthMorePs = 0.02

// read takes what the findings know, and leaves the rest as it was guessed.
func (p *observation) read(f *analysis.Findings) {
	for _, advice := range f.Verdict.Remedies {
		if len(advice.Env) > 0 {
			p.advised = append(p.advised, advice.Env)
		} else {
			p.codeAdvice = append(p.codeAdvice, advice.String())
		}
	}
	heap := f.Subject().Heap
	s := heap.Settings
	if s == nil {
		return
	}
	p.gcPercent, p.memoryLimit, p.maxProcs = s.GCPercent, s.MemoryLimit, heap.MaxProcs
	p.cpus = usableCPUs(s.CPUs, s.ContainerMilliCPUs)
	p.collects, p.live, p.allocated = heap.Cycles > heap.Forced, heap.Live, f.Allocated()
	var waited int64
	for _, g := range f.StalledRoles() {
		waited += g.Lost.By[result.Runnable] + g.Lost.By[result.RunnableGC]
	}
	p.waitsForCPU = time.Duration(waited).Seconds() >= worthMorePs*p.seconds
}

var errNoHooks = errors.New(`it has no gonvtx hooks; give gonvtx tune its package, or build it with "gonvtx build"`)

// A profiler makes the one profiled run.
type profiler struct {
	job     *profile.Job
	program *profile.Program
	*runner
}

// observe profiles the program, for no longer than limit. With an error, the observation is a guess.
func (p profiler) observe(ctx context.Context, peak uint64, limit time.Duration) (*observation, error) {
	seen := guess(peak)
	report, err := p.program.Reserve(filepath.Join(p.scratch, "profile"))
	if err != nil {
		return seen, err
	}
	defer report.Release()
	output, err := p.newOutput()
	if err != nil {
		return seen, err
	}
	defer output.Close()
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()

	var paths []string
	r := p.program.NewRun(report)
	r.Stdin, r.Stdout, r.Stderr, r.Abort = p.nextInput(), output, output, ctx.Done()
	r.Captured = func(_ context.Context, c run.Capture) { paths = c.Reports }
	// nsys waits half a minute for orphans that this process has adopted, so here they are found by a mark.
	mark := "GONVTX_TUNING=" + p.scratch
	r.Env = append(r.Env, mark)
	status, err := r.Wait(ctx)
	child.KillMarked(mark)
	switch {
	case p.program.GiveUpNsys(err):
		report.Release()
		return p.observe(ctx, peak, limit)
	case err != nil:
		return seen, err
	case ctx.Err() != nil:
		return seen, errors.New("the profiled run took too long")
	case status != 0:
		return seen, fmt.Errorf("the profiled run failed with status %d%s", status, lastLines(output))
	case len(paths) == 0:
		return seen, errNoHooks
	}
	// Analysis takes much memory, which the runs that follow should have.
	defer debug.FreeOSMemory()
	f, err := p.busiest(ctx, r, paths)
	if err != nil {
		return seen, err
	}
	if f.Source == "none" {
		return seen, errNoHooks
	}
	// The report's own clock leaves out the time that nsys takes to start, and to write the report.
	seen.seconds = time.Duration(f.Span.Len()).Seconds()
	seen.metric, _ = p.metric.readFrom(output)
	seen.read(f)
	return seen, nil
}

// busiest returns the findings of the process that has the most work for a GPU, or else collects most often.
func (p profiler) busiest(ctx context.Context, r *run.Run, paths []string) (busiest *analysis.Findings, _ error) {
	for _, path := range paths {
		f, err := p.job.Reader(r.Nsys).Analyze(ctx, path)
		if err != nil {
			return nil, err
		}
		f.Report.Store.Close() // only the findings' totals are read
		if busiest == nil || cmp.Or(cmp.Compare(f.Length(), busiest.Length()), f.Subject().Heap.Cycles-busiest.Subject().Heap.Cycles) > 0 {
			busiest = f
		}
	}
	return busiest, nil
}
