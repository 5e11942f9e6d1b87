package gate

import (
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/diff"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/runs"
	. "github.com/gonvtx/gonvtx/internal/analysis/runs/runstest"
	"github.com/gonvtx/gonvtx/internal/event"
)

func diffOf(before, after runs.Run) *diff.Diff {
	a, _ := diff.NewSide("a", before)
	b, _ := diff.NewSide("b", after)
	return diff.Of(a, b)
}

// expect returns a function that takes what a gate found.
func expect(t *testing.T, want Outcome, parts ...string) func(Outcome, string) {
	return func(got Outcome, sentence string) {
		t.Helper()
		if got != want {
			t.Errorf("got outcome %d (%s), want %d", got, sentence, want)
		}
		WantIn(t, sentence, parts...)
	}
}

func TestBudget(t *testing.T) {
	clean, slow, slower := Stalling(Sleep(1000)).Report("clean"), Stalling(Assist(250)).Report("slow"), Stalling(Assist(1000)).Report("slower")
	blind := Loop{Stalls: []Stall{Sleep(1000)}, Seen: 0.8}.Report("blind")
	for name, c := range map[string]struct {
		runs     runs.Run
		budget   float64
		want     Outcome
		sentence string
	}{
		"idle, but not for the GC":  {runs.Run{clean}, 0, Within, ""},
		"just within":               {runs.Run{slow}, 0.2, Within, ""},
		"just over":                 {runs.Run{slow}, 0.19, Over, "the GC's share is 19.9"},
		"unknown time that fits":    {runs.Run{blind}, 0.11, Within, ""},
		"unknown time that may not": {runs.Run{blind}, 0.09, Undecided, "between 0.00% and 10."},
		"no work":                   {runs.Run{Loop{NoGPU: true}.Report("")}, 1, Undecided, "no GPU work"},
		"the worst of several":      {runs.Run{clean, blind, slower, slow}, 0.05, Over, "share in slower is 49.9"},
		"one of several is blind":   {runs.Run{clean, blind}, 0.05, Undecided, "share in blind"},
		"a parent with no work":     {runs.Run{clean, Loop{NoGPU: true}.Report("")}, 0.05, Within, ""},
		"a rank that lost its work": {runs.Run{clean, Loop{LostWork: true}.Report("lost")}, 0.05, Undecided, "lost cannot show"},
		"inside the work": {
			runs.Run{Loop{Stalls: []Stall{Assist(1000)}, NoGPU: true, Between: "step"}.Report("")}, 0.05, Over, `share of the ranges named "step" is 49.9`,
		},
	} {
		if got, sentence := Budget(c.runs, c.budget); got != c.want {
			t.Errorf("%s: got outcome %d (%s), want %d", name, got, sentence, c.want)
		} else {
			WantIn(t, sentence, c.sentence)
		}
	}
}

func TestGrowth(t *testing.T) {
	base, server := Stalling(Assist(250)), Loop{Stalls: []Stall{Assist(10)}, NoGPU: true, Between: "step"}
	for name, c := range map[string]struct {
		before, after Loop
		budget        float64
		want          Outcome
		sentence      string
	}{
		"the same":                {base, base, 0, Within, ""},
		"less":                    {base, Stalling(), 0, Within, ""},
		"points, not percent":     {base, Stalling(Assist(1000)), 0.31, Within, ""},
		"over":                    {base, Stalling(Assist(1000)), 0.29, Over, "grew by 29.9"},
		"over, but only by noise": {base, Stalling(Assist(290)), 0.01, Undecided, "noise alone"},
		"hidden after":            {base, base.With(func(l *Loop) { l.Stalls, l.Seen = []Stall{Sleep(1000)}, 0.1 }), 0.05, Undecided, "unknown cause"},
		"hidden before":           {base.With(func(l *Loop) { l.Seen = 0.1 }), base, 0.05, Undecided, "unknown cause"},
		"over whatever is hidden": {base.With(func(l *Loop) { l.Seen = 0.9 }), Stalling(Assist(1000)), 0.05, Over, "over the budget of 5"},
		"inside the work":         {server, server.With(func(l *Loop) { l.Stalls = []Stall{Assist(1000)} }), 0.05, Over, `ranges named "step" grew`},
	} {
		if got, sentence := Growth(diffOf(runs.Run{c.before.Report("a")}, runs.Run{c.after.Report("b")}), c.budget); got != c.want {
			t.Errorf("%s: got outcome %d (%s), want %d", name, got, sentence, c.want)
		} else {
			WantIn(t, sentence, c.sentence)
		}
	}
}

