package diff

import (
	"cmp"
	"math"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/runs"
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

// Several runs a side show their own noise. One does not, so a difference must then be more than
// a machine can cause: by running all of a program slower, by keeping it off the CPU, and by a hiccup.
const (
	// cpuDrift is how much longer the same work on a CPU can take. Shared machines were seen to drift by 60%.
	cpuDrift = 1.6
	// steadyDrift is the same for what hardly depends on the CPU's speed: a GPU's work, a timer, and a share.
	steadyDrift = 1.25
	// blindDrift is for a time with no causes, such as that after the last work, where any wait may hide.
	blindDrift = 2
	// mostStretch bounds what a crowded machine adds to a drift, so that a stall that is gone still shows.
	mostStretch = 5
	// hiccups is how many of its longest steps a run may owe to chance, such as a slow disk.
	hiccups = 2
	// longestHiccup is more nanoseconds than a process usually loses to a cold start. A time
	// that moves by this much, and by plainFactor, has changed even if it is all in one step.
	longestHiccup, plainFactor = 50e6, 10
	// leastShare is the smallest part of a whole that is ever reported as a change.
	leastShare = 0.01
	// leastChange is the smallest part by which several runs may show that an amount has changed. One side is
	// recorded after the other, so a machine that drifts meanwhile moves all the runs of a side together.
	leastChange = 0.02
	// leastLoneChange is that part of the whole time for one run a side. Whether a few GC cycles
	// happen to fall into gaps moves a run by about this much.
	leastLoneChange = 0.05
)

// An Amount is a share of a run's time, or a length in nanoseconds.
type Amount struct {
	Value   float64
	IsKnown bool
	Hidden  float64 // how much higher it could be, in time whose cause is unknown

	hiccup  float64 // the part of Value that is in its longest steps
	chance  float64 // the part that is the machine's time, or the luck of CPU samples
	stretch float64 // by how much a crowded machine may have lengthened it; at least 1
	isOnCPU bool    // it is time in the program's own code, from which the time off the CPU was taken out
	// witness grows with it, and the machine's load leaves it alone: the bytes behind the
	// collector's time, or the median of steps that are shorter than a turn on the CPU. It is 0 if there is none.
	witness float64
	runs    []float64 // what it was in each run, in ascending order, if there are several
}

func (a Amount) times(k float64) Amount {
	a.Value, a.Hidden, a.hiccup, a.chance = a.Value*k, a.Hidden*k, a.hiccup*k, a.chance*k
	return a
}

// over divides by a length or a count, which is taken to be at least 1.
func (a Amount) over(n int64) Amount {
	value := a.Value / float64(max(n, 1))
	a = a.times(1 / float64(max(n, 1)))
	a.Value = value // without the product's rounding, so that it equals the share that gonvtx stalls gives
	return a
}

// median returns the amount of the middle run, with the values of them all.
func median(amounts []Amount) Amount {
	slices.SortFunc(amounts, func(a, b Amount) int { return cmp.Compare(a.Value, b.Value) })
	middle := amounts[len(amounts)/2]
	if len(amounts) > 1 {
		middle.runs = runs.Map(amounts, func(a Amount) float64 { return a.Value })
		middle.Value = samples.Median(middle.runs)
		middle.Hidden = samples.Median(runs.Map(amounts, func(a Amount) float64 { return a.Hidden }))
		middle.IsKnown = !slices.ContainsFunc(amounts, func(a Amount) bool { return !a.IsKnown })
	}
	return middle
}

// reach returns how far the furthest of several runs is from their median.
func (a Amount) reach() float64 {
	if len(a.runs) == 0 {
		return 0
	}
	return max(a.Value-a.runs[0], a.runs[len(a.runs)-1]-a.Value)
}

// A Delta is an amount on both sides.
type Delta struct {
	Before, After Amount
	Noise         float64 // the largest difference that is no change
	Change        Change
	// Interval is that of the growth. It is bounded only where both sides have several runs.
	Interval samples.Estimate
}

// Growth returns After less Before.
func (d Delta) Growth() float64 { return d.After.Value - d.Before.Value }

// IsChange reports whether it is better or worse.
func (d Delta) IsChange() bool { return d.Change == Better || d.Change == Worse }

func (d Delta) larger() float64 { return max(d.Before.Value, d.After.Value) }

// A rule says how two amounts of one sort are told apart.
type rule struct {
	drift      float64
	least      float64 // a smaller difference is never a change
	leastLone  float64 // nor is one under this with one run a side, unless it is plain
	plain      float64 // longestHiccup in the amounts' unit
	confidence float64
	isShare    bool
}

func (r rule) compare(before, after Amount) Delta {
	d := Delta{Before: before, After: after}
	if before.runs == nil || after.runs == nil {
		d.judge(max(r.loneNoise(before, after), before.reach(), after.reach()))
		return d
	}
	d.Interval = d.interval(cmp.Or(r.confidence, samples.Confidence))
	towardsZero := d.Growth() - d.Interval.Low
	if d.Growth() < 0 {
		towardsZero = d.Interval.High - d.Growth()
	}
	d.judge(max(towardsZero, r.least, leastChange*(before.Value+after.Value)/2))
	return d
}

// loneNoise returns how much of the higher amount the machine could account for.
func (r rule) loneNoise(lower, higher Amount) float64 {
	if lower.Value > higher.Value {
		lower, higher = higher, lower
	}
	sure, least := higher.Value-higher.chance, r.least
	if isPlain := r.plain > 0 && sure >= r.plain && sure >= plainFactor*lower.Value; !isPlain {
		sure, least = sure-higher.hiccup, max(least, r.leastLone)
	}
	sure = max(sure, 0)
	quiet := sure / (r.drift * higher.stretch)
	if lower.witness > 0 && higher.witness >= blindDrift*lower.witness {
		quiet = sure / r.drift
	}
	if r.isShare {
		// The rest of the run is stretched too, and the run shrinks with this part of it.
		quiet = sure / (r.drift * max(higher.stretch/lower.stretch, 1))
		quiet /= max(1-higher.Value+quiet, leastShare)
	}
	return max(higher.Value-quiet+r.least, least)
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

// judge sets Noise, and Change by it.
func (d *Delta) judge(noise float64) {
	d.Noise = noise
	switch growth := d.Growth(); {
	case !d.Before.IsKnown || !d.After.IsKnown:
		d.Change = Unknown
	case growth-d.Before.Hidden > noise:
		d.Change = Worse
	case -growth-d.After.Hidden > noise:
		d.Change = Better
	case math.Abs(growth) > noise:
		d.Change = Unknown
	default:
		d.Change = Noise
	}
}

// creditTo judges a whole time of single runs by its parts. It has changed if at least half of its
// growth is in parts that have, and otherwise it has not. Each list divides the whole in one way.
// The growth of its time off the CPU is left out, since more work on a crowded machine brings more of that.
func (d *Delta) creditTo(throttled float64, divisions ...[]Delta) {
	if d.Interval.Bounded || d.Change == Unknown {
		return
	}
	least := max(leastLoneChange*(d.Before.Value+d.After.Value)/2, d.Before.reach(), d.After.reach())
	own := d.Growth()
	if throttled/own > 0 {
		own = math.Copysign(max(math.Abs(own)-math.Abs(throttled), 0), own)
	}
	for _, parts := range divisions {
		var explained float64
		for _, part := range parts {
			if part.IsChange() {
				explained += part.Growth()
			}
		}
		if math.Abs(own) > least && explained/own >= 0.5 {
			d.judge(least)
			return
		}
	}
	d.judge(max(d.Noise, math.Abs(d.Growth())))
}

// byImportance puts changes first, the largest leading, and then the largest amounts.
func byImportance(a, b Delta) int {
	size := func(d Delta) float64 {
		if d.IsChange() {
			return math.Abs(d.Growth())
		}
		return 0
	}
	return cmp.Or(cmp.Compare(size(b), size(a)), cmp.Compare(b.larger(), a.larger()))
}
