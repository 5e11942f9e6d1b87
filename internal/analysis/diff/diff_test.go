package diff

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/load"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/runs"
	. "github.com/gonvtx/gonvtx/internal/analysis/runs/runstest"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

func between(before, after *runs.Report) *Diff {
	a, _ := NewSide("a", runs.Run{before})
	b, _ := NewSide("b", runs.Run{after})
	return Of(a, b)
}

func diffOf(before, after Loop) *Diff { return between(before.Report("a"), after.Report("b")) }

func verdictOf(d *Diff) string {
	_, text := d.Verdict()
	return text
}

func changeOf(d *Diff) Change {
	change, _ := d.Verdict()
	return change
}

// changes lists every row of the text that is not noise.
func changes(d *Diff) string {
	var rows []string
	add := func(name string, delta Delta) {
		if delta.Change != Noise {
			rows = append(rows, name+" "+string(delta.Change))
		}
	}
	add("idle", d.Shown(d.Idle))
	add("GC", d.Shown(d.GC))
	for _, c := range d.Causes {
		add(c.Name, d.Shown(c))
	}
	for _, s := range d.Sites {
		add(s.Name, d.Shown(s.Part))
	}
	for _, r := range d.Ranges {
		add(r.Name, r.Mean)
	}
	return strings.Join(rows, ", ")
}

func TestChanges(t *testing.T) {
	closure := func(name string, line int) Stall {
		return Stall{Kind: model.Assist, Micros: 800, Function: name, Line: line}
	}
	for name, c := range map[string]struct {
		before, after Loop
		want, verdict string
	}{
		"a run ten times as long":  {Stalling(Assist(800)), Stalling(Assist(800)).With(func(l *Loop) { l.Steps = 10_000 }), "", "No change beyond noise"},
		"lines and closures moved": {Stalling(closure("main.main.func1", 10)), Stalling(closure("main.main.func3.1", 55)), "", "No change"},
		"a fix that leaves another stall": {
			Stalling(Assist(3000), Sleep(500)), Stalling(Sleep(500)),
			"idle better, GC better, assist better, main.decode better, step better",
			"Better: the run took 4.50 s before and 1.50 s after, which is 3.00 times as fast. " +
				"The garbage collector's time fell from 3.00 s to 0 ns. The largest change is in main.decode",
		},
		"that fix, in a longer run": {
			Stalling(Assist(3000), Sleep(500)), Stalling(Sleep(500)).With(func(l *Loop) { l.Steps = 4000 }),
			"idle better, GC better, assist better, main.decode better, step better",
			`Better: each range named "step" took 4.50 ms before and 1.50 ms after, which is 3.00 times as fast. ` +
				"The runs did 1000 and 4000 of those, and took 4.50 s and 6.00 s in all.",
		},
		"a gain that is less than a run may drift": {
			Stalling(Assist(3500), Sleep(10_200)), Stalling(Assist(240), Sleep(10_660)),
			"GC better, assist better, main.decode better, step better", "Better: the run took 14.7 s before and 11.9 s after",
		},
		"an eightfold gain on a device that stays idle": {
			Stalling(Sleep(8000)).With(func(l *Loop) { l.Kernel = 10 }),
			Stalling(Sleep(990)).With(func(l *Loop) { l.Kernel = 10 }),
			"idle better, blocked better, main.read better, step better", "8.00 times as fast",
		},
		"a gain after the last kernel": {
			Stalling().With(func(l *Loop) { l.Tail = 6 }), Stalling().With(func(l *Loop) { l.Tail = 1.2 }), "",
			"Better: the run took 7.00 s before and 2.20 s after, which is 3.18 times as fast. " +
				"The time after the last work fell from 6.00 s to 1.20 s.",
		},
		"a gain beside a long end": {
			Stalling(Sleep(500)).With(func(l *Loop) { l.Tail = 20 }), Stalling().With(func(l *Loop) { l.Tail = 20 }),
			"idle better, blocked better, main.read better, step better",
			"Better: the work, from its first piece to its last, took 1.50 s before and 1.00 s after, " +
				"which is 1.50 times as fast. The whole run took 21.5 s and 21.0 s.",
		},
		"time that has only moved to the end": {
			Stalling(Sleep(500)), Stalling().With(func(l *Loop) { l.Tail = 0.5 }),
			"idle better, blocked better, main.read better, step better", "Partly better: the run took 1.50 s before and 1.50 s",
		},
		"a new stall": {
			Stalling(), Stalling(Sleep(500)), "idle worse, blocked worse, main.read worse, step worse",
			"Worse: the run took 1.00 s before and 1.50 s after, which is 1.50 times as long. " +
				"Of the causes, blocked rose",
		},
		"one stall for another": {
			Stalling(Assist(1000)), Stalling(Sleep(950)),
			"GC better, assist better, blocked worse, main.decode better, main.read worse", "No change in all: ",
		},
		"faster kernels": {
			Stalling(Sleep(500)), Stalling(Sleep(500)).With(func(l *Loop) { l.Kernel = 200 }), "step better",
			"2.14 times as fast. The GPU's busy time fell from 1.00 s to 200 ms.",
		},
		"slower kernels": {
			Stalling(Sleep(500)), Stalling(Sleep(500)).With(func(l *Loop) { l.Kernel = 4000 }), "step worse",
			"Worse: the run",
		},
		"the same work in larger batches": {
			Stalling(Sleep(500)), Stalling(Sleep(500)).With(func(l *Loop) { l.Kernel, l.Steps = 4000, 250 }),
			"idle better, blocked better, main.read better, step worse",
			"Better: the run took 1.50 s before and 1.13 s after",
		},
		"work that cannot be counted": {
			Stalling(Assist(3000), Sleep(500)),
			Stalling(Sleep(500)).With(func(l *Loop) { l.Kernel, l.Steps = 2000, 100 }),
			"idle better, GC better, assist better, blocked shifted, " +
				"main.decode better, main.read shifted, step better",
			"Shorter, if the work was the same: the run took 4.50 s before and 250 ms after.",
		},
		"hooks that saw little": {
			Stalling(Assist(1000)), Stalling(Assist(1000)).With(func(l *Loop) { l.Seen = 0.2 }),
			"GC unknown, assist unknown, unknown unknown, main.decode unknown", "No change beyond noise",
		},
		"a server": {
			Loop{Stalls: []Stall{Assist(3000)}, NoGPU: true}, Loop{Stalls: []Stall{Assist(10)}, NoGPU: true}, "idle unknown, GC unknown, step better",
			`3.96 times as fast. A range named "step" took 4.00 ms on average before, and 1.01 ms after. ` +
				`The garbage collector's share of it fell from 75.0% to 1.0%.`,
		},
		"too few ranges": {
			Loop{Steps: 2, Kernel: 100_000, NoGPU: true}, Loop{Steps: 2, Kernel: 500_000, NoGPU: true},
			"idle unknown, GC unknown, step unknown", "Worse: the run took 200 ms",
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := diffOf(c.before, c.after)
			if got := changes(d); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
			WantIn(t, verdictOf(d), c.verdict)
		})
	}
}

