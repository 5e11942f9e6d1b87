// Package samples compares two sets of repeated measurements.
//
// [Difference] and [Ratio] are for sets whose size was fixed beforehand, and use the tests that
// benchstat uses. [Paired] is for runs that are made in turns until the answer is clear.
package samples

import (
	"math"
	"slices"

	"golang.org/x/perf/benchmath"
)

const (
	// Confidence is that of an interval that stands alone.
	Confidence = 0.95
	// Strict is for each of many intervals, of which one in twenty would otherwise show a change by chance.
	// It is the most that five values a side can reach.
	Strict = 0.99
	// Enough is the fewest values on each side with which a test of order alone reaches Confidence.
	Enough = 4
	// mostOrdered bounds the exact test of order, whose cost grows with the fourth power of the
	// count. With more values their mean is close to normal, whatever their own distribution is.
	mostOrdered = 15
	// searchSteps halves the search for an interval's end until it is within a few millionths of the spread.
	searchSteps = 24
	// widest is a number of spreads that no interval exceeds. That of two values a side reaches about 32.
	widest = 40
)

// An Estimate is a value with its confidence interval.
type Estimate struct {
	Value, Low, High float64
	// Bounded is false where a side has only one value, which says nothing of noise. Low and High are then Value.
	Bounded bool
}

// Median returns the middle of values, which must not be empty.
func Median(values []float64) float64 {
	return benchmath.AssumeNothing.Summary(newSample(values, 0), Confidence).Center
}

// Difference estimates by how much the median of after exceeds that of before.
//
// benchmath tests whether two samples differ, and gives no interval for the difference. So
// the interval is found from the test: it holds each shift of before that the test accepts.
func Difference(before, after []float64, confidence float64) Estimate {
	difference := Median(after) - Median(before)
	e := Estimate{Value: difference, Low: difference, High: difference}
	if min(len(before), len(after)) < 2 {
		return e
	}
	e.Bounded = true
	spread := slices.Max(before) - slices.Min(before) + slices.Max(after) - slices.Min(after)
	if spread == 0 {
		return e
	}
	test, target := testFor(len(before), len(after), confidence), newSample(after, 0)
	accepts := func(shift float64) bool { return test.Compare(newSample(before, shift), target).P > 1-confidence }
	e.Low = lastAccepted(accepts, difference, difference-widest*spread)
	e.High = lastAccepted(accepts, difference, difference+widest*spread)
	return e
}

// Ratio estimates the median of after as a multiple of that of before. All values must be above 0.
func Ratio(before, after []float64, confidence float64) Estimate {
	e := Difference(logarithms(before), logarithms(after), confidence)
	return Estimate{Value: math.Exp(e.Value), Low: math.Exp(e.Low), High: math.Exp(e.High), Bounded: e.Bounded}
}

// testFor prefers the test of order (Mann-Whitney), because one run that was
// disturbed does not sway it. Otherwise it takes the test of means (Welch).
func testFor(n, m int, confidence float64) benchmath.Assumption {
	enough := Enough
	if confidence > Confidence {
		enough++
	}
	if min(n, m) >= enough && max(n, m) <= mostOrdered {
		return benchmath.AssumeNothing
	}
	return benchmath.AssumeNormal
}

// lastAccepted finds by bisection where accepts ends, on the way from inside to outside.
func lastAccepted(accepts func(float64) bool, inside, outside float64) float64 {
	for range searchSteps {
		middle := (inside + outside) / 2
		if accepts(middle) {
			inside = middle
		} else {
			outside = middle
		}
	}
	return outside
}

// newSample copies the values, which benchmath would sort in place, and adds shift to each.
func newSample(values []float64, shift float64) *benchmath.Sample {
	shifted := make([]float64, len(values))
	for i, value := range values {
		shifted[i] = value + shift
	}
	return benchmath.NewSample(shifted, &benchmath.DefaultThresholds)
}

func logarithms(values []float64) []float64 {
	logs := make([]float64, len(values))
	for i, value := range values {
		logs[i] = math.Log(value)
	}
	return logs
}
