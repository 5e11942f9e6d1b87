package tune

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/bottleneck"
	"github.com/gonvtx/gonvtx/internal/analysis/samples"
	"github.com/gonvtx/gonvtx/internal/tool/child"
	"github.com/gonvtx/gonvtx/internal/tool/console"
	"github.com/gonvtx/gonvtx/internal/tool/trial"
	"github.com/gonvtx/gonvtx/internal/tool/trial/trialtest"
)

// A behaviour is how a simulated program runs under one setting.
type behaviour struct {
	seconds   float64
	mebibytes uint64
	failsFrom int // the number of its run from which it fails, or 0 for never
}

// A simulation stands for a program and for the clock. Its keys are the settings as they are printed.
type simulation struct {
	program map[string]behaviour
	noise   float64 // the mean part by which a run is slower than its behaviour
	seed    uint64
	budget  time.Duration
	metric  trial.Metric
	// interruptAt is the number of the run during which the context ends, or 0.
	interruptAt int
}

const simulatedLimit = 1000 << 20

func (sim *simulation) tune(t *testing.T, p plan) (*Result, error) {
	t.Helper()
	discard, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer discard.Close()
	s := &search{maxMemory: simulatedLimit, console: console.New(discard)}
	counts := map[string]int{}
	program := func(command child.Command) (trial.Run, error) {
		name := cmp.Or(strings.Join(command.Env, " "), "baseline")
		b, ok := sim.program[name]
		if !ok {
			t.Fatalf("the search ran %s, which the test does not expect", name)
		}
		if s.Runs == sim.interruptAt {
			return trial.Run{}, context.Canceled
		}
		counts[name]++
		r := trial.Run{Status: trial.OK, Time: time.Duration(b.seconds * float64(time.Second)), Peak: b.mebibytes << 20}
		if b.failsFrom > 0 && counts[name] >= b.failsFrom {
			r.Status = trial.Failed
		}
		return r, nil
	}
	machine := &trialtest.Machine{Program: program, Noise: sim.noise, Random: rand.New(rand.NewPCG(sim.seed, 0))}
	s.Runner = &trial.Runner{Machine: machine, Metric: sim.metric, Budget: cmp.Or(sim.budget, time.Hour)}
	if err := s.runFirst(t.Context()); err != nil {
		t.Fatal(err)
	}
	p.heapRoom = 900 << 20
	err = s.run(t.Context(), p)
	if s.Runs > maxRuns || s.Remaining() < 0 {
		t.Errorf("got %d runs in %v, want at most %d in %v", s.Runs, s.Elapsed(), maxRuns, s.Budget)
	}
	seen := &observation{codeAdvice: []string{"Reuse memory."}}
	return &Result{search: s, observation: seen, plan: p, stopped: err != nil}, err
}

func decode(t *testing.T, r *Result) (document jsonResult) {
	t.Helper()
	var text bytes.Buffer
	if err := errors.Join(r.JSON(&text), json.Unmarshal(text.Bytes(), &document)); err != nil {
		t.Fatal(err)
	}
	return document
}

func wantBest(t *testing.T, r *Result, want string, parts ...string) {
	t.Helper()
	var text strings.Builder
	r.Text(&text)
	if got := decode(t, r).Best.Env.String(); got != want {
		t.Errorf("got %s as the best, want %s:\n%s", got, want, &text)
	}
	if hasLine := strings.HasSuffix(text.String(), "\nexport "+want+"\n"); hasLine != (want != "baseline") {
		t.Errorf("want a line to paste only if a setting helps:\n%s", &text)
	}
	for _, part := range parts {
		if !strings.Contains(text.String(), part) {
			t.Errorf("got no %q in:\n%s", part, &text)
		}
	}
}

func TestSearch(t *testing.T) {
	base := behaviour{seconds: 10, mebibytes: 100}
	for name, c := range map[string]struct {
		program map[string]behaviour
		want    string
	}{
		"the fastest": {map[string]behaviour{
			"GOGC=400": {7, 200, 0}, "GOGC=1600": {5, 800, 0}, "GOGC=1600 GOMAXPROCS=1": {20, 100, 0},
		}, "GOGC=1600"},
		"of equals, the one with least memory": {map[string]behaviour{
			"GOGC=400": {5.1, 200, 0}, "GOGC=1600": {5, 800, 0}, "GOGC=400 GOMAXPROCS=1": {20, 100, 0},
		}, "GOGC=400"},
		"of equals with about the same memory, the one with fewest variables": {map[string]behaviour{
			"GOGC=400": {5, 200, 0}, "GOGC=1600": {7, 800, 0}, "GOGC=400 GOMAXPROCS=1": {4.95, 190, 0},
		}, "GOGC=400"},
		"two that help are combined": {map[string]behaviour{
			"GOGC=400": {7, 200, 0}, "GOGC=1600": {7, 800, 0}, "GOGC=400 GOMAXPROCS=1": {5, 200, 0},
		}, "GOGC=400 GOMAXPROCS=1"},
		"one that outgrows the limit is capped": {map[string]behaviour{
			"GOGC=400": {7, 400, 0}, "GOGC=1600": {4, 1600, 0},
			"GOGC=1600 GOMEMLIMIT=900MiB": {5, 920, 0}, "GOGC=1600 GOMAXPROCS=1 GOMEMLIMIT=900MiB": {1000, 100, 0},
		}, "GOGC=1600 GOMEMLIMIT=900MiB"},
		"one that fails in its confirmation gives way": {map[string]behaviour{
			"GOGC=400": {7, 200, 0}, "GOGC=1600": {5, 800, 7}, "GOGC=1600 GOMAXPROCS=1": {1, 100, 1},
		}, "GOGC=400"},
		"a gain of 1% is none": {map[string]behaviour{
			"GOGC=400": {9.9, 200, 0}, "GOGC=1600": {9.9, 800, 0}, "GOMAXPROCS=1": {10, 100, 0},
		}, "baseline"},
	} {
		c.program["baseline"] = base
		for _, metric := range []trial.Metric{{}, {Pattern: regexp.MustCompile("rate"), HigherIsBetter: true}} {
			t.Run(name, func(t *testing.T) {
				sim := simulation{program: c.program, noise: 0.001, metric: metric}
				r, err := sim.tune(t, plan{heap: []setting{gcPercent(400), gcPercent(1600)}, procs: []setting{maxProcs(1)}})
				if err != nil {
					t.Fatal(err)
				}
				wantBest(t, r, c.want)
				best, truth := decode(t, r).Best, base.seconds/c.program[c.want].seconds
				if *best.Low > *best.Speedup || *best.Speedup > *best.High ||
					*best.Low < 0.99*truth || *best.High > 1.01*truth {
					t.Errorf("got a speedup of %v, from %v to %v, want %v", *best.Speedup, *best.Low, *best.High, truth)
				}
			})
		}
	}
}

