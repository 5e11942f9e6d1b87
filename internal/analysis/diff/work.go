package diff

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/runs"
)

const (
	// sameCount is the part by which two counts of one amount of work may differ, as by a warm-up or a retry.
	sameCount = 0.01
	// sameSize is the part by which the busy time of one unit may differ, if the units are of one size.
	sameSize = 0.25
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
func (u unit) countIn(r *run) int {
	switch u.kind {
	case perRange:
		return r.count(u.name)
	case perPiece:
		return r.WorkCount()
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
	return " for each " + runs.Names.Shorten(u.String())
}

// findUnit works out whether two runs did the same work. A count of kernels does not
// settle that, since a fix may fuse or batch them. So the program's own steps come first.
// The first case that applies decides. With no steps, a fix that removes some of the work passes for a shorter run.
func (d *Diff) findUnit() unit {
	before, after := d.Before.middle, d.After.middle
	same := func(u unit) bool { return isNear(float64(u.countIn(before)), float64(u.countIn(after)), sameCount) }
	pieces, steps := unit{kind: perPiece}, unit{kind: perRange, name: d.stepName()}
	// If a unit's count and its busy time have both changed, it may now hold a batch of another size.
	keepsSize := func(u unit) bool {
		size := func(r *run) float64 { return r.busyTime() / float64(u.countIn(r)) }
		if before.Between != "" { // ranges run on the CPU, so the machine's load stretches them
			return isNear(size(before), size(after), 1-(1-sameSize)*min(before.stretch(), after.stretch())/max(before.stretch(), after.stretch()))
		}
		return isNear(size(before), size(after), sameSize)
	}
	isServer := d.request() != ""
	switch {
	case d.HasSameWork() && same(pieces), steps.name != "" && same(steps):
		return unit{kind: perRun}
	case steps.name != "" && (!d.HasSameWork() || isServer || keepsSize(steps)):
		return steps
	case !before.HasDevice() && !after.HasDevice() && !d.rangeCountsDiffer():
		return unit{kind: perRun}
	case !d.HasSameWork() || min(before.WorkCount(), after.WorkCount()) < leastCount:
		return unit{kind: unknownWork}
	// A range that the user has named as the work stays one unit, however long it becomes.
	case before.IsWorkInFocus() || after.IsWorkInFocus() || keepsSize(pieces):
		return pieces
	// The same work may be cut up in another way. But runs of a fixed length are equally busy whatever they get done.
	case isNear(before.busyTime(), after.busyTime(), sameSize/2) &&
		!isNear(float64(before.Length()), float64(after.Length()), sameSize/2):
		return unit{kind: perRun}
	}
	return unit{kind: unknownWork}
}

// request returns the name of the ranges that either side's findings are about, or "".
func (d *Diff) request() string { return cmp.Or(d.Before.request(), d.After.request()) }

// stepName returns the name of the longest ranges that fill most of both runs, or that the findings are about.
func (d *Diff) stepName() string {
	for _, named := range d.Before.middle.Ranges {
		isStep := func(s *Side) bool {
			r, name := s.middle, named.Name
			if r.count(name) < leastCount || name == r.Between && r.HasDevice() {
				return false
			}
			return float64(r.ranges[name].CPU) >= leastCover*r.clock().working.Value || name == s.request()
		}
		if isStep(d.Before) && isStep(d.After) {
			return named.Name
		}
	}
	return ""
}

// rangeCountsDiffer reports whether both runs have ranges of some name, and not equally many.
func (d *Diff) rangeCountsDiffer() bool {
	return slices.ContainsFunc(d.Before.middle.Ranges, func(before *profile.Range) bool {
		after := d.After.middle.count(before.Name)
		return after > 0 && !isNear(float64(before.Count), float64(after), sameCount)
	})
}

// isNear reports whether a and b differ by no more than a part of the larger.
func isNear(a, b, part float64) bool { return math.Abs(a-b) <= part*max(a, b) }

// busyTime returns the time for which its devices worked, in nanoseconds.
func (r *run) busyTime() float64 { return r.busy().Value * float64(r.Length()) }

func (r *run) count(name string) int {
	if named := r.ranges[name]; named != nil {
		return named.Count
	}
	return 0
}
