package prove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/samples"
	"github.com/gonvtx/gonvtx/internal/tool/profile"
	"github.com/gonvtx/gonvtx/internal/tool/trial"
)

const (
	// With no budget given, the runs end after usualBudget, which is about as long as one waits at a
	// terminal. A slow program may go on to longestBudget to get usualPairs, with which one disturbed
	// run no longer hides a clear difference.
	usualBudget, longestBudget, usualPairs = 2 * time.Minute, 10 * time.Minute, 12
	// mostPairs ends the runs of a very short program. More would narrow the interval only slowly.
	mostPairs = 500

	// An interval is narrow if it reaches no further from its middle than narrowReach, which tells
	// a twentieth from nothing, and reachOfGain of the gain: nobody needs "3 times" to the per cent.
	narrowReach, reachOfGain = 0.025, 1.0 / 6
)

// A Job is one use of gonvtx prove.
type Job struct {
	Profile profile.Job // the new side, and how to profile it
	Base    string      // a commit or a binary
	Metric  trial.Metric
	Budget  time.Duration // for the runs in turns; 0 for the default
	// Allowed is the part by which the new side may be slower, or nil if there is no such gate.
	Allowed *float64

	// Measured is called when the runs in turns are over, unless there is nothing to claim.
	Measured func(*Result) error
	// Explained, unless it is nil, is called after that, when each side has been profiled.
	Explained func(*Explanation) error
}

// Run builds the two sides and compares them.
func (j *Job) Run(ctx context.Context) error {
	if runtime.GOOS != "linux" {
		return errors.New("gonvtx prove needs Linux; here, record each side with gonvtx profile --count, and use gonvtx diff")
	}
	scratch, err := os.MkdirTemp("", "gonvtx-prove-")
	if err == nil {
		scratch, err = filepath.Abs(scratch) // git runs in another folder
	}
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	trial.RecognizeBenchmark(&j.Profile, &j.Metric)
	s := new(sides)
	defer s.close()
	if err := s.prepare(ctx, j, scratch); err != nil {
		return err
	}
	host, err := trial.NewHost(j.Metric, j.Profile.Console)
	if err != nil {
		return err
	}
	defer host.Close()

	result, err := j.measure(ctx, host, s)
	if result == nil {
		return err
	}
	if err := errors.Join(err, j.Measured(result)); err != nil || j.Explained == nil {
		return err
	}
	explanation, err := explain(ctx, host, result)
	if err != nil {
		if ctx.Err() == nil { // the speedup stands without it
			j.Profile.Console.Say("there is no profile to say what changed: %v", err)
		}
		return ctx.Err()
	}
	return j.Explained(explanation)
}

// measure runs the sides in turns. If it is interrupted, it returns what was known with the error.
func (j *Job) measure(ctx context.Context, machine trial.Machine, s *sides) (*Result, error) {
	runner := &trial.Runner{Machine: machine, Metric: j.Metric, Budget: cmp.Or(j.Budget, longestBudget)}
	j.Profile.Console.Say("running %s and %s in turns, with no profiler", s.base.name, s.new.name)
	var progress atomic.Pointer[string]
	progress.Store(new("the first pair"))
	done := j.Profile.Console.Progress(func() string { return *progress.Load() })
	run := func(side *side) func() (trial.Run, error) {
		return func() (trial.Run, error) { return runner.Run(ctx, side.plain, trial.Limits{Memory: math.MaxUint64}) }
	}
	pairs, err := trial.InPairs(machine, run(&s.base), run(&s.new), func(p trial.Pairs) bool {
		progress.Store(new(fmt.Sprintf("pair %d, %.2f times as fast so far", p.Count()+1, p.Speedup.Value)))
		return j.isSettled(p) || j.isSpent(p, runner)
	})
	done()

	failure, hasFailed := errors.AsType[*trial.Failure](err)
	isSpent := errors.Is(err, trial.ErrSpent)
	switch {
	case hasFailed:
		return nil, s.describe(failure, pairs.Count()+1)
	case isSpent && pairs.Count() == 0:
		return nil, fmt.Errorf("one run of each side did not end within the --budget of %v; prove needs "+
			"a program that ends by itself, and time for %d runs", runner.Budget, 2*samples.FewestPairs)
	case isSpent:
		err = nil
	case err != nil && (ctx.Err() == nil || pairs.Count() == 0):
		return nil, err
	}
	return &Result{Pairs: pairs, job: j, sides: s, runs: runner.Runs, stopped: err != nil}, err
}

// isSettled reports whether more runs would tell the user little more.
func (j *Job) isSettled(p trial.Pairs) bool {
	e := p.Speedup
	if !e.Bounded {
		return false
	}
	if j.Allowed != nil && e.Low < j.leastSpeedup() && j.leastSpeedup() < e.High {
		return false
	}
	reach := math.Log(e.High/e.Low) / 2
	return reach <= narrowReach+reachOfGain*math.Abs(math.Log(e.Value))
}

// leastSpeedup returns the speedup under which the gate fails.
func (j *Job) leastSpeedup() float64 { return 1 / (1 + max(*j.Allowed, trial.LeastGain)) }

// isSpent reports whether there is no time for another pair.
func (j *Job) isSpent(p trial.Pairs, runner *trial.Runner) bool {
	isLate := j.Budget == 0 && runner.Elapsed() >= usualBudget && p.Count() >= usualPairs
	return isLate || p.Count() >= mostPairs || runner.Remaining() < p.Base.Time()+p.New.Time()
}

// describe says how the runs of a pair ended. The time to a failure is no measure of a program.
func (s *sides) describe(f *trial.Failure, pair int) error {
	ending := func(side *side, r trial.Run) string {
		return side.name + " " + cmp.Or(r.Problem, "succeeded (exit status 0)") + r.Output
	}
	what := "the two sides ended with different statuses"
	if f.Base.Problem == f.New.Problem {
		what = "neither side ended well"
	}
	return fmt.Errorf("%s in pair %d, so there is nothing to claim:\n  %s\n  %s",
		what, pair, ending(&s.base, f.Base), ending(&s.new, f.New))
}
