package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

const (
	// sameCount is the part by which two counts of one amount of work may differ, as by a warm-up or a retry.
	sameCount = 0.01
	// leastCover is the part of the working time that ranges of one name must fill to be the program's steps.
	leastCover = 0.5
)

// A unit is what times are divided by, so that two runs' times compare.
type unit struct {
	kind unitKind
	name string // of the range, for perRange
}

type unitKind uint8

const (
	// unknownWork means that nothing shows whether the runs did the same work.
	unknownWork unitKind = iota
	// perRun means that they did.
	perRun
	// perRange and perPiece mean that they did different amounts, of ranges of one name or of pieces of work.
	perRange
	perPiece
)

// isCounted reports whether the runs did different amounts of a known kind of work.
func (u unit) isCounted() bool { return u.kind == perRange || u.kind == perPiece }

// countIn returns how many units r did.
func (u unit) countIn(r *Run) int {
	switch u.kind {
	case perRange:
		return r.Ranges[u.name].Count
	case perPiece:
		return r.pieces
	}
	return 1
}

// String names one unit.
func (u unit) String() string {
	switch u.kind {
	case perRange:
		return fmt.Sprintf("range named %q", u.name)
	case perPiece:
		return "piece of work"
	}
	return "run"
}

// suffix follows the name of a time that is divided by the unit.
func (u unit) suffix() string {
	if !u.isCounted() {
		return ""
	}
	return " for each " + names.Shorten(u.String())
}

// findUnit works out whether two runs did the same work. A count of kernels does not
// settle that, since a fix may fuse or batch them. So the program's own steps come first.
func (d *Diff) findUnit() unit {
	before, after := d.Before, d.After
	same := func(u unit) bool { return isNear(float64(u.countIn(before)), float64(u.countIn(after)), sameCount) }
	pieces, steps := unit{kind: perPiece}, unit{kind: perRange, name: d.stepName()}
	// If a unit's count and its busy time have both changed, it may now hold a batch of another size.
	keepsSize := func(u unit) bool {
		size := func(r *Run) float64 { return r.busyTime() / float64(u.countIn(r)) }
		if before.Between != "" { // ranges run on the CPU, so the machine's load stretches them
			return isNear(size(before), size(after), 1-(1-drift)*math.Exp(-d.machine))
		}
		return isNear(size(before), size(after), drift)
	}
	isServer := before.Request != "" || after.Request != ""
	switch {
	case d.sameWork() && same(pieces), steps.name != "" && same(steps):
		return unit{kind: perRun}
	case steps.name != "" && (!d.sameWork() || isServer || keepsSize(steps)):
		return steps
	case before.Devices+after.Devices == 0 && !d.rangeCountsDiffer():
		return unit{kind: perRun}
	case !d.sameWork() || min(before.pieces, after.pieces) < leastCount:
		return unit{kind: unknownWork}
	// A range that the user has named as the work stays one unit, however long it becomes.
	case before.gateRange || after.gateRange || keepsSize(pieces):
		return pieces
	// The same work may be cut up in another way. But runs of a fixed length are equally busy whatever they get done.
	case isNear(before.busyTime(), after.busyTime(), drift/2) &&
		!isNear(float64(before.Span), float64(after.Span), drift/2):
		return unit{kind: perRun}
	}
	return unit{kind: unknownWork}
}

// stepName returns the name of the ranges that fill most of both runs, or else those that the findings are about.
func (d *Diff) stepName() string {
	total := func(r *Run, name string) float64 { return float64(r.Ranges[name].Count) * r.Ranges[name].Mean.Value }
	var steps []string
	for name := range d.Before.Ranges {
		isStep := func(r *Run) bool {
			fills := total(r, name) >= leastCover*float64(r.clock.working) || name == r.Request
			return fills && r.Ranges[name].Count >= leastCount && (name != r.Between || r.Devices == 0)
		}
		if isStep(d.Before) && isStep(d.After) {
			steps = append(steps, name)
		}
	}
	if len(steps) == 0 {
		return ""
	}
	return slices.MaxFunc(steps, func(a, b string) int {
		return cmp.Or(cmp.Compare(total(d.Before, a), total(d.Before, b)), cmp.Compare(b, a))
	})
}

// rangeCountsDiffer reports whether both runs have ranges of some name, and not equally many.
func (d *Diff) rangeCountsDiffer() bool {
	for name, before := range d.Before.Ranges {
		after, ok := d.After.Ranges[name]
		if ok && !isNear(float64(before.Count), float64(after.Count), sameCount) {
			return true
		}
	}
	return false
}

// isNear reports whether a and b differ by no more than a part of the larger.
func isNear(a, b, part float64) bool { return math.Abs(a-b) <= part*max(a, b) }

// busyTime returns the time for which its devices worked, in nanoseconds.
func (r *Run) busyTime() float64 { return (1 - r.Idle.Value) * float64(r.Span) }
