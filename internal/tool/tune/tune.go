package tune

import (
	"cmp"
	"context"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/tool/child"
	"github.com/gonvtx/gonvtx/internal/tool/profile"
	"github.com/gonvtx/gonvtx/internal/tool/trial"
)

// DefaultBudget is enough for the whole search on a program that runs for 10 seconds.
const DefaultBudget = 10 * time.Minute

// A Job is one use of gonvtx tune.
type Job struct {
	Profile   profile.Job // the program, and how to profile it
	Metric    trial.Metric
	MaxMemory uint64        // 0 for the default
	Budget    time.Duration // for all that follows the builds
}

// Run tunes the program. If an error ends it after the first run, the result holds what was known by then.
func (j *Job) Run(ctx context.Context) (*Result, error) {
	available, err := child.AvailableMemory()
	if err != nil {
		return nil, err
	}
	trial.RecognizeBenchmark(&j.Profile, &j.Metric)
	program, err := j.Profile.Find(ctx)
	if err != nil {
		return nil, err
	}
	defer program.Close()
	stderr := j.Profile.Console
	stderr.Say("the program will run at most %d times, once of them profiled, and for at most %v in all",
		maxRuns, j.Budget)
	if err := program.Build(ctx); err != nil {
		return nil, err
	}
	plain, err := program.BuildPlain(ctx)
	if err != nil {
		return nil, err
	}
	host, err := trial.NewHost(j.Metric, stderr)
	if err != nil {
		return nil, err
	}
	defer host.Close()

	s := &search{
		Runner:  &trial.Runner{Machine: host, Metric: j.Metric, Budget: j.Budget},
		command: plain, maxMemory: cmp.Or(j.MaxMemory, available), console: stderr,
	}
	if err := s.runFirst(ctx); err != nil {
		return nil, err
	}
	peak := s.baseline.peak
	if j.MaxMemory == 0 {
		// Half leaves room for the rest of the machine.
		// A program that needs more already keeps that, and a quarter to spare.
		s.maxMemory = min(max(available/2, peak+peak/4), available)
	}
	result := &Result{search: s, observation: j.observe(ctx, s, host, program)}
	err = ctx.Err()
	if err == nil {
		result.plan = choose(result.observation, peak, s.maxMemory)
		stderr.Say("trying settings within %s of memory, with no profiler", words.Bytes(s.maxMemory))
		err = s.run(ctx, result.plan)
	}
	result.stopped = err != nil
	return result, err
}

// observe makes the profiled run, in at most half of the budget. If that fails, the search goes on from a guess.
func (j *Job) observe(ctx context.Context, s *search, host *trial.Host, program *profile.Program) *observation {
	s.Runs++
	s.console.Say("run %d, profiled with %s", s.Runs, program.Tool())
	seen := guess(s.baseline.peak)
	limit := min(trial.ProfileLimit(s.baseline.runs.Longest()), s.Remaining()/2)
	profiled, err := host.Profile(ctx, &j.Profile, program, s.command, limit)
	if err == nil {
		seen.read(profiled)
	} else if ctx.Err() == nil {
		s.console.Say("warning: choosing the settings without a profile: %v", err)
	}
	return seen
}
