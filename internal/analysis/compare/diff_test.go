package compare

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/load"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

func diffOf(before, after loop) *Diff { return NewDiff(before.run("a"), after.run("b")) }

// changes lists every row of the text that is not noise.
func changes(d *Diff) string {
	var rows []string
	add := func(name string, delta Delta) {
		if delta.Change != Noise {
			rows = append(rows, name+" "+string(delta.Change))
		}
	}
	add("idle", d.shown(d.Idle, d.Times.Idle))
	add("GC", d.shown(d.GC, d.Times.GC))
	for _, c := range d.Causes {
		add(c.Cause, d.shown(c.Delta, c.Time))
	}
	for _, s := range d.Sites {
		add(s.Site().Function, d.shown(s.Delta, s.Time))
	}
	for _, r := range d.Ranges {
		add(r.Name, r.Delta)
	}
	return strings.Join(rows, ", ")
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("got %s\nwant %q in it", text, part)
		}
	}
}

func TestChanges(t *testing.T) {
	closure := func(name string, line int) stall {
		return stall{kind: model.Assist, micros: 800, function: name, line: line}
	}
	for name, c := range map[string]struct {
		before, after loop
		want, verdict string
	}{
		"a run ten times as long":  {stalling(assist(800)), stalling(assist(800)).with(func(l *loop) { l.steps = 10_000 }), "", "No change beyond noise"},
		"lines and closures moved": {stalling(closure("main.main.func1", 10)), stalling(closure("main.main.func3.1", 55)), "", "No change"},
		"a fix that leaves another stall": {
			stalling(assist(3000), sleep(500)), stalling(sleep(500)),
			"idle better, GC better, assist better, main.decode better, step better",
			"Better: the run took 4.50 s before and 1.50 s after, which is 3.00 times as fast. " +
				"The garbage collector's time fell from 3.00 s to 0 ns. The largest change is in main.decode",
		},
		"that fix, in a longer run": {
			stalling(assist(3000), sleep(500)), stalling(sleep(500)).with(func(l *loop) { l.steps = 4000 }),
			"idle better, GC better, assist better, main.decode better, step better",
			`Better: each range named "step" took 4.50 ms before and 1.50 ms after, which is 3.00 times as fast. ` +
				"The runs did 1000 and 4000 of those, and took 4.50 s and 6.00 s in all.",
		},
		"a gain that is less than a run may drift": {
			stalling(assist(3500), sleep(10_200)), stalling(assist(240), sleep(10_660)),
			"GC better, assist better, main.decode better", "Better: the run took 14.7 s before and 11.9 s after",
		},
		"an eightfold gain on a device that stays idle": {
			stalling(sleep(8000)).with(func(l *loop) { l.kernel = 10 }),
			stalling(sleep(990)).with(func(l *loop) { l.kernel = 10 }),
			"idle better, blocked better, main.read better, step better", "8.00 times as fast",
		},
		"a gain after the last kernel": {
			stalling().with(func(l *loop) { l.tail = 6 }), stalling().with(func(l *loop) { l.tail = 1.2 }), "",
			"Better: the run took 7.00 s before and 2.20 s after, which is 3.18 times as fast. " +
				"The time after the last work fell from 6.00 s to 1.20 s.",
		},
		"a gain beside a long end": {
			stalling(sleep(500)).with(func(l *loop) { l.tail = 20 }), stalling().with(func(l *loop) { l.tail = 20 }),
			"idle better, blocked better, main.read better, step better",
			"Better: the work, from its first piece to its last, took 1.50 s before and 1.00 s after, " +
				"which is 1.50 times as fast. The whole run took 21.5 s and 21.0 s.",
		},
		"time that has only moved to the end": {
			stalling(sleep(500)), stalling().with(func(l *loop) { l.tail = 0.5 }),
			"idle better, blocked better, main.read better, step better", "Partly better: the run took 1.50 s before and 1.50 s",
		},
		"a new stall": {
			stalling(), stalling(sleep(500)), "idle worse, blocked worse, main.read worse, step worse",
			"Worse: the run took 1.00 s before and 1.50 s after, which is 1.50 times as long. " +
				"Of the causes, blocked rose",
		},
		"one stall for another": {
			stalling(assist(1000)), stalling(sleep(950)),
			"GC better, assist better, blocked worse, main.decode better, main.read worse", "No change in all: ",
		},
		"faster kernels": {
			stalling(sleep(500)), stalling(sleep(500)).with(func(l *loop) { l.kernel = 200 }), "step better",
			"2.14 times as fast. The GPU's busy time fell from 1.00 s to 200 ms.",
		},
		"slower kernels": {
			stalling(sleep(500)), stalling(sleep(500)).with(func(l *loop) { l.kernel = 4000 }), "step worse",
			"Worse: the run",
		},
		"the same work in larger batches": {
			stalling(sleep(500)), stalling(sleep(500)).with(func(l *loop) { l.kernel, l.steps = 4000, 250 }),
			"idle better, blocked better, main.read better, step worse",
			"Better: the run took 1.50 s before and 1.13 s after",
		},
		"work that cannot be counted": {
			stalling(assist(3000), sleep(500)),
			stalling(sleep(500)).with(func(l *loop) { l.kernel, l.steps = 2000, 100 }),
			"idle better, GC better, assist better, blocked shifted, " +
				"main.decode better, main.read shifted, step better",
			"Shorter, if the work was the same: the run took 4.50 s before and 250 ms after.",
		},
		"hooks that saw little": {
			stalling(assist(1000)), stalling(assist(1000)).with(func(l *loop) { l.seen = 0.2 }),
			"GC unknown, assist unknown, unknown unknown, main.decode unknown", "No change beyond noise",
		},
		"a server": {
			loop{stalls: []stall{assist(3000)}, noGPU: true}, loop{stalls: []stall{assist(10)}, noGPU: true}, "idle unknown, GC unknown, step better",
			`3.96 times as fast. A range named "step" took 4.00 ms on average before, and 1.01 ms after. ` +
				`The garbage collector's share of it fell from 75.0% to 1.0%.`,
		},
		"too few ranges": {
			loop{steps: 2, noGPU: true}, loop{steps: 2, kernel: 5000, noGPU: true},
			"idle unknown, GC unknown, step unknown", "Worse: the run took 2.00 ms",
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := diffOf(c.before, c.after)
			if got := changes(d); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
			wantIn(t, d.Verdict(), c.verdict)
		})
	}
}