func TestSearchStartsFromThePrediction(t *testing.T) {
	program := map[string]behaviour{
		"baseline": {10, 100, 0}, "GOGC=200": {7, 150, 0}, "GOGC=400": {5, 200, 0}, "GOGC=800": {4, 400, 0},
		"GOGC=1600": {4, 800, 0}, "GOGC=800 GOMAXPROCS=1": {6, 400, 0},
	}
	p := plan{
		advised: gcPercent(400), predicted: bottleneck.Range{Low: 1.8, High: 2.2},
		heap: []setting{gcPercent(400), gcPercent(1600), gcPercent(200), gcPercent(800)}, procs: []setting{maxProcs(1)},
	}
	r, _ := (&simulation{program: program, noise: 0.001}).tune(t, p)
	wantBest(t, r, "GOGC=800", "GOGC=400, for which it predicted 1.8 to 2.2")
	// The baseline and the fastest run twice, and the three others once.
	if want := 7 + 2*samples.FewestPairs; r.Runs != want || len(r.candidateFor(gcPercent(200)).runs) > 0 {
		t.Errorf("got %d runs, want %d, and none of a heap smaller than the advised one", r.Runs, want)
	}

	// Where the prediction fails, nothing is left out.
	program["GOGC=400"], program["GOGC=200"] = behaviour{9.5, 200, 0}, behaviour{2, 150, 0}
	program["GOGC=200 GOMAXPROCS=1"] = behaviour{6, 150, 0}
	r, _ = (&simulation{program: program, noise: 0.001}).tune(t, p)
	wantBest(t, r, "GOGC=200")
}

func TestNoiseIsRarelyRecommended(t *testing.T) {
	const tunings = 400
	program, settings := map[string]behaviour{"baseline": {seconds: 1}}, []setting{}
	for percent := range 10 {
		settings = append(settings, gcPercent(percent))
		program[gcPercent(percent).String()] = behaviour{seconds: 1}
	}
	recommended := 0
	for seed := range uint64(tunings) {
		r, _ := (&simulation{program: program, noise: 0.15, seed: seed}).tune(t, plan{heap: settings})
		if r.winner() != nil {
			recommended++
		}
	}
	// One end of a 95% interval is passed in 2.5% of cases, and chance adds up to 1.5 points to that.
	if recommended > tunings*4/100 {
		t.Errorf("%d of %d tunings recommended a setting that does nothing", recommended, tunings)
	}
}

func TestSmallGainShowsThroughNoise(t *testing.T) {
	const tunings = 100
	program := map[string]behaviour{"baseline": {seconds: 1}, "GOGC=400": {seconds: 1}, "GOMAXPROCS=1": {seconds: 0.85}}
	program["GOGC=400 GOMAXPROCS=1"] = program["GOMAXPROCS=1"]
	p, found := plan{heap: []setting{gcPercent(400)}, procs: []setting{maxProcs(1)}}, 0
	for seed := range uint64(tunings) {
		r, _ := (&simulation{program: program, noise: 0.1, seed: seed}).tune(t, p)
		if winner := r.winner(); winner != nil && winner.setting[procsVariable] == "1" {
			found++
		}
	}
	if found < tunings*9/10 {
		t.Errorf("%d of %d tunings found a gain of 15%%, where runs are 10%% slower on average", found, tunings)
	}
}

func TestSearchThatEndsEarly(t *testing.T) {
	program := map[string]behaviour{"baseline": {10, 100, 0}, "GOGC=400": {7, 200, 0}, "GOGC=1600": {5, 800, 0}}
	settings := []setting{gcPercent(400), gcPercent(1600)}

	r, _ := (&simulation{program: program, budget: 175 * time.Second}).tune(t, plan{heap: settings})
	wantBest(t, r, "GOGC=1600", "cut short to stay within --budget")

	r, _ = (&simulation{program: program, budget: 45 * time.Second}).tune(t, plan{heap: settings})
	wantBest(t, r, "baseline", "The budget ran out before a setting was confirmed. GOGC=1600 looked best",
		"Reuse memory.")

	r, _ = (&simulation{program: program, interruptAt: 4}).tune(t, plan{heap: settings})
	wantBest(t, r, "baseline", "Tuning was stopped before a setting was confirmed. GOGC=1600 looked best")

	program["baseline"] = behaviour{10, 100, 3}
	if _, err := (&simulation{program: program}).tune(t, plan{heap: settings}); err == nil {
		t.Error("got no error from a baseline that fails now and then")
	}
}