// Runs of one program differ by chance in every step, and by up to 20% as a whole.
func TestNoiseIsNoChange(t *testing.T) {
	const count = 30
	program := func(seed int, micros float64) *runs.Report {
		return Loop{Stalls: []Stall{Assist(micros), Sleep(300)}, Steps: 100 * (1 + seed%10), Seed: uint64(seed + 1)}.Report("")
	}
	var same []*runs.Report
	for seed := range count {
		same = append(same, program(seed, 1000))
	}
	var mistaken []string
	for i, a := range same {
		for _, b := range same[:i] {
			if d := between(a, b); changes(d) != "" || changeOf(d) != Noise {
				mistaken = append(mistaken, verdictOf(d))
			}
		}
		if got := between(a, program(count+i, 250)).GC.Share; got.Change != Better {
			t.Errorf("run %d against a quarter of the assists: got %+v, want better", i, got)
		}
	}
	if pairs := count * (count - 1) / 2; len(mistaken) > 0 {
		t.Errorf("got a change in %d of %d pairs of runs of one program: %q", len(mistaken), pairs, mistaken)
	}
}

// losing returns a report of a run with 10 s of work, which lost those seconds at one site. Each is one gap.
func losing(seconds map[profile.Cause][]float64) *runs.Report {
	r := Loop{Stalls: []Stall{Sleep(200)}, Kernel: 100_000, Steps: 100}.Report("")
	site, device := *r.Sites()[0][0], r.Devices[0]
	r.Samples, r.Worst, r.Ranges = nil, nil, nil
	for cause, gaps := range seconds {
		for _, gap := range gaps {
			s := new(site)
			s.Cause, s.IsGC, s.Outside, s.Time = cause, cause.IsGC(), "", int64(gap*1e9)
			r.Samples, r.Worst = append(r.Samples, s), append(r.Worst, &profile.WorstGap{Samples: profile.Samples{s}})
			r.Span.End, device.Span.End, device.Length = r.Span.End+s.Time, device.Span.End+s.Time, device.Length+s.Time
		}
	}
	return r
}

