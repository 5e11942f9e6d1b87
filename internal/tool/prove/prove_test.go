package prove

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/gate"
	"github.com/gonvtx/gonvtx/internal/analysis/samples"
	"github.com/gonvtx/gonvtx/internal/tool/child"
	"github.com/gonvtx/gonvtx/internal/tool/console"
	"github.com/gonvtx/gonvtx/internal/tool/trial"
	"github.com/gonvtx/gonvtx/internal/tool/trial/trialtest"
)

// A simulation stands for two programs and the clock. The base takes a second on a quiet machine.
type simulation struct {
	Job
	speedup      float64
	noise, drift float64 // the load slows the machine by up to drift, and back, every 20 seconds
	seed         uint64
	// spoil may change the nth run.
	spoil func(n int, isNew bool, r *trial.Run) error
}

func (sim simulation) prove(t *testing.T) (*Result, error) {
	t.Helper()
	discard, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer discard.Close()
	sim.Profile.Console = console.New(discard)
	machine, runs := &trialtest.Machine{Noise: sim.noise, Random: rand.New(rand.NewPCG(sim.seed, 0))}, 0
	machine.Program = func(command child.Command) (r trial.Run, err error) {
		seconds := 1 + sim.drift*(1+math.Sin(2*math.Pi*machine.Elapsed().Seconds()/20))/2
		if command.Binary == "new" {
			seconds /= sim.speedup
		}
		r = trial.Run{Status: trial.OK, Time: time.Duration(seconds * float64(time.Second))}
		if runs++; sim.spoil != nil {
			err = sim.spoil(runs, command.Binary == "new", &r)
		}
		return r, err
	}
	s := &sides{base: side{name: "old"}, new: side{name: "new", plain: child.Command{Binary: "new"}}}
	r, err := sim.measure(t.Context(), machine, s)
	if sim.Budget > 0 && machine.Elapsed() > sim.Budget {
		t.Errorf("the runs took %v, want at most %v", machine.Elapsed(), sim.Budget)
	}
	return r, err
}

func decode(t *testing.T, r *Result) (document jsonResult) {
	t.Helper()
	var text bytes.Buffer
	if err := errors.Join(r.JSON(&text), json.Unmarshal(text.Bytes(), &document)); err != nil {
		t.Fatal(err)
	}
	return document
}

func wantText(t *testing.T, r *Result, parts ...string) {
	t.Helper()
	var text strings.Builder
	r.Text(&text)
	for _, part := range parts {
		if !strings.Contains(strings.ReplaceAll(text.String(), "\n", " "), part) {
			t.Errorf("got no %q in:\n%s", part, &text)
		}
	}
}

func TestFindingsUnderDrift(t *testing.T) {
	if testing.Short() {
		t.Skip("it simulates many trials")
	}
	const trials = 100
	for _, c := range []struct {
		speedup float64
		want    string
		least   int
	}{{1.1, "better", 90}, {1 / 1.1, "worse", 90}, {1, "noise", 95}} {
		right, held := 0, 0
		for seed := range uint64(trials) {
			r, _ := simulation{speedup: c.speedup, noise: 0.05, drift: 0.5, seed: seed}.prove(t)
			got := decode(t, r)
			if got.Change == c.want {
				right++
			}
			if *got.Low <= c.speedup && c.speedup <= *got.High {
				held++
			}
		}
		if right < c.least || held < 90 {
			t.Errorf("a speedup of %.2f: %d of %d were %q and %d held it, want %d and 90",
				c.speedup, right, trials, c.want, held, c.least)
		}
	}
}

