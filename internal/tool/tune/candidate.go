package tune

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gonvtx/gonvtx/internal/tool/trial"
)

// gainForMemory is the part of the best gain that may be given up for a setting that needs less memory.
const gainForMemory = 0.05

// A candidate is a setting, or the baseline, with all that its runs showed.
type candidate struct {
	setting
	runs    trial.Series // those of the search that ended well
	peak    uint64       // the most memory of any run
	status  trial.Status
	problem string
}

// isSound reports whether the candidate has run, and every run ended well.
func (c *candidate) isSound() bool { return c.status == trial.OK && len(c.runs) > 0 }

// score is the candidate's cost in the search. Other work on the machine only ever slows
// a run, so it takes the best runs, and two of them so that one lucky run does not decide.
func (c *candidate) score() float64 {
	sorted := slices.Sorted(slices.Values(c.runs.Costs()))
	return (sorted[0] + sorted[min(1, len(sorted)-1)]) / 2
}

// mayBeat reports whether c's best run was better than other's worst, so that noise may hide which is faster.
func (c *candidate) mayBeat(other *candidate) bool {
	return slices.Min(c.runs.Costs())*(1+trial.LeastGain) < slices.Max(other.runs.Costs())
}

// isLeanerThan reports whether c needs less memory than other, or the same memory and fewer variables.
func (c *candidate) isLeanerThan(other *candidate) bool {
	// The moment at which a cycle starts moves a peak by about this factor.
	const sameMemory = 1.1
	ratio := float64(c.peak) / float64(max(other.peak, 1))
	return ratio < 1/sameMemory || ratio < sameMemory && len(c.setting) < len(other.setting)
}

// candidateFor returns the one candidate that a setting has.
func (s *search) candidateFor(setting setting) *candidate {
	at := slices.IndexFunc(s.candidates, func(c *candidate) bool { return maps.Equal(c.setting, setting) })
	if at >= 0 {
		return s.candidates[at]
	}
	c := &candidate{setting: setting, status: trial.OK}
	s.candidates = append(s.candidates, c)
	return c
}

// fastest returns the candidate with the best score, which may be the baseline.
func (s *search) fastest() *candidate {
	sound := slices.DeleteFunc(slices.Clone(s.candidates), func(c *candidate) bool { return !c.isSound() })
	return slices.MinFunc(sound, func(a, b *candidate) int { return cmp.Compare(a.score(), b.score()) })
}

// helps reports whether a candidate seems faster than the baseline.
func (s *search) helps(c *candidate) bool {
	return c.isSound() && c.score()*(1+trial.LeastGain) < s.baseline.score()
}

// pick returns, of the candidates that help as much as the fastest, the one that
// needs least memory. It returns the baseline if none seems to help.
func (s *search) pick() *candidate {
	chosen := s.fastest()
	if !s.helps(chosen) {
		return s.baseline
	}
	best := chosen.score()
	slowest := best + max(trial.LeastGain*best, gainForMemory*(s.baseline.score()-best))
	for _, c := range s.candidates {
		if s.helps(c) && c.score() <= slowest && c.isLeanerThan(chosen) {
			chosen = c
		}
	}
	return chosen
}
