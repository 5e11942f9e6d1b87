package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
)

// A Diff says what differs between two runs. It compares shares of time and the
// lengths of single ranges, so the runs need not be equally long.
type Diff struct {
	Before, After *Run
	Idle, GC      Delta
	// Each list has its changes first, the largest leading.
	Causes []CauseDelta
	Sites  []SiteDelta // nil unless both reports have stacks
	Ranges []RangeDelta

	// machine is by how much the machine's load could have stretched one run's
	// time on the CPU more than the other's. An assist or a pause is stretched too.
	machine float64
}

// shortGaps stands beside the causes, so that they add up to all idle time.
const shortGaps = "short_gaps"

// A CauseDelta compares the idle time of one cause.
type CauseDelta struct {
	Cause string
	Delta
}

// NewDiff compares two runs.
func NewDiff(before, after *Run) *Diff {
	d := &Diff{Before: before, After: after}
	d.machine = min(math.Abs(math.Log(max(1-after.crowding, 0.01)/max(1-before.crowding, 0.01))), mostSlowdown)
	d.Idle, d.GC = d.whole(before.Idle, after.Idle), d.part(before.GC, after.GC)
	if d.Idle.Change == Noise && shareDelta(before.Idle, after.Idle, 0).changed() {
		d.Idle.Change = Unknown
	}
	for c := range attribute.CauseCount {
		if before.Totals.By[c]+after.Totals.By[c] == 0 {
			continue
		}
		delta := d.cause(c, before.Causes[c], after.Causes[c])
		d.Causes = append(d.Causes, CauseDelta{c.String(), delta})
	}
	if before.ShortGaps.Value+after.ShortGaps.Value > 0 {
		delta := d.part(before.ShortGaps, after.ShortGaps)
		if delta.changed() && d.Idle.changed() && delta.Change != d.Idle.Change {
			delta.Change = Shifted // long gaps have become short ones, or the reverse
		}
		d.Causes = append(d.Causes, CauseDelta{shortGaps, delta})
	}
	slices.SortStableFunc(d.Causes, func(a, b CauseDelta) int { return byImportance(a.Delta, b.Delta) })
	if before.sites != nil && after.sites != nil {
		d.compareSites()
	}
	d.compareRanges()
	return d
}

// busyMachine reports whether the machine's load differed enough to matter.
func (d *Diff) busyMachine() bool { return d.machine > drift/2 }

// sameWork reports whether the runs' devices are of one kind: GPUs, or ranges of one name.
func (d *Diff) sameWork() bool {
	return d.Before.Devices > 0 && d.After.Devices > 0 && d.Before.Between == d.After.Between
}

func (d *Diff) whole(before, after Amount) Delta {
	delta := shareDelta(before, after, d.machine)
	if !d.sameWork() {
		delta.Change = Unknown
	}
	return delta
}

// part compares the share of one part of the idle time. Removing another part
// shortens the run and so raises this one's share, which is no change of its own.
func (d *Diff) part(before, after Amount) Delta {
	delta := d.whole(before, after)
	busyBefore, busyAfter := 1-d.Before.Idle.Value, 1-d.After.Idle.Value
	if !delta.changed() || busyBefore <= 0 || busyAfter <= 0 {
		return delta
	}
	// The same amount of work is the same busy time or, where the pieces are the
	// same ones, the same number of them. Each scales the later run to the earlier.
	scales := []float64{busyBefore / busyAfter}
	if counts := ratio(int64(d.After.pieces), int64(d.Before.pieces)); d.Before.Between != "" || math.Abs(counts-1) < leastShare {
		scales = append(scales, ratio(d.After.Span, d.Before.Span)/counts)
	}
	for _, k := range scales {
		// The share that it would have now, had all other time stayed as it was.
		if alone := after.times(k / (1 - before.Value + k*after.Value)); shareDelta(before, alone, d.machine).Change != delta.Change {
			delta.Change = Shifted
		}
	}
	return delta
}

// cause is part for the time of a cause, some of which say nothing of the program.
func (d *Diff) cause(c attribute.Cause, before, after Amount) Delta {
	delta := d.part(before, after)
	if delta.changed() && (c == attribute.Unknown || c == attribute.Profiler || c == attribute.Throttled) {
		delta.Change = Unknown
	}
	return delta
}

// workExplainsIdle reports whether the idle share changed only because the pieces of work got longer or shorter.
func (d *Diff) workExplainsIdle() bool {
	after, k := d.Idle.After, d.After.pieceLength()/d.Before.pieceLength()
	return d.Idle.changed() && k > 0 && !math.IsInf(k, 0) &&
		shareDelta(d.Idle.Before, after.times(k/(k*after.Value+1-after.Value)), d.machine).Change != d.Idle.Change
}

func byImportance(a, b Delta) int {
	size := func(d Delta) (change, share float64) {
		if d.changed() {
			change = math.Abs(d.Growth())
		}
		return change, max(d.Before.Value, d.After.Value)
	}
	changeA, shareA := size(a)
	changeB, shareB := size(b)
	return cmp.Or(cmp.Compare(changeB, changeA), cmp.Compare(shareB, shareA))
}