func TestSingleRunsGoByCauses(t *testing.T) {
	type lost = map[profile.Cause][]float64
	const running, blocked, throttled = profile.Running, profile.Blocked, profile.Throttled
	for name, c := range map[string]struct {
		before, after lost
		want          Change
		words         string
	}{
		"a cause falls fourteen-fold, and the whole by a sixth": {
			lost{running: {3.55}, blocked: {1, 1, 1}}, lost{running: {0.254}, blocked: {1, 1, 1.6}}, Better, "running fell from 3.55 s to 254 ms",
		},
		"that, on a crowded machine": {
			lost{running: {3.55}, throttled: {4}}, lost{running: {0.254}, throttled: {0.3}}, Better, "running fell from 3.55 s to 254 ms",
		},
		"the machine runs it half as long again": {lost{running: {4, 4}}, lost{running: {6, 6}}, Noise, "no cause that the program controls"},
		"the machine keeps it off the CPU":       {lost{running: {4}}, lost{running: {9}, throttled: {20}}, Unknown, "the machine's load differed"},
		"one slow read":                          {lost{blocked: {0.2, 0.2, 0.2}}, lost{blocked: {0.2, 0.2, 3}}, Noise, "No change beyond noise"},
		"all reads are slow":                     {lost{blocked: {0.1, 0.1, 0.1, 0.1}}, lost{blocked: {0.8, 0.8, 0.8, 0.8}}, Worse, "blocked rose"},
		"a long wait that is gone":               {lost{blocked: {3}}, nil, Better, "blocked fell"},
	} {
		if d := between(losing(c.before), losing(c.after)); changeOf(d) != c.want || !strings.Contains(verdictOf(d), c.words) {
			t.Errorf("%s: got %s, want it %s, and %q", name, verdictOf(d), c.want, c.words)
		}
	}
}

// On a machine that could make a cause three times as long by itself, the bytes show that the program did.
func TestAllocationBearsOutTheGC(t *testing.T) {
	run := func(seconds float64, allocated uint64) *runs.Report {
		r := losing(map[profile.Cause][]float64{profile.Assist: slices.Repeat([]float64{seconds}, 20), profile.Running: {1}, profile.Throttled: {2}})
		r.Processes[0].Overhead = &profile.Overhead{Allocated: allocated}
		return r
	}
	for allocated, want := range map[uint64]Change{1e9: Noise, 3e9: Worse} {
		if d := between(run(0.1, 1e9), run(0.3, allocated)); changeOf(d) != want {
			t.Errorf("with %d bytes after: got %s, want it %s", allocated, verdictOf(d), want)
		}
	}
}

// sideOf has a run for each factor, by which its stall and its kernel are longer.
func sideOf(t *testing.T, factors ...float64) *Side {
	t.Helper()
	side, err := NewSide("runs", runs.Map(factors, func(factor float64) runs.Run {
		return runs.Run{Loop{Stalls: []Stall{Assist(1000 * factor)}, Kernel: 1000 * factor, Steps: 50}.Report("run")}
	})...)
	if err != nil {
		t.Fatal(err)
	}
	return side
}

func TestSeveralRuns(t *testing.T) {
	usual := sideOf(t, 0.98, 0.99, 1, 1.01, 1.02)
	for name, c := range map[string]struct {
		after *Side
		want  Change
		words string
	}{
		"a tenth longer": {
			sideOf(t, 1.08, 1.09, 1.1, 1.11, 1.12), Worse,
			"1.10 times as long. Those are the medians of 5 and 5 runs, " +
				"and the time changed by +6.9% to +13.1% (95% confidence).",
		},
		"that, and one run disturbed":  {sideOf(t, 1.08, 1.09, 1.1, 1.11, 3), Worse, "1.10 times as long"},
		"the same":                     {sideOf(t, 0.985, 0.995, 1.005, 1.015, 1.025), Noise, "No change beyond noise"},
		"longer, but far apart":        {sideOf(t, 0.7, 0.9, 1.4, 1.5, 1.6), Noise, "No change beyond noise"},
		"one run that is much shorter": {sideOf(t, 0.5), Better, "2.00 times as fast. The"},
		"one run a tenth longer":       {sideOf(t, 1.1), Noise, "no cause that the program controls"},
	} {
		d := Of(usual, c.after)
		if changeOf(d) != c.want || d.Causes[0].Time.Change != c.want || d.Sites[0].Time.Change != c.want {
			t.Errorf("%s: got %s (%s), want the run, its cause and its site %s", name, verdictOf(d), changes(d), c.want)
		}
		WantIn(t, verdictOf(d), c.words)
		if claims := strings.Contains(verdictOf(d), "confidence"); claims != (len(c.after.Runs) > 1) {
			t.Errorf("%s: got %s, want a confidence only from several runs a side", name, verdictOf(d))
		}
	}
}

