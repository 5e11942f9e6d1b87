package analysis

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/modeltest"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/event"
)

// Times in these tests are microseconds.
var span, loss = modeltest.Span, modeltest.Loss

const mib = 1 << 20

// A wording is a change to modeltest.OneGap, with what the findings must then say and must not.
type wording struct {
	change    func(*modeltest.Run)
	want, not string
}

func checkWordings(t *testing.T, of func(*Findings) string, cases map[string]wording) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			r := modeltest.OneGap()
			c.change(r)
			got := of(Analyze(r.Model(), Options{MinGap: DefaultMinGap}))
			if !strings.Contains(got, c.want) || c.not != "" && strings.Contains(got, c.not) {
				t.Errorf("got %q\nwant %q in it, and not %q", got, c.want, c.not)
			}
		})
	}
}

func shortKernels(n int64) func(*modeltest.Run) {
	return func(r *modeltest.Run) {
		for i := range n {
			r.Work = append(r.Work, model.Work{Span: span(2190+100*i, 2200+100*i)})
		}
	}
}

func TestVerdict(t *testing.T) {
	checkWordings(t, func(f *Findings) string { return f.Verdict.String() }, map[string]wording{
		"all idle time":   {shortKernels(5), "idle for 58.0% of 2.50 ms. The main reason (69%) is that the goroutine that launches was running", ""},
		"many short gaps": {shortKernels(180), "After start-up, the GPU was idle for 89.5% of 18.1 ms. This report cannot tell the reason", "launching"},
		"a wait's reason with no stack": {func(r *modeltest.Run) {
			r.Losses = []model.Loss{loss(1, model.Blocked, 1000, 1990, 0)}
			r.Losses[0].Reason = r.Name("network")
		}, "waited for the network once, for 990 µs.", "part is unknown"},
		"a helper and its caller": {func(r *modeltest.Run) {
			r.Lose(1, model.Assist, 1000, 1990, "runtime.mallocgc", "app/pool.grow", "app/pool.Get", "main.decode", "main.main")
		}, "main.decode (code.go:11) was made to help the GC mark (an assist), in pool.Get", ""},
		"unknown time may be the GC's": {func(r *modeltest.Run) {
			r.Dropped = []model.Dropped{{Span: span(1100, 1400)}}
		}, "collector's part is unknown", "caused none"},
		"goroutines of one function": {func(r *modeltest.Run) {
			r.Work, r.Losses = nil, []model.Loss{loss(0, model.Runnable, 0, 900, 0), loss(1, model.BehindProfiler, 0, 800, 0), loss(4, model.Assist, 0, 400, 0)}
			r.Lose(2, model.Assist, 0, 300, "main.decode", "main.worker")
			r.Lose(3, model.Sweep, 0, 300, "main.worker")
		}, "main.worker lost the most to the runtime: 600 µs", ""},
		"a goroutine is not named by its first stacks": {func(r *modeltest.Run) {
			r.Work = nil
			r.Lose(2, model.Runnable, 0, 100, "runtime.wrapper")
			r.Lose(2, model.Assist, 100, 200, "app.init", "runtime.doInit1", "runtime.doInit", "runtime.main")
			r.Lose(2, model.Assist, 200, 300, "main.main")
		}, "main.main lost the most", ""},
		"a sample whose stack was cut short": {func(r *modeltest.Run) {
			cut := r.Stack("runtime.nanotime")
			r.Samples = []model.Sample{{At: 1100e3, Goroutine: 1, Stack: cut}, {At: 1200e3, Goroutine: 1, Stack: cut}, {At: 1300e3, Goroutine: 1, Stack: r.Stack("main.main")}}
		}, "main.main (code.go:9) was running Go code", ""},
		"all the work ran with the hooks off": {func(r *modeltest.Run) {
			r.Work, r.Ranges = []model.Work{{Span: span(-900, -800)}}, []model.Range{{Span: span(100, 200), Name: r.Name("step"), Goroutine: 1}}
		}, "The part that was analysed holds no GPU work.", ""},
		"the remembered name of a server's requests": {func(r *modeltest.Run) {
			r.Report.Between = "request"
			for i := range int64(20) {
				r.Ranges = append(r.Ranges, model.Range{Span: span(100+100*i, 200+100*i), Name: r.Name("request"), Goroutine: 1})
				r.Lose(1, model.Assist, 100+100*i, 175+100*i, "main.decode")
			}
		}, `The 20 ranges named "request" took 100 µs at the median and 100 µs at p99. The main reason (100%) is that main.decode`, ""},
	})
}