func TestGatesWithOtherCycles(t *testing.T) {
	// The GC's share is 20% in all of these.
	paced := func(alone float64) *runs.Report {
		r := Stalling(Assist(250)).Report("run")
		r.Processes[0].Pace = profile.Pace{Cycles: 100, Alone: alone, Marking: 0.2}
		return r
	}
	for name, c := range map[string]struct {
		alone, budget float64
		want          Outcome
	}{
		"far fewer":                    {400, 1, Undecided},
		"far fewer, and over":          {400, 0.1, Over},
		"a few fewer, with room":       {125, 0.26, Within},
		"a few fewer, without room":    {125, 0.24, Undecided},
		"no more than chance explains": {108, 0.2, Within},
		"more":                         {50, 0.2, Within},
	} {
		if got, sentence := Budget(runs.Run{paced(c.alone)}, c.budget); got != c.want {
			t.Errorf("%s: got outcome %d (%s), want %d", name, got, sentence, c.want)
		}
	}
	for name, c := range map[string]struct {
		before, after float64
		want          Outcome
	}{
		"far fewer before":    {400, 100, Undecided},
		"far fewer after":     {100, 400, Undecided},
		"a few fewer in both": {125, 125, Within},
		"a few fewer after":   {100, 125, Undecided},
	} {
		if got, sentence := Growth(diffOf(runs.Run{paced(c.before)}, runs.Run{paced(c.after)}), 0.02); got != c.want {
			t.Errorf("%s: got outcome %d (%s), want %d", name, got, sentence, c.want)
		}
	}
}

func TestMinGapDecidesNothing(t *testing.T) {
	for _, minGap := range []time.Duration{time.Nanosecond, 50 * time.Millisecond} {
		run := func(stall Stall) runs.Run { return runs.Run{Loop{Stalls: []Stall{stall}, MinGap: minGap}.Report("")} }
		expect(t, Over, "is 49.9")(Budget(run(Assist(1000)), 0.1))
		expect(t, Within)(Budget(run(Sleep(1000)), 0))
		expect(t, Within)(Budget(run(Assist(50)), 0))
		expect(t, Over, "grew by 49.9")(Growth(diffOf(run(Sleep(1000)), run(Assist(1000))), 0.1))
	}
}

func TestGrowthInAnotherProcess(t *testing.T) {
	job := func(worker ...Stall) runs.Run {
		return runs.Run{Stalling(Assist(3000)).Report("main"), Loop{Stalls: worker, Steps: 200}.Report("worker")}
	}
	expect(t, Over, "in worker grew")(Growth(diffOf(job(), job(Assist(1000))), 0.05))
	expect(t, Within)(Growth(diffOf(job(Assist(1000)), job(Assist(1000))), 0))
	lost := runs.Run{job()[0], Loop{LostWork: true}.Report("worker")}
	expect(t, Undecided, "was not recorded")(Growth(diffOf(job(), lost), 0.05))
}

func TestGrowthInsideTheWorkOfAnotherProcess(t *testing.T) {
	server := func(name string, stall Stall) *runs.Report {
		return Loop{Stalls: []Stall{stall}, NoGPU: true, Between: "step"}.Report(name)
	}
	job := func(worker Stall) runs.Run { return runs.Run{server("main", Assist(3000)), server("worker", worker)} }
	expect(t, Over, `ranges named "step" grew`)(Growth(diffOf(job(Assist(10)), job(Assist(1000))), 0.05))
	expect(t, Within)(Growth(diffOf(job(Assist(1000)), job(Assist(1000))), 0))
	withParent := runs.Run{server("main", Assist(3000)), {Name: "parent", Profile: &profile.Profile{Coverage: profile.Coverage{Complete: true}}}}
	expect(t, Within)(Growth(diffOf(withParent, job(Assist(3000))), 0.05))
}

func TestRankThatNothingWatched(t *testing.T) {
	calling := func(l Loop, name, function string) *runs.Report {
		r := l.Report(name)
		calls := &profile.Sample{Kind: profile.Calls, PID: r.Processes[0].PID, Site: profile.Site{Cause: profile.Native}}
		calls.Stack = event.Stack{{Function: "main._Cfunc_f", Origin: event.System}, {Function: function, Origin: event.MainModule}}
		r.Samples = append(r.Samples, calls)
		return r
	}
	worker := calling(Stalling(), "rank0", "main.launch")
	expect(t, Undecided, "rank1 cannot show")(Budget(runs.Run{worker, calling(Loop{NoGPU: true}, "rank1", "main.launch")}, 0.05))
	expect(t, Within)(Budget(runs.Run{worker, calling(Loop{NoGPU: true}, "helper", "main.decode")}, 0.05))
}

func TestSeveralRuns(t *testing.T) {
	side := func(micros float64) *diff.Side {
		s, _ := diff.NewSide("", runs.Map([]float64{0, 1, 2, 3}, func(more float64) runs.Run {
			return runs.Run{Loop{Stalls: []Stall{Assist(micros + more)}, Steps: 50}.Report("")}
		})...)
		return s
	}
	// One run a side cannot tell this from noise.
	expect(t, Over)(Growth(diff.Of(side(250), side(290)), 0.01))
}