func TestRunsOfOtherPrograms(t *testing.T) {
	if _, err := NewSide("", runs.Run{Loop{Steps: 5}.Report("")}, runs.Run{Loop{Steps: 5, NoGPU: true}.Report("")}); err == nil {
		t.Error("got a side of a run with work and one without, want an error")
	}
}

func TestRunOfSeveralProcesses(t *testing.T) {
	side, _ := NewSide("", runs.Run{Loop{Steps: 100, NoGPU: true}.Report("parent"), Loop{Steps: 10}.Report("child")})
	d := Of(side, side)
	if got := length(d.Whole.Before) + ", " + length(d.Working.Before); got != "100 ms, 10.0 ms" || !d.HasSameWork() {
		t.Errorf("got %s, want the child's 10 ms of work in the parent's 100 ms", got)
	}
}

func fixture(t *testing.T, name, between string) *runs.Report {
	t.Helper()
	r, err := load.File(t.Context(), testenv.Export(t, name), load.Options{})
	if err != nil {
		t.Fatal(err)
	}
	f := analysis.Analyze(r, analysis.Options{MinGap: analysis.DefaultMinGap, Between: between})
	return runs.NewReport(name, f)
}

// On a GPU, locking the launcher to its thread made no difference to these planted stalls.
func TestRealRuns(t *testing.T) {
	for _, plant := range []string{"assist", "compute", "forced", "innocent", "producer", "sleep"} {
		d := between(fixture(t, plant+"-pinned", ""), fixture(t, plant+"-unpinned", ""))
		if d.Idle.Share.Change != Noise || d.GC.Share.Change != Noise || changeOf(d) != Noise {
			t.Errorf("%s: got %s, want no change", plant, verdictOf(d))
		}
	}
	d := between(fixture(t, "gcstall", ""), fixture(t, "gcstall", "prepare"))
	if d.Idle.Share.Change != Unknown || d.HasSameWork() {
		t.Errorf("a GPU against ranges: got %s, want unknown", d.Idle.Share.Change)
	}
	WantIn(t, strings.Join(d.Notes(), " "), "do not compare")
}

func TestDiffOutput(t *testing.T) {
	const hostile = "main.\x1b[2J\u009b\n"
	d := diffOf(Stalling(Stall{Kind: model.Assist, Micros: 900, Function: hostile, Line: 3}), Stalling(Sleep(900)).With(func(l *Loop) { l.Seen = 0.1 }))
	var text, document bytes.Buffer
	if err := cmp.Or(d.Text(&text), d.JSON(&document)); err != nil {
		t.Fatal(err)
	}
	for _, out := range []string{text.String(), document.String()} {
		if strings.ContainsAny(out, "\x1b\u009b") {
			t.Errorf("got control characters, want them spelled out:\n%q", out)
		}
	}
	var got struct {
		Idle  jsonDelta `json:"idle_share"`
		GC    jsonDelta `json:"gc_share"`
		Sites []jsonSite
	}
	if err := json.Unmarshal(document.Bytes(), &got); err != nil {
		t.Fatal(err)
	}
	site := got.Sites[slices.IndexFunc(got.Sites, func(s jsonSite) bool { return s.Cause == "assist" })]
	const want = "0.47 0.47 noise 0.47 <nil> <nil> true 3"
	if got := fmt.Sprintf("%.2f %.2f %s %.2f %v %v %t %d", *got.Idle.Before, *got.Idle.After, *got.Idle.Change,
		*got.GC.Before, got.GC.After, got.GC.Change, site.Function == hostile, *site.LineBefore); got != want {
		t.Errorf("got %s, want %s, in\n%s", got, want, &document)
	}
}
