package tune

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/samples"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/tool/child"
	"github.com/gonvtx/gonvtx/internal/tool/console"
	"github.com/gonvtx/gonvtx/internal/tool/trial"
)

const (
	// maxRuns bounds the runs of the program, the first and the profiled one included.
	maxRuns = 60
	// A setting has at most mostTries runs in the search. What three cannot tell apart is nearly as good either way.
	mostTries = 3
	// The search leaves the confirmation half of the runs, but no more than reservedPairs, with
	// which one disturbed run no longer hides a clear gain.
	reservedPairs = 12

	// A run counts as hung after hangFactor times the baseline's longest run and hangMargin,
	// which lets a short program survive a busy moment of the machine.
	hangFactor, hangMargin = 3, 3 * time.Second
)

// A search finds the setting that looks best, and confirms it on fresh runs.
type search struct {
	*trial.Runner
	command   child.Command
	maxMemory uint64
	console   *console.Console

	baseline   *candidate
	candidates []*candidate // the baseline first
	reserved   int          // runs that only the confirmation may use
	cutShort   bool         // the budget ended the search early

	finalist *candidate // the one that went to the confirmation, or nil
	// The confirmation has runs of its own. Those of the search chose the finalist, so they flatter it.
	confirmation trial.Pairs
}

// runFirst runs the program as it is, to learn whether it works, and what time and memory it needs.
func (s *search) runFirst(ctx context.Context) error {
	s.baseline = s.candidateFor(setting{})
	r, err := s.runOnce(ctx, s.baseline)
	switch {
	case errors.Is(err, trial.ErrSpent):
		return fmt.Errorf("the program did not end within the --budget of %v; "+
			"tune needs a program that ends by itself, and time for about 20 runs", s.Budget)
	case r.Status == trial.OverMemory:
		return fmt.Errorf("%w; raise --max-memory, or lower GOGC or GOMEMLIMIT and tune from there", err)
	}
	s.baseline.runs = trial.Series{r}
	return err
}

// run follows a plan to a finalist, and gives that its confirmation.
func (s *search) run(ctx context.Context, p plan) error {
	// If the budget is too small for a confirmation, the search at least shows what it can.
	if affordable := s.affordableRuns(); affordable >= 2*samples.FewestPairs+2 {
		s.reserved = min(max(affordable/2, 2*samples.FewestPairs), 2*reservedPairs)
	}
	if err := s.allowSpent(s.explore(ctx, p)); err != nil {
		return err
	}
	for s.pick() != s.baseline {
		s.finalist = s.pick()
		// Only a finalist that broke is replaced. To try others until one passes would reward luck.
		if err := s.allowSpent(s.confirm(ctx)); err != nil || s.finalist.isSound() {
			return err
		}
	}
	return nil
}

// allowSpent notes if it was the budget, and not maxRuns, that ended a part of the search.
func (s *search) allowSpent(err error) error {
	if !errors.Is(err, trial.ErrSpent) {
		return err
	}
	s.cutShort = s.cutShort || s.affordableRuns() < maxRuns-s.Runs
	return nil
}

func (s *search) affordableRuns() int {
	return min(maxRuns-s.Runs, int(s.Remaining()/max(s.baseline.runs.Time(), 1)))
}

// explore tries the report's advice, then the other sizes of the heap, and then GOMAXPROCS on top of the best.
func (s *search) explore(ctx context.Context, p plan) error {
	// With nothing to go by, no single run may rule a setting out.
	leastTries, heap := 2, p.heap
	if p.advised != nil {
		advised := s.candidateFor(p.advised)
		// The first run may have found the caches cold, so the baseline runs again.
		if err := s.tryEach(ctx, advised, s.baseline); err != nil {
			return err
		}
		// If it gains half of the least that was predicted, the model has the bottleneck
		// right. A smaller heap would then gain less, and the rest need only be checked.
		if s.helps(advised) && s.baseline.score()/advised.score() >= math.Sqrt(p.predicted.Low) {
			leastTries = 1
			heap = slices.DeleteFunc(slices.Clone(heap), p.advised.isRoomierThan)
		}
	}
	if err := s.race(ctx, leastTries, heap); err != nil {
		return err
	}
	if err := s.race(ctx, leastTries, s.capped(p.heapRoom)); err != nil {
		return err
	}
	var combined []setting
	for _, procs := range p.procs {
		combined = append(combined, s.pick().with(procs))
	}
	return s.race(ctx, leastTries, combined)
}

