package tune

import (
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/samples"
)

// A series is the runs of one setting in one stage.
type series struct {
	seconds, metrics []float64
	costs            []float64 // of which less is better
}

func (s *series) add(m measurement, metric Metric) {
	s.seconds = append(s.seconds, m.seconds)
	s.metrics = append(s.metrics, m.metric)
	s.costs = append(s.costs, metric.cost(m.seconds, m.metric))
}

func (s *series) count() int { return len(s.costs) }

// speedupOver returns how many times as fast these runs were as those of base.
func (s *series) speedupOver(base *series) samples.Estimate {
	return samples.Ratio(s.costs, base.costs, samples.Confidence)
}

// A candidate is a setting, or the baseline, with all that its runs showed.
type candidate struct {
	setting setting
	// The confirmation has runs of its own. Those of the search chose the winner, so they flatter it.
	search, confirmation series
	peak                 uint64 // the most memory of any run
	status               status
	problem              string
}

func newCandidate(s setting) *candidate { return &candidate{setting: s, status: statusOK} }

func (c *candidate) String() string {
	if len(c.setting) == 0 {
		return "baseline"
	}
	return strings.Join(c.setting.assignments(), " ")
}

// isSound reports whether the candidate has run, and every run ended well.
func (c *candidate) isSound() bool { return c.status == statusOK && c.search.count() > 0 }

// score is the candidate's cost in the search. Other work on the machine only ever slows
// a run, so it takes the best runs, and two of them so that one lucky run does not decide.
func (c *candidate) score() float64 {
	sorted := slices.Sorted(slices.Values(c.search.costs))
	return (sorted[0] + sorted[min(1, len(sorted)-1)]) / 2
}

// isLeanerThan reports whether c needs less memory than other, or the same memory and fewer variables.
func (c *candidate) isLeanerThan(other *candidate) bool {
	// The moment at which a cycle starts moves a peak by about this factor.
	const sameMemory = 1.1
	ratio := float64(c.peak) / float64(max(other.peak, 1))
	return ratio < 1/sameMemory || ratio < sameMemory && len(c.setting) < len(other.setting)
}
