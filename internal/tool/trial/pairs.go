package trial

import (
	"fmt"

	"github.com/gonvtx/gonvtx/internal/analysis/samples"
)

// LeastGain is the smallest difference that counts. Two builds of the same code can
// differ by a per cent or so in every run, through where their code and data happen to lie.
const LeastGain = 0.02

// Pairs are runs of two programs that were made in turns. Those at one index were made together.
type Pairs struct {
	Base, New Series
	// Speedup is how many times as fast New is. It is zero until there is a pair.
	Speedup samples.Estimate
}

// Count returns the number of pairs.
func (p Pairs) Count() int { return len(p.Base) }

// IsFaster reports whether the pairs prove that New is faster.
func (p Pairs) IsFaster() bool {
	return p.Speedup.Bounded && p.Speedup.Low > 1 && p.Speedup.Value >= 1+LeastGain
}

// IsSlower reports whether the pairs prove that New is slower.
func (p Pairs) IsSlower() bool {
	return p.Speedup.Bounded && p.Speedup.High < 1 && 1/p.Speedup.Value >= 1+LeastGain
}

// A Failure is a pair in which at least one run did not end well.
type Failure struct{ Base, New Run }

func (f *Failure) Error() string {
	return fmt.Sprintf("one run ended as %q, and the other as %q", f.Base.Status, f.New.Status)
}

// InPairs runs two programs in turns, until isEnough says so or there is an error, which may be
// a *Failure. It always returns the pairs that were whole. The rule for stopping is the caller's to
// choose, since the interval holds whenever it is looked at.
func InPairs(m Machine, runBase, runNew func() (Run, error), isEnough func(Pairs) bool) (p Pairs, err error) {
	sides := [2]func() (Run, error){runBase, runNew}
	for p.Count() == 0 || !isEnough(p) {
		// With a fixed order, a machine that has a rhythm of its own could favour one side.
		order := [2]int{0, 1}
		if m.Toss() {
			order = [2]int{1, 0}
		}
		var runs [2]Run
		for _, side := range order {
			if runs[side], err = sides[side](); err != nil {
				return p, err
			}
		}
		if runs[0].Status != OK || runs[1].Status != OK {
			return p, &Failure{Base: runs[0], New: runs[1]}
		}
		p.Base, p.New = append(p.Base, runs[0]), append(p.New, runs[1])
		p.Speedup = samples.Paired(p.New.Costs(), p.Base.Costs())
	}
	return p, nil
}

// Interval returns a speedup's interval in words.
func Interval(e samples.Estimate) string { return fmt.Sprintf("%.2f to %.2f", e.Low, e.High) }