func TestQuietMachineNeedsFewestPairs(t *testing.T) {
	rate := trial.Metric{Pattern: regexp.MustCompile("rate"), HigherIsBetter: true}
	for _, c := range []struct {
		sim  simulation
		want []string
	}{
		{simulation{speedup: 2}, []string{"Better: new is 2.00 times as fast as old (95% interval: 2.00 to 2.00)"}},
		{simulation{speedup: 0.5}, []string{"Worse: new is 0.50", "time went from 1.00 s to 2.00 s"}},
		{simulation{speedup: 1.01}, []string{"No change beyond noise", "differ by under 2%"}},
		{simulation{speedup: 2, Job: Job{Metric: rate}}, []string{"Better", "100.0 to 200.0, and higher counts as better"}},
	} {
		r, _ := c.sim.prove(t)
		wantText(t, r, c.want...)
		if got := decode(t, r).Runs; got != 2*samples.FewestPairs {
			t.Errorf("%s: got %d runs, want %d", c.want[0], got, 2*samples.FewestPairs)
		}
	}
}

func TestRunsThatEndEarly(t *testing.T) {
	r, _ := simulation{speedup: 2, Job: Job{Budget: 5 * time.Second}}.prove(t)
	wantText(t, r, "Too few runs to tell", "In 3 pairs", "Try --budget 19s")
	if got := decode(t, r); got.Change != "noise" || got.Low != nil || got.High != nil {
		t.Errorf("got %+v from three pairs, want noise and no interval", got)
	}

	r, _ = simulation{speedup: 1, noise: 0.5, Job: Job{Budget: time.Minute}}.prove(t)
	wantText(t, r, "The budget ran out before the interval was narrow")

	_, err := simulation{speedup: 1, Job: Job{Budget: 1500 * time.Millisecond}}.prove(t)
	if err == nil || !strings.Contains(err.Error(), "did not end within the --budget") {
		t.Errorf("got %v with no time for a pair, want an error that names --budget", err)
	}
}

func TestFailureClaimsNothing(t *testing.T) {
	for want, fails := range map[string]func(n int, isNew bool) bool{
		"different statuses in pair 4":      func(n int, isNew bool) bool { return isNew && n > 6 },
		"old failed (exit status 3)\n  new": func(_ int, isNew bool) bool { return !isNew },
		"neither side ended well":           func(int, bool) bool { return true },
	} {
		r, err := simulation{speedup: 9, spoil: func(n int, isNew bool, r *trial.Run) error {
			if fails(n, isNew) {
				r.Status, r.Problem = trial.Failed, "failed (exit status 3)"
			}
			return nil
		}}.prove(t)
		if r != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v and %v, want no result, and %q", r, err, want)
		}
	}
	cannotStart := func(int, bool, *trial.Run) error { return context.DeadlineExceeded }
	if r, err := (simulation{speedup: 1, spoil: cannotStart}).prove(t); r != nil || err == nil {
		t.Errorf("got %v and %v from a program that cannot start, want only an error", r, err)
	}
}

func TestFailSlower(t *testing.T) {
	for _, c := range []struct {
		slower, noise float64
		budget        time.Duration
		want          gate.Outcome
	}{
		{slower: -0.5, want: gate.Within},
		{slower: 0, noise: 0.1, want: gate.Within},
		{slower: 0.04, want: gate.Within},
		{slower: 0.06, want: gate.Over},
		{slower: 0.2, noise: 0.1, want: gate.Over},
		{slower: 1, budget: 10 * time.Second, want: gate.Undecided},
	} {
		job := Job{Allowed: new(0.05), Budget: c.budget}
		r, _ := simulation{Job: job, speedup: 1 / (1 + c.slower), noise: c.noise}.prove(t)
		if got, sentence := r.Check(); got != c.want {
			t.Errorf("%+v: got %v, %q", c, got, sentence)
		}
	}

	disturbEveryThirdPair := func(n int, isNew bool, r *trial.Run) error {
		if !isNew && (n-1)/2%3 == 0 {
			r.Time *= 2
		}
		return nil
	}
	job := Job{Allowed: new(0.05), Budget: 30 * time.Second}
	r, _ := simulation{Job: job, speedup: 1 / 1.2, spoil: disturbEveryThirdPair}.prove(t)
	if got, sentence := r.Check(); got != gate.Undecided || !strings.Contains(sentence, "may be noise") {
		t.Errorf("got %v and %q from pairs that disagree, want no decision", got, sentence)
	}
}
