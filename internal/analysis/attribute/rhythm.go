package attribute

import (
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// A wait for a camera or a ticker ends by a clock, however long the program took before it.
// A sleep or a request takes its own time, so each late one delays all that follow.

const (
	// Go's timers are no finer than shortestBeat, so a shorter wait cannot set a pace.
	shortestBeat = 1_000_000
	// With fewer than leastBeats, chance decides the spreads that are compared. More than mostBeats add nothing.
	leastBeats, mostBeats = 24, 256
	// Periods are steady if their middle half spans no more than this part of the median.
	steadySpread = 0.25
	// By a clock, many periods together vary as much as one does. Without one, eight vary nearly three times as much.
	clockSpread = 1.5
)

// A rhythmSurvey has the ends of the waits at each stack, of the first goroutine that waited there.
type rhythmSurvey map[model.StackID]*beats

type beats struct {
	goroutine uint64
	ends      []int64
}

func (r rhythmSurvey) add(stack model.StackID, goroutine uint64, wait interval.Span) {
	if wait.Len() < shortestBeat || stack <= model.OtherStacks {
		return
	}
	if r[stack] == nil {
		r[stack] = &beats{goroutine: goroutine}
	}
	if b := r[stack]; b.goroutine == goroutine && len(b.ends) < mostBeats {
		b.ends = append(b.ends, wait.End)
	}
}

func (r rhythmSurvey) finish() map[model.StackID]profile.Rhythm {
	rhythms := map[model.StackID]profile.Rhythm{}
	for stack, b := range r {
		if len(b.ends) < steadyCount {
			continue
		}
		period, spread := b.apart(1)
		if profile.Ratio(spread, period) > steadySpread {
			continue
		}
		_, spreadOfMany := b.apart(len(b.ends) / 3)
		keepsTime := len(b.ends) >= leastBeats && profile.Ratio(spreadOfMany, spread) <= clockSpread
		rhythms[stack] = profile.Rhythm{Period: period, KeepsTime: keepsTime}
	}
	return rhythms
}

// apart returns the median length of that many periods in a row, and the width of their middle half.
func (b *beats) apart(periods int) (median, spread int64) {
	var lengths []int64
	for i, end := range b.ends[periods:] {
		lengths = append(lengths, end-b.ends[i])
	}
	slices.Sort(lengths)
	n := len(lengths)
	return lengths[n/2], lengths[n*3/4] - lengths[n/4]
}
