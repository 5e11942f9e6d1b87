package compare

import (
	"math"

	"github.com/gonvtx/gonvtx/internal/analysis/samples"
)

// A Change is what two amounts show. Less is better for all of them.
type Change string

const (
	Better Change = "better"
	Worse  Change = "worse"
	// Noise is a difference that two runs of one program could show.
	Noise Change = "noise"
	// Shifted is a share that moved only because the rest of the run did.
	Shifted Change = "shifted"
	// Unknown is a difference that the reports cannot show.
	Unknown Change = "unknown"
)

// A Delta is an amount in two runs.
type Delta struct {
	Before, After Amount
	Noise         float64 // the largest difference that is no change
	Change        Change
	// Interval is that of the growth. It is bounded only where both sides have several runs.
	Interval samples.Estimate
}

// Growth returns After less Before.
func (d Delta) Growth() float64 { return d.After.Value - d.Before.Value }

func (d Delta) changed() bool { return d.Change == Better || d.Change == Worse }

func (d Delta) mean() float64 { return (d.Before.Value + d.After.Value) / 2 }

// newDelta takes the allowance for what differs between runs as a function of the
// amount. Several runs show that for themselves, and only its fixed part applies to them.
func newDelta(before, after Amount, allowance func(float64) float64) Delta {
	return newDeltaAt(samples.Confidence, before, after, allowance)
}

func newDeltaAt(confidence float64, before, after Amount, allowance func(float64) float64) Delta {
	d := Delta{Before: before, After: after}
	if before.runs == nil || after.runs == nil {
		d.judge(max(d.guessNoise(allowance), before.reach(), after.reach()))
		return d
	}
	d.Interval = d.interval(confidence)
	towardsZero := d.Growth() - d.Interval.Low
	if d.Growth() < 0 {
		towardsZero = d.Interval.High - d.Growth()
	}
	d.judge(max(towardsZero, allowance(0), leastChange*d.mean()))
	return d
}

// interval goes by the ratio where it can, since a run that is disturbed takes longer by a factor.
func (d Delta) interval(confidence float64) samples.Estimate {
	before, after := d.Before, d.After
	if before.runs[0] <= 0 || after.runs[0] <= 0 {
		return samples.Difference(before.runs, after.runs, confidence)
	}
	factor, growth := samples.Ratio(before.runs, after.runs, confidence), d.Growth()
	low, high := before.Value*(factor.Low-1), before.Value*(factor.High-1)
	return samples.Estimate{Value: growth, Low: min(low, growth), High: max(high, growth), Bounded: true}
}

// guessNoise is for a side with one run.
func (d Delta) guessNoise(allowance func(float64) float64) float64 {
	before, after := d.Before, d.After
	lower, higher := before, after
	if d.Growth() < 0 {
		lower, higher = after, before
	}
	// A few extreme parts make the mean uncertain, but cast no doubt on a
	// difference that nearly all parts show.
	_, top := lower.middle()
	if bottom, _ := higher.middle(); bottom > top && bottom-top > allowance((bottom+top)/2) {
		return min(allowance(d.mean()), bottom-top)
	}
	return math.Hypot(allowance(d.mean()), sigmas*stdErrOfGrowth(before, after))
}

// judge sets Noise, and Change by it.
func (d *Delta) judge(noise float64) {
	before, after := d.Before, d.After
	d.Noise = noise
	switch growth := d.Growth(); {
	case !before.Known || !after.Known:
		d.Change = Unknown
	case growth-before.Hidden > d.Noise:
		d.Change = Worse
	case -growth-after.Hidden > d.Noise:
		d.Change = Better
	case math.Abs(growth) > d.Noise:
		d.Change = Unknown
	default:
		d.Change = Noise
	}
}

// shareDelta compares two shares. When the time behind a share p grows by a
// small factor k, and the run with it, the share grows by k·p·(1-p).
func shareDelta(before, after Amount, slowdown float64) Delta {
	return newDelta(before, after, func(p float64) float64 { return leastShare + (drift+slowdown)*p*max(1-p, 0) })
}