func TestNotes(t *testing.T) {
	dropped := func(reason string) func(*modeltest.Run) {
		return func(r *modeltest.Run) { r.Dropped = []model.Dropped{{Span: span(1100, 1400), Reason: r.Name(reason)}} }
	}
	checkWordings(t, func(f *Findings) string { return fmt.Sprint("complete ", f.Complete, f.Verdict.Notes) }, map[string]wording{
		"nothing to say":      {func(*modeltest.Run) {}, "complete true []", ""},
		"nothing decoded yet": {func(r *modeltest.Run) { r.Decoded, r.Shutdown = nil, false }, "complete false [The report has none of the runtime's events. They are written", "sched"},
		"sched is off":        {func(r *modeltest.Run) { r.Decoded[0].Sched = false }, "The sched callback was off", ""},
		"events end silently": {func(r *modeltest.Run) { r.Decoded[0].Span, r.ShutdownAt = span(0, 1500), 2e9 }, "complete false [The runtime's events are missing for 600 µs", ""},
		"a window inside nsys's": {func(r *modeltest.Run) {
			r.Work = append(r.Work, model.Work{Span: span(-900, -800)}, model.Work{Span: span(6000, 6100)})
			r.ShutdownAt, r.Report.Warnings = 5500e3, []model.Warning{{Text: "Not all NVTX events might have been collected."}}
		}, "complete true [2 of the GPU's 4 kernels and copies ran before gonvtx started or after it shut down, and are left out.]", ""},
		"a stray trace.Stop": {dropped(event.DroppedStopped), "complete false [The program stopped Go's tracer", "fell behind"},
		"a slow decoder":     {dropped(event.DroppedBehind), "complete false [gonvtx fell behind", ""},
		"a full disk": {func(r *modeltest.Run) {
			r.Shutdown, r.Stopped = false, event.StoppedOnError+"no space left on device"
		}, "complete false [The recording stopped on an error: no space left on device", "Shutdown"},
		"the size limit":    {func(r *modeltest.Run) { r.Stopped = event.StoppedAtLimit + "1 GiB" }, "complete false [The recording stopped at the size limit of 1 GiB", ""},
		"waits summed away": {func(r *modeltest.Run) { r.Losses = []model.Loss{{Span: span(1100, 1300), HidesCallers: true}} }, "waited too often", "call C"},
		"too many stacks":   {func(r *modeltest.Run) { r.Lose(1, model.Assist, 1100, 1200).Stack = model.OtherStacks }, "over 16384 distinct stacks", ""},
		"no launch":         {func(r *modeltest.Run) { r.Calls = nil }, "100.0% of the gaps' time is unknown: the report lacks the calls", ""},
		"no samples":        {func(r *modeltest.Run) { r.CallC(1, 1989, 1996, "main.launch") }, "the lines before and after it", ""},
		"short kernels":     {shortKernels(10), "Kernels are very short", ""},
		"launches and no kernels": {func(r *modeltest.Run) {
			r.Work, r.Calls[0].Name = nil, r.Name("cuLaunchKernel")
			r.Calls[0].Class = model.LaunchCall
			r.Report.Warnings = []model.Warning{{Text: "Installed CUDA driver version is not supported."}, {PID: 5, Text: "No CUDA events collected."}}
		}, "which waits for that. nsys warns: Installed CUDA driver", "No CUDA events"},
		"a failed import": {func(r *modeltest.Run) {
			r.Shutdown, r.Decoded[0].Span = false, span(0, 1500)
			r.Report.Warnings = []model.Warning{{Text: "Error when processing events: " + strings.Repeat("boost::detail ", 99) + "Cannot find string"}}
		}, "nsys could not import all that it captured", "Shutdown"},
		"the tracer's cost, with no gaps": {func(r *modeltest.Run) {
			r.Work, r.Costs = nil, []model.Cost{{Span: span(0, 5000), Tracer: 2e6}}
		}, "enough to change this verdict: Go's tracer took about 2.00 ms", ""},
		"gonvtx's own garbage": {func(r *modeltest.Run) {
			r.Lose(1, model.Assist, 1000, 1990, "main.decode")
			r.Costs = []model.Cost{{Span: span(0, 5000), OwnBytes: 50 * mib, Allocated: 100 * mib, Cycles: 10}}
		}, "enough to change this verdict: gonvtx made 50.0% of the allocations, and so about 5 of the cycles", ""},
	})
}

func TestBoundsOfTheGCShare(t *testing.T) {
	r := modeltest.OneGap()
	r.Lose(1, model.Assist, 1500, 1700, "main.decode")
	r.Dropped = []model.Dropped{{Span: span(1100, 1400)}}
	for _, want := range []string{"0.1 0.25", "0.1 1"} {
		f := Analyze(r.Model(), Options{})
		least, most, _ := f.GCShare(f.Of(profile.Gap))
		if got := fmt.Sprint(least, most); got != want {
			t.Errorf("with the warnings %v: got %s, want %s", r.Report.Warnings, got, want)
		}
		r.Report.Warnings = []model.Warning{{Text: "Error when processing events"}}
	}
}

func TestWindowByTimeOrRange(t *testing.T) {
	r := modeltest.OneGap()
	r.Ranges = []model.Range{{Span: span(900, 950), Name: r.Name("step")}, {Span: span(300, 400), Name: r.Name("step")}}
	for ends, want := range map[struct{ From, To string }]string{
		{From: "step", To: "step"}: "{300000 950000} <nil>",
		{From: "0", To: "1.5ms"}:   "{0 1500000} <nil>",
		{From: "2ms", To: "step"}:  "--from 2ms is at 2ms, which is not before --to step at 950µs",
		{To: "1.5"}:                `--to "1.5" is neither a time`,
	} {
		if got := fmt.Sprint(Window(r.Model(), Options{From: ends.From, To: ends.To})); !strings.Contains(got, want) {
			t.Errorf("%+v: got %s, want %s", ends, got, want)
		}
	}
}
