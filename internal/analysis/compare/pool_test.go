package compare

import (
	"math"
	"strings"
	"testing"
)

// poolOf has a run for each factor, by which its stall and its kernel are longer.
func poolOf(t *testing.T, factors ...float64) *Run {
	t.Helper()
	pool, err := Pool("runs", list(factors, func(factor float64) *Run {
		return loop{stalls: []stall{assist(1000 * factor)}, kernel: 1000 * factor, steps: 50}.run("run")
	}))
	if err != nil {
		t.Fatal(err)
	}
	return pool
}

func TestSeveralRuns(t *testing.T) {
	usual := poolOf(t, 0.98, 0.99, 1, 1.01, 1.02)
	for name, c := range map[string]struct {
		after *Run
		want  Change
		words string
	}{
		"a tenth longer": {
			poolOf(t, 1.08, 1.09, 1.1, 1.11, 1.12), Worse,
			"1.10 times as long. Those are the medians of 5 and 5 runs, " +
				"and the time changed by +6.9% to +13.1% (95% confidence).",
		},
		"that, and one run disturbed":  {poolOf(t, 1.08, 1.09, 1.1, 1.11, 3), Worse, "1.10 times as long"},
		"the same":                     {poolOf(t, 0.985, 0.995, 1.005, 1.015, 1.025), Noise, "No change beyond noise"},
		"longer, but far apart":        {poolOf(t, 0.7, 0.9, 1.4, 1.5, 1.6), Noise, "No change beyond noise"},
		"one run that is much shorter": {poolOf(t, 0.5), Better, "2.00 times as fast. The"},
		"one run a tenth longer":       {poolOf(t, 1.1), Noise, "single runs can differ by"},
	} {
		d := NewDiff(usual, c.after)
		if d.Change() != c.want || d.Causes[0].Time.Change != c.want || d.Sites[0].Time.Change != c.want {
			t.Errorf("%s: got %s (%s), want the run, its cause and its site %s", name, d.Verdict(), changes(d), c.want)
		}
		wantIn(t, d.Verdict(), c.words)
		if claims := strings.Contains(d.Verdict(), "confidence"); claims != (len(c.after.runs()) > 1) {
			t.Errorf("%s: got %s, want a confidence only from several runs a side", name, d.Verdict())
		}
	}
}

func TestGateOnSeveralRuns(t *testing.T) {
	side := func(micros float64) *Run {
		pool, _ := Pool("", list([]float64{0, 1, 2, 3}, func(more float64) *Run {
			return loop{stalls: []stall{assist(micros + more)}, steps: 50}.run("")
		}))
		return pool
	}
	// One run a side cannot tell this from noise.
	if got, sentence := NewDiff(side(250), side(290)).CheckGrowth(0.01); got != Over {
		t.Errorf("got outcome %d (%s), want it over the budget", got, sentence)
	}
}

func TestPoolRefusesOtherPrograms(t *testing.T) {
	if _, err := Pool("", []*Run{loop{steps: 5}.run(""), loop{steps: 5, noGPU: true}.run("")}); err == nil {
		t.Error("got a pool of a run with work and one without, want an error")
	}
}

func TestPrincipal(t *testing.T) {
	parent, child := loop{steps: 100, noGPU: true}.run("parent"), loop{steps: 10}.run("child")
	got := Principal([]*Run{parent, child})
	if got.Name != "child" || math.Abs(float64(got.clock.whole)-100e6) > 1e6 {
		t.Errorf("got %s for %d ns, want the child's work in the parent's 100 ms", got.Name, got.clock.whole)
	}
}