// capped gives a second chance, under a GOMEMLIMIT, to the first GOGC that
// outgrew the limit. The profile gives the usual live heap, and its peak can be higher.
func (s *search) capped(heapRoom uint64) []setting {
	for _, c := range s.candidates {
		if c.status == trial.OverMemory && c.setting[gcPercentVariable] != "" && c.setting[limitVariable] == "" {
			return []setting{c.with(memoryLimit(heapRoom))}
		}
	}
	return nil
}

// race runs each setting leastTries times, and more often while noise may hide that it beats the fastest.
func (s *search) race(ctx context.Context, leastTries int, settings []setting) error {
	if len(settings) == 0 {
		return nil
	}
	var field []*candidate
	for _, setting := range slices.Concat(settings, []setting{s.pick().setting}) {
		if c := s.candidateFor(setting); !slices.Contains(field, c) {
			field = append(field, c)
		}
	}
	for {
		leader := s.fastest()
		hasRival := false
		var due []*candidate
		for _, c := range field {
			isRival := c != leader && c.isSound() && c.mayBeat(leader)
			hasRival = hasRival || isRival
			if c.status == trial.OK && (len(c.runs) < leastTries || isRival && len(c.runs) < mostTries) {
				due = append(due, c)
			}
		}
		// The leader's second run shows how much noise there is.
		if len(due) == 0 && (len(leader.runs) < 2 || hasRival && len(leader.runs) < mostTries) {
			due = append(due, leader)
		}
		if len(due) == 0 {
			return nil
		}
		if err := s.tryEach(ctx, due...); err != nil {
			return err
		}
		slices.Reverse(field) // so that a machine that warms up or slows down favours none
	}
}

// tryEach gives each candidate one more run in the search.
func (s *search) tryEach(ctx context.Context, candidates ...*candidate) error {
	for _, c := range candidates {
		if s.affordableRuns() <= s.reserved {
			return trial.ErrSpent
		}
		r, err := s.runOnce(ctx, c)
		if err != nil {
			return err
		}
		if r.Status == trial.OK {
			c.runs = append(c.runs, r)
		}
	}
	return nil
}

// confirm runs the finalist and the baseline in turns, until a gain is proved or there seems to be none.
func (s *search) confirm(ctx context.Context) (err error) {
	s.console.Say("confirming %s on fresh runs", s.finalist)
	run := func(c *candidate) func() (trial.Run, error) {
		return func() (trial.Run, error) {
			if s.Runs >= maxRuns {
				return trial.Run{}, trial.ErrSpent
			}
			return s.runOnce(ctx, c)
		}
	}
	s.confirmation, err = trial.InPairs(s, run(s.baseline), run(s.finalist), func(p trial.Pairs) bool {
		return p.IsFaster() || p.Speedup.Bounded && p.Speedup.Value < 1+trial.LeastGain
	})
	if _, hasBroken := errors.AsType[*trial.Failure](err); hasBroken {
		s.confirmation = trial.Pairs{}
		return nil
	}
	return err
}

// runOnce runs a candidate, and says how it went. A run that goes wrong ends the candidate, or for the baseline the search.
func (s *search) runOnce(ctx context.Context, c *candidate) (trial.Run, error) {
	most := trial.Limits{Memory: s.maxMemory}
	if c != s.baseline {
		most.Time = hangFactor*s.baseline.runs.Longest() + hangMargin
	}
	command := s.command
	command.Env = slices.Concat(command.Env, c.assignments())
	name := fmt.Sprintf("run %d, %s", s.Runs+1, c)
	done := s.console.Step(name)
	r, err := s.Run(ctx, command, most)
	done()
	switch {
	case err != nil:
		return r, err
	case r.Status == trial.OK:
		s.console.Say("%s: %s %s, %s", name, s.Metric.Heading(), s.Metric.Format(r), words.Bytes(r.Peak))
	case c == s.baseline:
		return r, errors.New("with its present settings, the program " + r.Problem + r.Output)
	default:
		s.console.Say("%s: %s", name, r.Problem)
	}
	c.peak, c.status, c.problem = max(c.peak, r.Peak), r.Status, r.Problem
	return r, nil
}

// winner returns the finalist if its confirmation proves a gain, and otherwise nil.
func (s *search) winner() *candidate {
	if s.confirmation.IsFaster() {
		return s.finalist
	}
	return nil
}
