package watch

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/modeltest"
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

// rosterOf returns a roster in which those processes have used devices 0, 1 and so on.
func rosterOf(pids ...uint32) *roster {
	r := &roster{devices: map[uint32]seat{}, isLocal: true}
	for device, pid := range pids {
		r.devices[uint32(device)] = seat{pid: pid}
	}
	return r
}

func idleAt(f *figures, cause, function string) time.Duration {
	for _, row := range f.culprits(0) {
		if row.cause == cause && row.function == function {
			return row.idle
		}
	}
	return 0
}

func noDriver() driverStates { return nil }

// From its first work to its last, this device is always busy.
func TestNextToNoWorkIsAnIdleGPU(t *testing.T) {
	r := launching(400, 410)
	r.Lose(1, model.Blocked, 0, 400_000, "time.Sleep", "main.before")
	r.Lose(1, model.Blocked, 420_000, 1e6, "time.Sleep", "main.after")
	a := answerTo(t, r)
	equal(t, "outcome", a.Outcome, ok)
	d := a.figures.devices()[0]
	equal(t, "observed, which is all but one kernel's length", d.observed, 990*time.Millisecond)
	equal(t, "before the work", idleAt(&a.figures, "blocked", "main.before"), 390*time.Millisecond)
	equal(t, "after the work", idleAt(&a.figures, "blocked", "main.after"), 580*time.Millisecond)
}

func TestLastGapIsNotBlamedOnAGoroutineThatMayHaveEnded(t *testing.T) {
	r := launching(10)
	r.Births = []model.Birth{{At: 1, Goroutine: 1}}
	equal(t, "unknown", idleAt(&answerTo(t, r).figures, "unknown", noFunction), 980*time.Millisecond)
}

// The GPU is always busy, at first with work that was launched before the window.
func TestEarlierWorkIsNotIdleTime(t *testing.T) {
	r := launching(0)
	r.Work[0].Span = modeltest.Span(300_000, 900_000)
	r.GPUUnseen = []interval.Span{modeltest.Span(950_000, 2e6)}
	r.Work = append(r.Work, model.Work{Span: modeltest.Span(900_000, 950_000), Correlation: 2})
	d := answerTo(t, r).figures.devices()[0]
	equal(t, "observed", d.observed, 50*time.Millisecond)
	equal(t, "idle", d.idle, 0)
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
		w := rosterOf(1).combine([]*answer{answerTo(t, r)}, noDriver)
		equal(t, name+": outcome", w.Outcome, c.want)
		equal(t, name+": counts", w.Counts(), false)
		equal(t, name+": has a reason", w.reason() != "", true)
	}
}

func TestUnusedDevicesStayInTheMetrics(t *testing.T) {
	devices := rosterOf()
	windowOf := func(r *modeltest.Run) *window { return devices.combine([]*answer{answerTo(t, r)}, noDriver) }

	noCUDA := launching()
	noCUDA.HasGPURecords = false
	equal(t, "outcome without CUDA", windowOf(noCUDA).Outcome, noGPU)

	w := windowOf(launching())
	equal(t, "outcome without work", w.Outcome, noWork)
	equal(t, "idle without work", idleAt(&w.figures, noWorkCause, noFunction), time.Second)

	both := launching(100, 200)
	both.Work[1].Device = 3
	windowOf(both)
	w = windowOf(launching(100))
	equal(t, "devices", len(w.figures.devices()), 2)
	equal(t, "outcome with one device of two", w.Outcome, ok)
	equal(t, "the other's idle time", w.figures.devices()[3].idle, w.figures.devices()[3].observed)

	restarted := launching(100)
	restarted.PID = 2
	equal(t, "devices of a new process that uses one", len(windowOf(restarted).figures.devices()), 1)
}

func TestProcessesOfOneWindow(t *testing.T) {
	helper, killed := launching(), launching(100)
	helper.PID, helper.HasGPURecords, killed.PID, killed.Shutdown = 2, false, 3, false
	worker, idle := answerTo(t, launching(100)), answerTo(t, launching())
	for name, other := range map[string]*answer{
		"a helper": answerTo(t, helper), "a killed worker": answerTo(t, killed),
		"a killed helper": {Outcome: ended, PID: 2}, "a stopped helper": {Outcome: failed, PID: 2},
	} {
		w := rosterOf().combine([]*answer{other, worker}, noDriver)
		equal(t, "outcome beside "+name, w.Outcome, ok)
		equal(t, "observed beside "+name, w.figures.devices()[0].observed, worker.figures.devices()[0].observed)

		// The killed worker may have kept the device busy.
		w = rosterOf().combine([]*answer{other, idle}, noDriver)
		equal(t, "an idle process counts beside "+name, w.Counts(), other.PID != killed.PID)
	}
}