// Runs of one program differ by chance in every step, and by up to 20% as a whole.
func TestNoiseIsNoChange(t *testing.T) {
	const runs = 30
	program := func(seed int, micros float64) *Run {
		return loop{stalls: []stall{assist(micros), sleep(300)}, steps: 100 * (1 + seed%10), seed: uint64(seed + 1)}.run("")
	}
	var same []*Run
	for seed := range runs {
		same = append(same, program(seed, 1000))
	}
	var mistaken []string
	for i, a := range same {
		for _, b := range same[:i] {
			if d := NewDiff(a, b); changes(d) != "" || d.Change() != Noise {
				mistaken = append(mistaken, d.Verdict())
			}
		}
		if got := NewDiff(a, program(runs+i, 250)).GC; got.Change != Better {
			t.Errorf("run %d against a quarter of the assists: got %+v, want better", i, got)
		}
	}
	// The two differences together can pass the allowance of 25%, so one pair in a hundred may be mistaken.
	if pairs := runs * (runs - 1) / 2; len(mistaken) > pairs/100 {
		t.Errorf("got a change in %d of %d pairs of runs of one program: %q", len(mistaken), pairs, mistaken)
	}
}

func TestHiccups(t *testing.T) {
	run := func(usual, once int64) Amount {
		var s profile.Slices
		for i := range s {
			s[i] = usual
		}
		s[3], s[4] = once, once
		return shareOf(&s, parts*1000)
	}
	if got := shareDelta(run(20, 20), run(21, 1000), 0); got.Change != Noise {
		t.Errorf("one long stall in one of the runs: got %+v, want noise", got)
	}
	if got := shareDelta(run(0, 0), run(50, 1000), 0); got.Change != Worse {
		t.Errorf("that, and a steady loss: got %+v, want worse", got)
	}
}

