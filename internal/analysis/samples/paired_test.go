package samples

import (
	"math"
	"math/rand/v2"
	"testing"
)

// noises are ways in which a machine slows its nth run.
var noises = map[string]func(random *rand.Rand, n int) float64{
	"normal": func(random *rand.Rand, _ int) float64 { return math.Exp(0.05 * random.NormFloat64()) },
	"a few disturbed runs": func(random *rand.Rand, _ int) float64 {
		if random.IntN(10) == 0 {
			return 1 + 3*random.Float64()
		}
		return 1 + 0.01*random.Float64()
	},
	"a drift by half": func(random *rand.Rand, n int) float64 {
		return (1.25 + 0.25*math.Sin(float64(n)/5)) * (1 + 0.05*random.ExpFloat64())
	},
	"a steady climb":  func(_ *rand.Rand, n int) float64 { return math.Pow(1.01, float64(n)) },
	"every other run": func(_ *rand.Rand, n int) float64 { return 1 + 0.05*float64(n%2) },
	"a coarse clock":  func(random *rand.Rand, _ int) float64 { return float64(20 + random.IntN(2)) },
}

// looks returns the estimate after each pair, of a program that takes ratio times as long as another.
func looks(noise func(*rand.Rand, int) float64, seed uint64, ratio float64, pairs int) (all []Estimate) {
	random := rand.New(rand.NewPCG(seed, 0))
	var before, after []float64
	for pair := range pairs {
		coin := random.IntN(2)
		before = append(before, noise(random, 2*pair+coin))
		after = append(after, ratio*noise(random, 2*pair+1-coin))
		all = append(all, Paired(before, after))
	}
	return all
}

func TestPairedHoldsAtEveryLook(t *testing.T) {
	if testing.Short() {
		t.Skip("it simulates many trials")
	}
	const trials, pairs, ratio, rounding = 200, 40, 1.1, 1e-9
	for name, noise := range noises {
		missed, found := 0, 0
		for seed := range uint64(trials) {
			misses, finds := false, false
			for _, e := range looks(noise, seed, ratio, pairs) {
				misses = misses || e.Bounded && (e.Low > ratio+rounding || e.High < ratio-rounding)
				finds = finds || e.Bounded && e.Low > 1
			}
			if misses {
				missed++
			}
			if finds {
				found++
			}
		}
		if missed > trials/20 {
			t.Errorf("%s: in %d of %d trials some interval missed the truth, want at most 1 in 20", name, missed, trials)
		}
		if found < trials*9/10 {
			t.Errorf("%s: %d of %d trials found a tenth, want 9 in 10", name, found, trials)
		}
	}
}

func TestPairedNeedsFewestPairs(t *testing.T) {
	still := func(*rand.Rand, int) float64 { return 1 }
	for i, got := range looks(still, 0, 3, FewestPairs) {
		if got.Bounded != (i+1 == FewestPairs) || math.Abs(got.Low-3)+math.Abs(got.High-3) > 1e-9 {
			t.Errorf("%d pairs: got %+v, want 3, and an interval from %d pairs on", i+1, got, FewestPairs)
		}
	}
}

// Of all the ways in which a coin can fall, few enough may ever rule the true ratio out.
func TestPairedAgainstEveryToss(t *testing.T) {
	const pairs = 12
	wrong := 0
	for tosses := range 1 << pairs {
		var before, after []float64
		for pair := range pairs {
			times := [2]float64{1, 1.5}
			coin := tosses >> pair & 1
			before, after = append(before, times[coin]), append(after, times[1-coin])
			if e := Paired(before, after); e.Bounded && (e.Low > 1 || e.High < 1) {
				wrong++
				break
			}
		}
	}
	if share := float64(wrong) / (1 << pairs); share == 0 || share > 1-Confidence {
		t.Errorf("got a false finding for %.3f of the tosses, want some, and at most %.2f", share, 1-Confidence)
	}
}
