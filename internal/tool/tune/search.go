package tune

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/samples"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/tool/console"
)

const (
	// maxRuns bounds the runs of the program, the first and the profiled one included.
	maxRuns = 60
	// Every setting runs in the first rounds, so that no single run rules one out.
	// The later rounds are for the leaders.
	firstRounds, laterRounds = 2, 2
	// The confirmation ends after fewPairs if all the winner's runs beat all the baseline's, which
	// chance does once in 252 times. It ends after usualPairs if it sees no gain. Otherwise it goes on
	// to mostPairs, so that a few disturbed runs cannot hide one.
	fewPairs, usualPairs, mostPairs = 5, 8, 12

	// leastGain is the smallest gain that is worth a setting. Settings that differ by less are equally fast.
	leastGain = 0.02

	// A run counts as hung after hangFactor times the baseline's longest run and hangMargin,
	// which lets a short program survive a busy moment of the machine.
	hangFactor, hangMargin = 3, 3 * time.Second
)

// errSpent means that the budget or maxRuns leaves no room for another run.
var errSpent = errors.New("the budget is spent")

// A search runs settings in turns with the baseline, and confirms the best.
type search struct {
	measure   func(context.Context, setting, limits) (measurement, error)
	remaining func() time.Duration // of the budget
	metric    Metric
	maxMemory uint64
	heapRoom  uint64 // the GOMEMLIMIT that should keep the program within maxMemory
	console   *console.Console

	runs       int           // so far
	longest    time.Duration // of the baseline's runs
	baseline   *candidate
	candidates []*candidate
	finalist   *candidate // the one that went to the confirmation, if any did
	cutShort   bool       // the budget ended the search early
}

// run finds the finalist among the settings, and gives it its confirmation.
func (s *search) run(ctx context.Context, settings []setting) error {
	for _, setting := range settings {
		s.candidates = append(s.candidates, newCandidate(setting))
	}
	err := s.explore(ctx)
	if errors.Is(err, errSpent) {
		s.cutShort = s.isShortOfTime()
	} else if err != nil {
		return err
	}
	for s.finalist = s.pick(); s.finalist != nil; s.finalist = s.pick() {
		err := s.confirm(ctx)
		if errors.Is(err, errSpent) {
			s.cutShort = s.cutShort || s.isShortOfTime()
			return nil
		}
		// Only a finalist that broke is replaced. To try others until one passes would reward luck.
		if err != nil || s.finalist.isSound() {
			return err
		}
	}
	return nil
}

func (s *search) explore(ctx context.Context) error {
	if len(s.candidates) == 0 {
		return nil
	}
	reserve := s.confirmationRuns()
	for round := range firstRounds + laterRounds {
		if round == 1 {
			s.addCapped()
		}
		entrants := s.candidates
		if round >= firstRounds {
			entrants = s.leaders()
		}
		if round == firstRounds {
			entrants = append(entrants, s.addCombined()...)
		}
		if len(entrants) == 0 || round >= firstRounds && len(entrants) == 1 && s.isClearlyFaster(entrants[0]) {
			return nil
		}
		if err := s.runRound(ctx, round, entrants, reserve); err != nil {
			return err
		}
	}
	return nil
}

// confirmationRuns returns how many runs the search must leave for the confirmation. It is
// 0 if the budget is too small for any, so that the search at least shows what it can.
func (s *search) confirmationRuns() int {
	affordable := s.affordableRuns()
	if affordable < 2*samples.Enough+2 {
		return 0
	}
	return min(max(affordable/2, 2*samples.Enough), 2*usualPairs)
}

func (s *search) affordableRuns() int {
	typical := toDuration(samples.Median(s.baseline.search.seconds))
	return min(maxRuns-s.runs, int(s.remaining()/max(typical, 1)))
}

// isShortOfTime reports whether it is the budget, and not maxRuns, that limits the runs.
func (s *search) isShortOfTime() bool { return s.affordableRuns() < maxRuns-s.runs }

