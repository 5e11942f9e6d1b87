package compare

import (
	"math"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// With several runs on each side, noise comes from how those differ. With one, it can only be
// guessed, in two steps. A run is cut into parts, and their spread says how far its average could
// be off. What differs from one process to the next (the CPU's clock, the heap's layout, the
// neighbours) does not show inside either, so there is a fixed allowance for it.
const (
	parts = profile.SliceCount
	// sigmas is a number of standard errors. It is no confidence level, since a run's parts depend on each other.
	sigmas = 2.58
	// drift is by how much the same work on the CPU may take longer in another run.
	drift = 0.25
	// mostSlowdown bounds what a busy machine adds to drift, so that a stall that is gone still shows.
	mostSlowdown = 1.25
	// leastShare is the smallest change of a share that is ever reported.
	leastShare = 0.01
	// leastChange is the smallest part by which several runs may show that an amount has changed. One side is
	// recorded after the other, so a machine that drifts meanwhile moves all the runs of a side together.
	leastChange = 0.02
)

// An Amount is a share of a run's time, or a length in nanoseconds.
type Amount struct {
	Value float64
	Known bool
	// Hidden is how much higher it could be, in time whose cause is unknown.
	Hidden float64

	parts []float64 // what it was in each part of the run, if that is known
	luck  float64   // a standard error that the parts do not show
	runs  []float64 // what it was in each run, in ascending order, if there are several
}

// shareOf returns the time in each part of a run as a share of all of the run.
func shareOf(s *profile.Slices, span int64) Amount {
	a := Amount{Known: span > 0, parts: make([]float64, parts)}
	var total int64
	for i, ns := range s {
		a.parts[i], total = parts*ratio(ns, span), total+ns
	}
	a.Value = ratio(total, span)
	return a
}

func (a Amount) times(k float64) Amount {
	scaled := Amount{a.Value * k, a.Known, a.Hidden * k, slices.Clone(a.parts), a.luck * k, slices.Clone(a.runs)}
	for i := range scaled.parts {
		scaled.parts[i] *= k
	}
	for i := range scaled.runs {
		scaled.runs[i] *= k
	}
	return scaled
}

// reach returns how far the furthest of several runs is from their median.
func (a Amount) reach() float64 {
	if len(a.runs) == 0 {
		return 0
	}
	return max(a.Value-a.runs[0], a.runs[len(a.runs)-1]-a.Value)
}

// middle returns bounds for the middle half of the parts. An amount with no parts and no value was 0 in all.
func (a Amount) middle() (low, high float64) {
	n := len(a.parts)
	if n == 0 && a.Value > 0 {
		return 0, math.Inf(1)
	} else if n > 0 {
		sorted := slices.Sorted(slices.Values(a.parts))
		low, high = sorted[(n-1)/4], sorted[n-1-(n-1)/4]
	}
	return low - 2*a.luck, high + 2*a.luck
}

// stdErrOf returns the standard error of the mean of values, which are in order of time.
func stdErrOf(values []float64) float64 {
	n := float64(len(values))
	if n < 2 {
		return 0
	}
	var mean, squares float64
	for _, v := range values {
		mean += v / n
	}
	for _, v := range values {
		squares += (v - mean) * (v - mean)
	}
	stdErr := math.Sqrt(squares/(n-1)/n) * (1 + 2/(n-1)) // wider for few values, about as Student's t is
	if len(values) < 8 || len(values)%2 == 1 {
		return stdErr
	}
	// A stall that comes round regularly falls into some parts and not others, which
	// looks like chance. Over longer parts it evens out faster than chance does.
	longer := make([]float64, len(values)/2)
	for i := range longer {
		longer[i] = (values[2*i] + values[2*i+1]) / 2
	}
	return min(stdErr, stdErrOf(longer))
}

// stdErrOfGrowth returns the standard error of the difference of two amounts. The
// phases of a program look like chance in either run, and cancel out part by part.
func stdErrOfGrowth(before, after Amount) float64 {
	stdErr := math.Hypot(stdErrOf(before.parts), stdErrOf(after.parts))
	if len(before.parts) == parts && len(after.parts) == parts {
		growth := slices.Clone(after.parts)
		for i := range growth {
			growth[i] -= before.parts[i]
		}
		stdErr = min(stdErr, stdErrOf(growth))
	}
	return math.Hypot(stdErr, math.Hypot(before.luck, after.luck))
}
