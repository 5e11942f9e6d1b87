package watch

import (
	"math"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/modeltest"
	"github.com/gonvtx/gonvtx/internal/analysis/totals"
	"github.com/gonvtx/gonvtx/internal/event"
)

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// launching returns a window of a second, in which goroutine 1 launches a kernel
// of 10 ms at each of those milliseconds.
func launching(starts ...int64) *modeltest.Run {
	p := modeltest.Hooked(1)
	p.HasGPURecords, p.ShutdownAt = true, 1e9
	p.Decoded = []model.Decoded{{Span: modeltest.Span(0, 1e6), GC: true, Sched: true}}
	p.Moves = []model.Move{{Goroutine: 1, TID: 7}}
	for i, ms := range starts {
		at, id := 1000*ms, uint32(i+1)
		p.Calls = append(p.Calls, model.Call{Span: modeltest.Span(at, at), Correlation: id, TID: 7})
		p.Work = append(p.Work, model.Work{Span: modeltest.Span(at, at+10_000), Correlation: id})
	}
	return modeltest.NewRun(p)
}

func answerTo(t *testing.T, r *modeltest.Run) *answer {
	t.Helper()
	q := question{Length: time.Second, MinGap: analysis.DefaultMinGap, PageFrom: math.MaxFloat64}
	a, err := q.answerFrom(r.Model())
	check(t, err)
	return a
}

// From its first work to its last, this device is always busy.
func TestNextToNoWorkIsAnIdleGPU(t *testing.T) {
	r := launching(400, 410)
	r.Lose(1, model.Blocked, 0, 400_000, "time.Sleep", "main.before")
	r.Lose(1, model.Blocked, 420_000, 1e6, "time.Sleep", "main.after")
	a := answerTo(t, r)
	equal(t, "outcome", a.Outcome, ok)
	d := a.Totals["0"]
	equal(t, "observed, which is all but one kernel's length", d.Observed, 990*time.Millisecond)
	equal(t, "before the work", d.Idle["blocked"]["main.before"], 390*time.Millisecond)
	equal(t, "after the work", d.Idle["blocked"]["main.after"], 580*time.Millisecond)
}

func TestLastGapIsNotBlamedOnAGoroutineThatMayHaveEnded(t *testing.T) {
	r := launching(10)
	r.Births = []model.Birth{{At: 1, Goroutine: 1}}
	equal(t, "unknown", answerTo(t, r).Totals["0"].IdleFor("unknown"), 980*time.Millisecond)
}

// The GPU is always busy, at first with work that was launched before the window.
func TestEarlierWorkIsNotIdleTime(t *testing.T) {
	r := launching(0)
	r.Work[0].Span = modeltest.Span(300_000, 900_000)
	r.GPUUnseen = []interval.Span{modeltest.Span(950_000, 2e6)}
	r.Work = append(r.Work, model.Work{Span: modeltest.Span(900_000, 950_000), Correlation: 2})
	d := answerTo(t, r).Totals["0"]
	equal(t, "observed", d.Observed, 50*time.Millisecond)
	equal(t, "idle", d.AllIdle(), 0)
}

func TestDoubtfulWindowsDoNotCount(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*modeltest.Run)
		want   outcome
	}{
		"killed":    {func(r *modeltest.Run) { r.Shutdown = false }, incomplete},
		"cut short": {func(r *modeltest.Run) { r.Report.CutShort = true }, incomplete},
		"too large": {func(r *modeltest.Run) { r.Stopped = event.StoppedAtLimit }, incomplete},
		"no tracer": {func(r *modeltest.Run) { r.Traced, r.Polled = false, true }, incomplete},
		"no CUPTI":  {func(r *modeltest.Run) { r.Work, r.GPUUnavailable = nil, "it is taken" }, incomplete},
		"hung kernel": {func(r *modeltest.Run) {
			r.Work, r.GPUUnseen = nil, []interval.Span{modeltest.Span(0, 1e6)}
		}, incomplete},
		"dropped work": {func(r *modeltest.Run) {
			r.GPULosses = []model.GPULoss{{Span: modeltest.Span(0, 5), Reason: event.GPULostDropped}}
		}, incomplete},
		"held by the profiler": {func(r *modeltest.Run) {
			r.Costs = []model.Cost{{Span: modeltest.Span(0, 1e6)}}
			r.Lose(1, model.BehindProfiler, 110_000, 900_000, "main.loop")
		}, distorted},
	} {
		r := launching(100, 900)
		c.change(r)
		w := roster{"0": 1}.combine([]*answer{answerTo(t, r)})
		equal(t, name+": outcome", w.Outcome, c.want)
		equal(t, name+": counts", w.Counts(), false)
		equal(t, name+": has a reason", w.reason() != "", true)
	}
}

func TestUnusedDevicesStayInTheMetrics(t *testing.T) {
	devices := roster{}
	windowOf := func(r *modeltest.Run) *window { return devices.combine([]*answer{answerTo(t, r)}) }

	noCUDA := launching()
	noCUDA.HasGPURecords = false
	equal(t, "outcome without CUDA", windowOf(noCUDA).Outcome, noGPU)

	w := windowOf(launching())
	equal(t, "outcome without work", w.Outcome, noWork)
	equal(t, "idle without work", w.totals["0"].IdleFor(totals.NoWork), time.Second)

	both := launching(100, 200)
	both.Work[1].Device = 3
	windowOf(both)
	w = windowOf(launching(100))
	equal(t, "outcome with one device of two", w.Outcome, ok)
	equal(t, "the other's idle share", w.totals["3"].Share(w.totals["3"].AllIdle()), 1)

	restarted := launching(100)
	restarted.PID = 2
	equal(t, "devices of a new process that uses one", len(windowOf(restarted).totals), 1)
}

func TestProcessesOfOneWindow(t *testing.T) {
	helper, killed := launching(), launching(100)
	helper.PID, helper.HasGPURecords, killed.Shutdown = 2, false, false
	worker := answerTo(t, launching(100))
	w := roster{}.combine([]*answer{answerTo(t, helper), worker})
	equal(t, "outcome beside a helper", w.Outcome, ok)
	equal(t, "observed beside a helper", w.totals["0"].Observed, worker.Totals["0"].Observed)
	equal(t, "counts beside a killed worker", roster{}.combine([]*answer{worker, answerTo(t, killed)}).Counts(), false)
}