// runRound runs the baseline and each entrant once. Every other round
// goes backwards, so that a machine that warms up or slows down favours none.
func (s *search) runRound(ctx context.Context, round int, entrants []*candidate, reserve int) error {
	order := append([]*candidate{s.baseline}, entrants...)
	order = slices.DeleteFunc(order, func(c *candidate) bool { return c.status != statusOK })
	if round%2 == 1 {
		slices.Reverse(order)
	}
	for _, c := range order {
		if s.affordableRuns() <= reserve {
			return errSpent
		}
		if err := s.runOnce(ctx, c, &c.search); err != nil {
			return err
		}
	}
	return nil
}

// confirm runs the finalist and the baseline in pairs, each first in every other pair.
func (s *search) confirm(ctx context.Context) error {
	s.console.Say("confirming %s on fresh runs", s.finalist)
	s.baseline.confirmation = series{}
	won, base := &s.finalist.confirmation, &s.baseline.confirmation
	order := []*candidate{s.finalist, s.baseline}
	for pair := range mostPairs {
		if pair == fewPairs && slices.Max(won.costs)*(1+leastGain) < slices.Min(base.costs) {
			return nil
		}
		if pair == usualPairs && won.speedupOver(base).Value < 1+leastGain {
			return nil
		}
		for _, c := range order {
			if s.affordableRuns() < 1 {
				return errSpent
			}
			if err := s.runOnce(ctx, c, &c.confirmation); err != nil || c.status != statusOK {
				return err
			}
		}
		slices.Reverse(order)
	}
	return nil
}

// runOnce adds a run to one of c's series. A run that goes wrong ends the candidate, or for the baseline the search.
func (s *search) runOnce(ctx context.Context, c *candidate, into *series) error {
	hung := hangFactor*s.longest + hangMargin
	most := limits{time: min(hung, s.remaining()), memory: s.maxMemory}
	if c == s.baseline {
		most.time = s.remaining()
	}
	m, err := s.announceRun(ctx, c, most)
	switch {
	case err != nil:
		return err
	case m.status == statusTimedOut && (c == s.baseline || most.time < hung):
		return errSpent
	case m.status != statusOK && c == s.baseline:
		return fmt.Errorf("with its present settings, the program %s in run %d%s", m.problem, s.runs, m.output)
	}
	c.peak, c.status, c.problem = max(c.peak, m.peak), m.status, m.problem
	if m.status == statusOK {
		into.add(m, s.metric)
	}
	if c == s.baseline {
		s.longest = max(s.longest, toDuration(m.seconds))
	}
	return nil
}

// announceRun measures one run, and says how it went.
func (s *search) announceRun(ctx context.Context, c *candidate, most limits) (measurement, error) {
	s.runs++
	name := fmt.Sprintf("run %d, %s", s.runs, c)
	done := s.console.Step(name)
	m, err := s.measure(ctx, c.setting, most)
	done()
	switch {
	case err != nil:
	case m.status != statusOK:
		s.console.Say("%s: %s", name, m.problem)
	case s.metric.isTime():
		s.console.Say("%s: %s, %s", name, formatSeconds(m.seconds), words.Bytes(m.peak))
	default:
		s.console.Say("%s: %s %s, %s", name, s.metric.heading(), formatFigure(m.metric), words.Bytes(m.peak))
	}
	return m, err
}

// winner returns the finalist if its confirmation proves a gain, and otherwise nil.
func (s *search) winner() *candidate {
	if !s.isConfirmationWhole() {
		return nil
	}
	speedup := s.finalist.confirmation.speedupOver(&s.baseline.confirmation)
	if speedup.Low > 1 && speedup.Value >= 1+leastGain {
		return s.finalist
	}
	return nil
}

// isConfirmationWhole reports whether the finalist and the baseline have enough fresh runs for a verdict.
func (s *search) isConfirmationWhole() bool {
	return s.finalist != nil && s.finalist.isSound() &&
		min(s.finalist.confirmation.count(), s.baseline.confirmation.count()) >= samples.Enough
}

func toDuration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }
