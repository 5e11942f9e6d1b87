package compare

import (
	"math"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
)

// Two reports are one sample each, so noise is estimated in two steps. A run is
// cut into parts, and their spread says how far its average could be off. What
// differs from one process to the next (the CPU's clock, the heap's layout, the
// neighbours) does not show inside either, so a fixed allowance is added.
const (
	parts = attribute.SliceCount
	// sigmas is Student's t for parts-1 degrees of freedom, at 99% on both sides.
	sigmas = 2.95
	// drift is by how much the same work on the CPU may take longer in another run.
	drift = 0.25
	// leastShare is the smallest change of a share that is ever reported.
	leastShare = 0.01
)

// shareOf returns the time in each part of a run as a share of all of the run.
func shareOf(s *attribute.Slices, span int64) Amount {
	var shares [parts]float64
	for i, ns := range s {
		shares[i] = parts * ratio(ns, span)
	}
	a := amountOf(shares[:])
	a.Known = span > 0
	return a
}

// An Amount is a share of a run's time, or a length in nanoseconds.
type Amount struct {
	Value float64
	Known bool
	// Hidden is how much higher it could be, in time whose cause is unknown.
	Hidden float64

	stdErr    float64 // of Value
	low, high float64 // the quartiles of the parts
}

// amountOf returns the mean of what the parts of a run gave.
func amountOf(values []float64) Amount {
	a, n := Amount{Known: true}, len(values)
	if n == 0 {
		return a
	}
	for _, v := range values {
		a.Value += v / float64(n)
	}
	var squares float64
	for _, v := range values {
		squares += (v - a.Value) * (v - a.Value)
	}
	sorted := slices.Sorted(slices.Values(values))
	a.stdErr, a.low, a.high = math.Sqrt(squares/float64(max(n-1, 1)*n)), sorted[(n-1)/4], sorted[n-1-(n-1)/4]
	return a
}

func (a Amount) times(k float64) Amount {
	return Amount{a.Value * k, a.Known, a.Hidden * k, a.stdErr * k, a.low * k, a.high * k}
}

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
}

// Growth returns After less Before.
func (d Delta) Growth() float64 { return d.After.Value - d.Before.Value }

func (d Delta) changed() bool { return d.Change == Better || d.Change == Worse }

// newDelta takes the allowance for what differs between runs as a function of the amount.
func newDelta(before, after Amount, allowance func(float64) float64) Delta {
	d := Delta{Before: before, After: after, Noise: allowance((before.Value + after.Value) / 2)}
	lower, higher := before, after
	if d.Growth() < 0 {
		lower, higher = after, before
	}
	// A few extreme parts make the mean uncertain, but cast no doubt on a
	// difference that nearly all parts show.
	if higher.low-lower.high > allowance((higher.low+lower.high)/2) {
		d.Noise = min(d.Noise, higher.low-lower.high)
	} else {
		d.Noise += sigmas * math.Hypot(before.stdErr, after.stdErr)
	}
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
	return d
}

// shareDelta compares two shares. When the time behind a share p grows by a
// small factor k, and the run with it, the share grows by k·p·(1-p).
func shareDelta(before, after Amount, extra float64) Delta {
	return newDelta(before, after, func(p float64) float64 { return leastShare + extra + drift*p*max(1-p, 0) })
}