// inC has a goroutine in one call to C from the window's start, recorded in two pieces.
func inC(r *modeltest.Run, until int64) *modeltest.Run {
	r.CCalls = append(r.CCalls,
		model.CCall{Span: modeltest.Span(0, until/2), Goroutine: 1},
		model.CCall{Span: modeltest.Span(until/2, until), Goroutine: 1})
	return r
}

func TestSilenceIsIdleOnlyOnEvidence(t *testing.T) {
	unfinished := func() *modeltest.Run {
		r := launching(600)
		r.Calls[0].Class = model.LaunchCall
		r.Work, r.GPUUnseen = nil, []interval.Span{modeltest.Span(600_000, 1e6)}
		r.GPULosses = []model.GPULoss{{Span: r.GPUUnseen[0], Reason: event.GPULostUnfinished}}
		return r
	}
	polling := launching(100, 200)
	polling.Work = nil
	for name, c := range map[string]struct {
		run                            *modeltest.Run
		unasked, atZero, atHalf, atAll outcome // by what the driver says
	}{
		"nothing":            {launching(), noWork, noWork, noWork, longWork},
		"a wait in C":        {inC(launching(), 1e6), incomplete, noWork, incomplete, longWork},
		"calls of CUDA":      {polling, incomplete, noWork, incomplete, longWork},
		"a launch":           {unfinished(), incomplete, incomplete, incomplete, longWork},
		"a wait, and launch": {inC(unfinished(), 599_990), incomplete, incomplete, incomplete, longWork},
	} {
		a := answerTo(t, c.run)
		for table, want := range map[string]outcome{
			"": c.unasked, "GPU-a, [N/A]": c.unasked, "GPU-a, 0\nGPU-b, 100": c.unasked,
			"GPU-a, 0\nGPU-b, 0": c.atZero, "GPU-a, 50": c.atHalf, "GPU-a, 100\n": c.atAll,
		} {
			what := fmt.Sprintf("%s, with %q", name, table)
			w := rosterOf(1).combine([]*answer{a}, func() driverStates { return parseStates(table) })
			equal(t, what+": outcome", w.Outcome, want)
			equal(t, what+": counts", w.Counts(), want != incomplete)
			equal(t, what+": is idle", w.Counts() && w.figures.devices()[0].idle > 0, want == noWork)
		}
	}

	// A program that sleeps while its work runs gives no sign, but for a launch now and then.
	r, silent := rosterOf(1), answerTo(t, launching())
	r.combine([]*answer{answerTo(t, unfinished())}, noDriver)
	for i := 1; i <= doubtfulWindows; i++ {
		equal(t, fmt.Sprint("silent window ", i, " counts"), r.combine([]*answer{silent}, noDriver).Counts(), i == doubtfulWindows)
	}
}

func TestDriverIsAskedAboutTheProgramsOwnGPU(t *testing.T) {
	working := launching(100)
	working.GPUs = map[uint32]model.GPU{0: {UUID: "b"}}
	r := rosterOf()
	r.isLocal = false
	driver := func() driverStates { return parseStates("GPU-a, 0\nGPU-b, 100\n") }
	r.combine([]*answer{answerTo(t, working)}, driver)
	equal(t, "outcome", r.combine([]*answer{answerTo(t, launching())}, driver).Outcome, longWork)
}

func TestCollectivesHaveTheirOwnSeries(t *testing.T) {
	r := launching(100, 200, 300)
	r.Work[1].Name = r.Name("ncclDevKernel_AllReduce_Sum_f32_RING_LL")
	c := newCounters()
	c.add(rosterOf().combine([]*answer{answerTo(t, r)}, noDriver))
	equal(t, "seconds", series(t, c.page())[`gonvtx_collective_seconds_total{device="0"}`], 0.01)
}

// Short work follows, so nothing in the window is as long as what it began in.
func TestWaitForEarlierWorkIsNotIdleTime(t *testing.T) {
	d := answerTo(t, inC(launching(700, 710), 700_000)).figures.devices()[0]
	equal(t, "observed", d.observed, 300*time.Millisecond)
}
