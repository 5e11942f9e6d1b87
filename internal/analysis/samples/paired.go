package samples

import (
	"math"
	"slices"
)

// FewestPairs is the number of pairs from which Paired gives an interval. Chance
// alone has one side win six pairs in a row too often to leave room for later looks.
const FewestPairs = 7

// stakes are the parts of their wealth that the gamblers of Paired bet on each pair. The boldest is
// the first to find a large difference, and the most careful one finds a small difference in much noise.
var stakes = [...]float64{0.2, 0.55, 0.95}

// Paired estimates after as a multiple of before, where the two values at each index were
// measured one after the other, in an order that a coin chose. A machine that drifts slows both alike.
// There must be at least one pair, and all values must be above 0.
//
// The interval may be looked at after every pair, and the runs may stop whenever it pleases: the
// chance that it ever misses the true ratio is at most 1-Confidence. That needs only that a pair is
// as likely to fall a given way above that ratio as below it. For two equal programs the coin sees to that.
//
// The method is a bet. To test a ratio, gamblers bet that each pair will fall above it. If the ratio
// is true the bets are fair, and a fair game ever multiplies wealth by w with a chance of at most 1/w
// (Ville's inequality). So a ratio that makes them rich enough is too low.
func Paired(before, after []float64) Estimate {
	ups, downs := make([]float64, len(before)), make([]float64, len(before))
	for i := range before {
		ups[i] = math.Log(after[i] / before[i])
		downs[i] = -ups[i]
	}
	middle := Median(ups)
	if len(ups) < FewestPairs {
		return Estimate{Value: math.Exp(middle), Low: math.Exp(middle), High: math.Exp(middle)}
	}
	scales := scalesOf(ups)
	low, high := lowEnd(ups, scales, middle), -lowEnd(downs, scales, -middle)
	return Estimate{Value: math.Exp(middle), Low: math.Exp(low), High: math.Exp(high), Bounded: true}
}

// scalesOf returns for each value the distance at which its bet is won or lost in full, so that
// a disturbed run counts no more than a clear one. It is about half of the noise between the earlier
// values: a bet that knew of its own value, or of later ones, would not be fair.
func scalesOf(values []float64) []float64 {
	scales := make([]float64, len(values))
	var earlier []float64 // in order of size
	for i, value := range values {
		if i > 0 {
			scales[i] = (earlier[i*3/4] - earlier[i/4]) / 2
		}
		at, _ := slices.BinarySearch(earlier, value)
		earlier = slices.Insert(earlier, at, value)
	}
	return scales
}

// lowEnd returns the highest centre under middle that the values rule out.
func lowEnd(values, scales []float64, middle float64) float64 {
	const richEnough = 2 / (1 - Confidence) // each end of the interval has half of the risk
	accepts := func(centre float64) bool { return wealth(values, scales, centre) < richEnough }
	// From here down, every bet is won in full.
	surelyTooLow := slices.Min(values) - slices.Max(scales)
	return lastAccepted(accepts, middle, surelyTooLow)
}

// wealth returns what the gamblers make, on average, of a bet that each value lies above centre.
func wealth(values, scales []float64, centre float64) (mean float64) {
	for _, stake := range stakes {
		held := 1.0
		for i, value := range values {
			if value != centre {
				outcome := min(max((value-centre)/scales[i], -1), 1)
				held *= 1 + stake*outcome
			}
		}
		mean += held / float64(len(stakes))
	}
	return mean
}
