// Package trial runs programs again and again to learn which is faster. It is what gonvtx prove and gonvtx tune share.
//
// A [Runner] counts runs against a budget, and [InPairs] takes two programs in turns until their
// speedup is clear. Under the Runner is a [Machine]: the [Host], which runs a program with no profiler
// and reads its [Metric], or in tests a simulation. [Host.Profile] makes the one run that is profiled.
//
// On the Host every run gets the same input, and what a run leaves running is killed.
// The method behind a speedup's interval is at [samples.Paired].
package trial

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/samples"
	"github.com/gonvtx/gonvtx/internal/tool/child"
)

// A Status says whether a run ended well. The words are those of gonvtx tune's JSON.
type Status string

// The ways in which a run ends.
const (
	OK         Status = "ok"
	Failed     Status = "failed"
	TimedOut   Status = "timed_out"
	OverMemory Status = "over_memory"
)

// A Run is what one run of a program showed.
type Run struct {
	Status  Status
	Problem string // completes "the program ...", unless the status is OK
	Output  string // the last lines of a run that failed, as a clause to follow Problem
	Time    time.Duration
	Figure  float64 // what the program printed, or 0 if the metric is the time
	Peak    uint64  // resident bytes
	Cost    float64 // the metric, in a form of which less is better. The Runner sets it.
}

// A Series is some runs of one program. Its methods need at least one.
type Series []Run

func (s Series) each(value func(Run) float64) (values []float64) {
	for _, r := range s {
		values = append(values, value(r))
	}
	return values
}

// Costs returns the cost of each run.
func (s Series) Costs() []float64 { return s.each(func(r Run) float64 { return r.Cost }) }

// Time returns the median time.
func (s Series) Time() time.Duration {
	return time.Duration(samples.Median(s.each(func(r Run) float64 { return float64(r.Time) })))
}

// Figure returns the median of what the program printed.
func (s Series) Figure() float64 {
	return samples.Median(s.each(func(r Run) float64 { return r.Figure }))
}

// Longest returns the time of the longest run.
func (s Series) Longest() time.Duration {
	return time.Duration(slices.Max(s.each(func(r Run) float64 { return float64(r.Time) })))
}

// Limits are the bounds of one run. A Runner takes a Time of 0 for the rest of its budget.
type Limits struct {
	Time   time.Duration
	Memory uint64
}

// A Machine has all that a trial cannot foresee.
type Machine interface {
	// Measure runs a program once. An error means that ctx ended, or that the program could not be started.
	Measure(context.Context, child.Command, Limits) (Run, error)
	// Elapsed returns the time since the trial began.
	Elapsed() time.Duration
	// Toss tosses a fair coin.
	Toss() bool
}

// ErrSpent means that the budget leaves no room for another run.
var ErrSpent = errors.New("the budget is spent")

// A Runner runs programs within a budget.
type Runner struct {
	Machine
	Metric Metric
	Budget time.Duration
	Runs   int // so far
}

// Remaining returns what is left of the budget.
func (r *Runner) Remaining() time.Duration { return r.Budget - r.Elapsed() }

// Run runs a program once. It returns ErrSpent if the budget ends first.
func (r *Runner) Run(ctx context.Context, command child.Command, most Limits) (Run, error) {
	remaining := r.Remaining()
	if remaining <= 0 {
		return Run{}, ErrSpent
	}
	if most.Time == 0 || most.Time > remaining {
		most.Time = remaining
	}
	r.Runs++
	run, err := r.Measure(ctx, command, most)
	if err == nil && run.Status == TimedOut && most.Time == remaining {
		return run, ErrSpent
	}
	run.Cost = r.Metric.cost(run)
	return run, err
}