// A checkpoint that falls into every other part is no chance.
func TestRegularStalls(t *testing.T) {
	run := func(ns int64) Amount {
		var s profile.Slices
		for i := 0; i < parts; i += 2 {
			s[i] = ns
		}
		return shareOf(&s, parts*1000)
	}
	if got := shareDelta(run(800), run(400), 0); got.Change != Better {
		t.Errorf("half as long: got %+v, want better", got)
	}
}

func TestPhases(t *testing.T) {
	run := func(first, then int64) Amount {
		var s profile.Slices
		for i := range s {
			s[i] = []int64{first, then}[2*i/parts]
		}
		return shareOf(&s, parts*1000)
	}
	if got := shareDelta(run(900, 200), run(780, 80), 0); got.Change != Better {
		t.Errorf("less in both phases: got %+v, want better", got)
	}
}

func TestBusyMachine(t *testing.T) {
	before, after := stalling(assist(500)).run("a"), stalling(assist(1200)).run("b")
	after.crowding = 0.6
	d := NewDiff(before, after)
	if got := d.Ranges[0]; got.Change != Noise {
		t.Errorf("a step that took half as long again: got %+v, want noise", got)
	}
	wantIn(t, d.Verdict(), "Cannot tell", "the machine's load")
	wantIn(t, strings.Join(d.Notes(), " "), "0.0% of the CPU time that it wanted before, and 60.0% after")
	after.crowding = 1
	if got := NewDiff(after, stalling().run("fixed")).GC; got.Change != Better {
		t.Errorf("a stall that is gone: got %+v, want better on any machine", got)
	}
}

func fixture(t *testing.T, name string, options analysis.Options) *Run {
	t.Helper()
	return NewRun(name, findings(t, name, options))
}

func findings(t *testing.T, name string, options analysis.Options) *analysis.Findings {
	t.Helper()
	r, err := load.File(t.Context(), testenv.Export(t, name), load.Options{})
	if err != nil {
		t.Fatal(err)
	}
	options.MinGap = analysis.DefaultMinGap
	return analysis.Analyze(r, options)
}

// On a GPU, locking the launcher to its thread made no difference to these planted stalls.
func TestRealRuns(t *testing.T) {
	for _, plant := range []string{"assist", "compute", "forced", "innocent", "producer", "sleep"} {
		d := NewDiff(fixture(t, plant+"-pinned", analysis.Options{}), fixture(t, plant+"-unpinned", analysis.Options{}))
		if d.Idle.Change != Noise || d.GC.Change != Noise || d.Change() != Noise {
			t.Errorf("%s: got %s, want no change", plant, d.Verdict())
		}
	}
	gpu, ranges := fixture(t, "gcstall", analysis.Options{}), fixture(t, "gcstall", analysis.Options{Between: "prepare"})
	d := NewDiff(gpu, ranges)
	if outcome, _ := d.CheckGrowth(1); d.Idle.Change != Unknown || outcome != Undecided {
		t.Errorf("a GPU against ranges: got %s and outcome %d, want unknown and undecided", d.Idle.Change, outcome)
	}
	wantIn(t, strings.Join(d.Notes(), " "), "do not compare")
}

func TestDiffOutput(t *testing.T) {
	const hostile = "main.\x1b[2J\u009b\n"
	d := diffOf(stalling(stall{kind: model.Assist, micros: 900, function: hostile, line: 3}), stalling(sleep(900)).with(func(l *loop) { l.seen = 0.1 }))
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
		Sites []jsonSiteDelta
	}
	if err := json.Unmarshal(document.Bytes(), &got); err != nil {
		t.Fatal(err)
	}
	const want = "0.47 0.47 noise 0.47 <nil> <nil> true 3"
	if got := fmt.Sprintf("%.2f %.2f %s %.2f %v %v %t %d", *got.Idle.Before, *got.Idle.After, *got.Idle.Change,
		*got.GC.Before, got.GC.After, got.GC.Change, got.Sites[0].Function == hostile, *got.Sites[0].LineBefore); got != want {
		t.Errorf("got %s, want %s, in\n%s", got, want, &document)
	}
}
