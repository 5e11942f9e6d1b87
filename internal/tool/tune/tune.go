// Package tune finds the runtime settings under which a program is fastest. It profiles the program
// once to choose what to try, runs those settings with no profiler, and confirms the best on fresh runs.
package tune

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/tool/build"
	"github.com/gonvtx/gonvtx/internal/tool/child"
	"github.com/gonvtx/gonvtx/internal/tool/profile"
)

// DefaultBudget is enough for the whole search on a program that runs for 10 seconds.
const DefaultBudget = 10 * time.Minute

const (
	// The profiled run may take profiledFactor times as long as a plain one, and
	// profiledMargin more, in which nsys starts and writes its report.
	profiledFactor, profiledMargin = 10, time.Minute
	// profiledShare is the most of the remaining budget that the profiled run gets.
	profiledShare = 0.5
)

// A Job is one use of gonvtx tune.
type Job struct {
	Profile   profile.Job // the program, and how to profile it
	Metric    Metric
	MaxMemory uint64        // 0 for the default
	Budget    time.Duration // for all that follows the builds
}

// Run tunes the program. If an error ends it after the first run, the result holds what was known by then.
func (j *Job) Run(ctx context.Context) (*Result, error) {
	available, err := child.AvailableMemory()
	if err != nil {
		return nil, err
	}
	j.recognizeBenchmark()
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
	scratch, err := os.MkdirTemp("", "gonvtx-tune-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	runner, err := newRunner(plain, j.Metric, scratch, stderr)
	if err != nil {
		return nil, err
	}

	deadline := time.Now().Add(j.Budget)
	s := &search{
		measure: runner.measure, remaining: func() time.Duration { return time.Until(deadline) },
		metric: j.Metric, console: stderr, baseline: newCandidate(setting{}),
	}
	if err := j.runFirst(ctx, s, available); err != nil {
		return nil, err
	}
	result := &Result{search: s}
	result.observation = j.observe(ctx, s, profiler{&j.Profile, program, runner})
	err = ctx.Err()
	if err == nil {
		settings := choose(result.observation, s.baseline.peak, s.maxMemory)
		s.heapRoom = result.observation.heapRoom(s.baseline.peak, s.maxMemory)
		stderr.Say("trying %s within %s of memory, with no profiler", words.Count(len(settings), "setting"),
			words.Bytes(s.maxMemory))
		err = s.run(ctx, settings)
	}
	result.stopped = err != nil
	return result, err
}

// runFirst runs the program as it is, before the profiler does, to learn whether it works, and
// what time and memory it needs. It also settles the limit on memory.
func (j *Job) runFirst(ctx context.Context, s *search, available uint64) error {
	most := limits{time: s.remaining(), memory: j.MaxMemory}
	if j.MaxMemory == 0 {
		most.memory = available
	}
	m, err := s.announceRun(ctx, s.baseline, most)
	switch {
	case err != nil:
		return err
	case m.status == statusTimedOut:
		return fmt.Errorf("the program did not end within the --budget of %v; "+
			"tune needs a program that ends by itself, and time for about 20 runs", j.Budget)
	case m.status == statusOverMemory:
		return fmt.Errorf("with its present settings, the program %s; raise --max-memory, or lower GOGC or GOMEMLIMIT "+
			"and tune from there", m.problem)
	case m.status != statusOK:
		return errors.New("with its present settings, the program " + m.problem + m.output)
	}
	s.baseline.search.add(m, s.metric)
	s.baseline.peak, s.longest, s.maxMemory = m.peak, toDuration(m.seconds), j.MaxMemory
	if j.MaxMemory == 0 {
		// Half leaves room for the rest of the machine.
		// A program that needs more already keeps that, and a quarter to spare.
		s.maxMemory = min(max(available/2, m.peak+m.peak/4), available)
	}
	return nil
}

// observe makes the profiled run. If that fails, the search goes on from a guess.
func (j *Job) observe(ctx context.Context, s *search, p profiler) *observation {
	s.runs++
	s.console.Say("run %d, profiled with %s", s.runs, p.program.Tool())
	limit := min(profiledFactor*s.longest+profiledMargin, time.Duration(profiledShare*float64(s.remaining())))
	seen, err := p.observe(ctx, s.baseline.peak, limit)
	if p.program.GiveUpNsys(err) {
		seen, err = p.observe(ctx, s.baseline.peak, limit)
	}
	if err != nil && ctx.Err() == nil {
		s.console.Say("warning: choosing the settings without a profile: %v", err)
	}
	return seen
}

// recognizeBenchmark sets the job up for a Go benchmark, if the arguments ask for one.
func (j *Job) recognizeBenchmark() {
	p := &j.Profile
	at := slices.IndexFunc(p.Args, build.IsBenchFlag)
	if at < 0 {
		return
	}
	// A program may have a flag -bench of its own. Only a test binary takes -test.bench.
	p.Tests = mayHaveTests(p.Targets[0])
	if !p.Tests && !strings.Contains(p.Args[at], "test.bench") {
		return
	}
	// A benchmark runs for the same time however fast it is.
	if j.Metric.isTime() {
		j.Metric.Pattern = benchmarkTime
	}
	p.Args = append([]string{"-test.run=^$"}, p.Args...) // a later -run replaces this one
}

// mayHaveTests reports whether target is a folder with test files, or an import path.
func mayHaveTests(target string) bool {
	if _, err := os.Stat(target); err != nil {
		return strings.Contains(filepath.ToSlash(target), "/")
	}
	entries, _ := os.ReadDir(target)
	isTest := func(entry os.DirEntry) bool { return strings.HasSuffix(entry.Name(), "_test.go") }
	return slices.ContainsFunc(entries, isTest)
}
