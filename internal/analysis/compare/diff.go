package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// A Diff says what differs between two runs, or two pools of runs. It compares their times
// where it can tell how much work they did, and their shares of time in any case.
type Diff struct {
	Before, After *Run
	Times         Times
	Idle, GC      Delta // shares
	// Each list has its changes first, the largest leading.
	Causes []CauseDelta
	Sites  []SiteDelta // nil unless both reports have stacks
	Ranges []RangeDelta

	// machine is by how much the machine's load could have stretched one run's
	// time on the CPU more than the other's. An assist or a pause is stretched too.
	machine float64
	unit    unit
}

// shortGaps stands beside the causes, so that they add up to all idle time.
const shortGaps = "short_gaps"

// A CauseDelta compares the idle time of one cause.
type CauseDelta struct {
	Cause string
	Delta       // of its share
	Time  Delta // for one unit of work
}

// NewDiff compares two runs.
func NewDiff(before, after *Run) *Diff {
	d := &Diff{Before: before, After: after}
	d.machine = min(math.Abs(math.Log(max(1-after.crowding, 0.01)/max(1-before.crowding, 0.01))), mostSlowdown)
	d.unit = d.findUnit()
	d.compareTimes()
	d.Idle, d.GC = d.whole(before.Idle, after.Idle), d.part(before.GC, after.GC, d.Times.GC)
	if d.Idle.Change == Noise && shareDelta(before.Idle, after.Idle, 0).changed() {
		d.Idle.Change = Unknown
	}
	d.compareCauses()
	if before.sites != nil && after.sites != nil {
		d.compareSites()
	}
	d.compareRanges()
	d.settleTimes()
	return d
}

func (d *Diff) compareCauses() {
	for c := range profile.CauseCount {
		if d.Before.Causes[c].Value+d.After.Causes[c].Value > 0 {
			of := func(r *Run) Amount { return r.Causes[c] }
			share, time := d.cause(c, of, of)
			d.Causes = append(d.Causes, CauseDelta{c.String(), share, time})
		}
	}
	if d.Before.ShortGaps.Value+d.After.ShortGaps.Value > 0 {
		time := d.shareTime(func(r *Run) Amount { return r.ShortGaps })
		share := d.part(d.Before.ShortGaps, d.After.ShortGaps, time)
		if share.changed() && d.Idle.changed() && share.Change != d.Idle.Change {
			share.Change = d.shift(time) // long gaps have become short ones, or the reverse
		}
		d.Causes = append(d.Causes, CauseDelta{shortGaps, share, time})
	}
	slices.SortStableFunc(d.Causes, func(a, b CauseDelta) int {
		return byImportance(d.shown(a.Delta, a.Time), d.shown(b.Delta, b.Time))
	})
}

// comparesTime reports whether causes and sites can be compared as times.
func (d *Diff) comparesTime() bool { return d.sameWork() && d.unit.kind != unknownWork }

// shown returns whichever of a share and its time the reader should go by.
func (d *Diff) shown(share, time Delta) Delta {
	if d.comparesTime() {
		return time
	}
	return share
}

// shift returns the change of a share that the rest of the run has moved. Its time, if that is known, settles it.
func (d *Diff) shift(time Delta) Change { return d.shown(Delta{Change: Shifted}, time).Change }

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
func (d *Diff) part(before, after Amount, time Delta) Delta {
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
			delta.Change = d.shift(time)
			break
		}
	}
	return delta
}

// cause compares the share and the time of a cause, some of which say nothing of the program.
// before and after find its share in one run of each side.
func (d *Diff) cause(c profile.Cause, before, after func(*Run) Amount) (share, time Delta) {
	time = d.partTime(before, after)
	share = d.part(d.Before.each(before), d.After.each(after), time)
	for _, delta := range []*Delta{&share, &time} {
		if delta.changed() && (c == profile.Unknown || c == profile.Profiler || c == profile.Throttled) {
			delta.Change = Unknown
		}
	}
	return share, time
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
