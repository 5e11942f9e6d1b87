package samples

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestDifference(t *testing.T) {
	for _, c := range []struct {
		name          string
		before, after []float64
		want          Estimate
	}{
		{"one value", []float64{1}, []float64{3, 4}, Estimate{2.5, 2.5, 2.5, false}},
		{"no spread", []float64{1, 1}, []float64{3, 3}, Estimate{2, 2, 2, true}},
		// The standard error is √2, and Student's t for 2 degrees of freedom is 4.303.
		{"means", []float64{1, 3}, []float64{11, 13}, Estimate{10, 3.915, 16.085, true}},
		// With five values a side, the ends are the third smallest and third largest of the 25 differences.
		{"order", []float64{0, 1, 2, 3, 4}, []float64{10, 20, 30, 40, 50}, Estimate{28, 8, 48, true}},
	} {
		got := Difference(c.before, c.after, Confidence)
		distance := math.Abs(got.Value-c.want.Value) + math.Abs(got.Low-c.want.Low) + math.Abs(got.High-c.want.High)
		if distance > 0.01 || got.Bounded != c.want.Bounded {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

func TestIntervalsCoverTheTruth(t *testing.T) {
	const trials, truth = 400, 1.1
	random := rand.New(rand.NewPCG(1, 2))
	// A run is never much faster than usual, and sometimes much slower.
	draw := func(count int, scale float64) (values []float64) {
		for range count {
			values = append(values, scale*(1+0.05*random.ExpFloat64()))
		}
		return values
	}
	for _, count := range []int{2, 3, 5, 20} {
		covered := 0
		for range trials {
			if e := Ratio(draw(count, 1), draw(count, truth), Confidence); e.Low <= truth && truth <= e.High {
				covered++
			}
		}
		// Chance moves a share of 95% of 400 by 1.1 points, and this allows twice that.
		if share := float64(covered) / trials; share < Confidence-0.022 {
			t.Errorf("%d values a side: the interval covered the truth in %.1f%% of trials", count, 100*share)
		}
	}
}

func TestFiveValuesFindATenth(t *testing.T) {
	const trials, spread = 200, 0.03
	random := rand.New(rand.NewPCG(3, 4))
	draw := func(scale float64) (values []float64) {
		for range 5 {
			values = append(values, scale*(1+spread*random.NormFloat64()))
		}
		return values
	}
	found := 0
	for range trials {
		if Ratio(draw(1), draw(1.1), Confidence).Low > 1 {
			found++
		}
	}
	if found < trials*9/10 {
		t.Errorf("found a change of 10%% in %d of %d trials, where values vary by 3%%", found, trials)
	}
}
