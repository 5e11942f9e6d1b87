package compare

import (
	"strings"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

func TestBudget(t *testing.T) {
	clean, slow, slower := stalling(sleep(1000)).run("clean"), stalling(assist(250)).run("slow"), stalling(assist(1000)).run("slower")
	blind := loop{stalls: []stall{sleep(1000)}, seen: 0.8}.run("blind")
	for name, c := range map[string]struct {
		runs     []*Run
		budget   float64
		want     Outcome
		sentence string
	}{
		"idle, but not for the GC":  {[]*Run{clean}, 0, Within, ""},
		"just within":               {[]*Run{slow}, 0.2, Within, ""},
		"just over":                 {[]*Run{slow}, 0.19, Over, "the GC's share is 19.9"},
		"unknown time that fits":    {[]*Run{blind}, 0.11, Within, ""},
		"unknown time that may not": {[]*Run{blind}, 0.09, Undecided, "between 0.00% and 10."},
		"no work":                   {[]*Run{loop{noGPU: true}.run("")}, 1, Undecided, "no GPU work"},
		"the worst of several":      {[]*Run{clean, blind, slower, slow}, 0.05, Over, "share in slower is 49.9"},
		"one of several is blind":   {[]*Run{clean, blind}, 0.05, Undecided, "share in blind"},
		"a parent with no work":     {[]*Run{clean, loop{noGPU: true}.run("")}, 0.05, Within, ""},
		"a rank that lost its work": {[]*Run{clean, loop{lostWork: true}.run("lost")}, 0.05, Undecided, "in lost"},
		"inside the work": {
			[]*Run{loop{stalls: []stall{assist(1000)}, noGPU: true, between: "step"}.run("")}, 0.05, Over, `share of the ranges named "step" is 49.9`,
		},
	} {
		if got, sentence := CheckBudget(c.runs, c.budget); got != c.want {
			t.Errorf("%s: got outcome %d (%s), want %d", name, got, sentence, c.want)
		} else {
			wantIn(t, sentence, c.sentence)
		}
	}
}

func TestGrowth(t *testing.T) {
	base, server := stalling(assist(250)), loop{stalls: []stall{assist(10)}, noGPU: true, between: "step"}
	for name, c := range map[string]struct {
		before, after loop
		budget        float64
		want          Outcome
		sentence      string
	}{
		"the same":                {base, base, 0, Within, ""},
		"less":                    {base, stalling(), 0, Within, ""},
		"points, not percent":     {base, stalling(assist(1000)), 0.31, Within, ""},
		"over":                    {base, stalling(assist(1000)), 0.29, Over, "grew by 29.9"},
		"over, but only by noise": {base, stalling(assist(290)), 0.01, Undecided, "noise alone"},
		"hidden after":            {base, base.with(func(l *loop) { l.stalls, l.seen = []stall{sleep(1000)}, 0.1 }), 0.05, Undecided, "unknown cause"},
		"hidden before":           {base.with(func(l *loop) { l.seen = 0.1 }), base, 0.05, Undecided, "unknown cause"},
		"over whatever is hidden": {base.with(func(l *loop) { l.seen = 0.9 }), stalling(assist(1000)), 0.05, Over, "over the budget of 5"},
		"inside the work":         {server, server.with(func(l *loop) { l.stalls = []stall{assist(1000)} }), 0.05, Over, `ranges named "step" grew`},
	} {
		if got, sentence := diffOf(c.before, c.after).CheckGrowth(c.budget); got != c.want {
			t.Errorf("%s: got outcome %d (%s), want %d", name, got, sentence, c.want)
		} else {
			wantIn(t, sentence, c.sentence)
		}
	}
}

func TestGatesWithOtherCycles(t *testing.T) {
	// The GC's share is 20% in all of these.
	paced := func(alone float64) *Run {
		r := stalling(assist(250)).run("run")
		r.Pace = profile.Pace{Cycles: 100, Alone: alone, Marking: 0.2}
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
		if got, sentence := CheckBudget([]*Run{paced(c.alone)}, c.budget); got != c.want {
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
		d := diffOf(stalling(assist(250)), stalling(assist(250)))
		d.Before.Pace, d.After.Pace = paced(c.before).Pace, paced(c.after).Pace
		if got, sentence := d.CheckGrowth(0.02); got != c.want {
			t.Errorf("%s: got outcome %d (%s), want %d", name, got, sentence, c.want)
		}
	}
}

func TestGateIgnoresMinGap(t *testing.T) {
	coarse := func(l loop) *Run {
		return NewRun("", analysis.Analyze(l.findings().Report, analysis.Options{MinGap: 50 * time.Millisecond}))
	}
	clean, slow := coarse(stalling(sleep(1000))), coarse(stalling(assist(1000)))
	if got, sentence := CheckBudget([]*Run{slow}, 0.1); got != Over {
		t.Errorf("got outcome %d (%s), want it over the budget", got, sentence)
	}
	if got, sentence := CheckBudget([]*Run{clean}, 0); got != Within {
		t.Errorf("got outcome %d (%s), want it within the budget", got, sentence)
	}
	if got, sentence := NewDiff(clean, slow).CheckGrowth(0.1); got != Over {
		t.Errorf("got outcome %d (%s), want the growth over the budget", got, sentence)
	}
}

func TestGrowthInAnotherProcess(t *testing.T) {
	job := func(worker ...stall) *Run {
		return Principal([]*Run{stalling(assist(3000)).run("main"), loop{stalls: worker, steps: 200}.run("worker")})
	}
	got, sentence := NewDiff(job(), job(assist(1000))).CheckGrowth(0.05)
	if got != Over || !strings.Contains(sentence, "in worker grew") {
		t.Errorf("got outcome %d (%s), want the worker over the budget", got, sentence)
	}
	if got, sentence := NewDiff(job(assist(1000)), job(assist(1000))).CheckGrowth(0); got != Within {
		t.Errorf("got outcome %d (%s), want it within the budget", got, sentence)
	}
}
