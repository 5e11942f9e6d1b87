package compare

import (
	"cmp"
	"fmt"
	"maps"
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
}

// shortGaps stands beside the causes, so that they add up to all idle time.
const shortGaps = "short_gaps"

// A CauseDelta compares the idle time of one cause.
type CauseDelta struct {
	Cause string
	Delta
}

// A SiteDelta compares the idle time of one cause in one function.
type SiteDelta struct {
	Sites [2]Site // before and after; Function is empty where it lost nothing
	Delta
}

// Site returns the site as it is in the later run that has it.
func (d SiteDelta) Site() Site { return cmp.Or(d.Sites[1], d.Sites[0]) }

// NewDiff compares two runs.
func NewDiff(before, after *Run) *Diff {
	d := &Diff{Before: before, After: after}
	d.Idle, d.GC = d.whole(before.Idle, after.Idle), d.part(before.GC, after.GC)
	for c := range attribute.CauseCount {
		if before.Totals.By[c]+after.Totals.By[c] == 0 {
			continue
		}
		delta := d.part(before.Causes[c], after.Causes[c])
		if c == attribute.Unknown && delta.changed() {
			delta.Change = Unknown // the report saw more or less, which says nothing of the program
		}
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
	if before.Sites != nil && after.Sites != nil {
		d.compareSites()
	}
	d.compareRanges()
	return d
}

// sameWork reports whether the runs' devices are of one kind: GPUs, or ranges of one name.
func (d *Diff) sameWork() bool {
	return d.Before.Devices > 0 && d.After.Devices > 0 && d.Before.Between == d.After.Between
}

func (d *Diff) whole(before, after Amount) Delta {
	delta := shareDelta(before, after)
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
	// The share that it would have now, had all other idle time stayed as it was for each second of work.
	k := busyBefore / busyAfter
	if alone := after.times(k / (1 - before.Value + k*after.Value)); shareDelta(before, alone).Change != delta.Change {
		delta.Change = Shifted
	}
	return delta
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

func (d *Diff) compareSites() {
	keys := maps.Clone(d.Before.Sites)
	maps.Copy(keys, d.After.Sites)
	d.Sites = []SiteDelta{}
	for key := range keys {
		d.Sites = append(d.Sites, SiteDelta{[2]Site{d.Before.Sites[key], d.After.Sites[key]}, d.part(d.Before.siteShare(key), d.After.siteShare(key))})
	}
	slices.SortFunc(d.Sites, func(a, b SiteDelta) int {
		return cmp.Or(byImportance(a.Delta, b.Delta), cmp.Compare(a.Site().Function, b.Site().Function), cmp.Compare(a.Site().Cause, b.Site().Cause))
	})
}

func (r *Run) siteShare(key siteKey) Amount {
	share := r.Sites[key].Share
	share.Known, share.Hidden = r.Span > 0, r.siteless[key.cause]+r.Causes[key.cause].Hidden
	return share
}

func (d *Diff) compareRanges() {
	names := maps.Clone(d.Before.Ranges)
	maps.Copy(names, d.After.Ranges)
	for name := range names {
		d.Ranges = append(d.Ranges, rangeDelta(name, d.Before.Ranges[name], d.After.Ranges[name]))
	}
	weighed := func(r RangeDelta) Delta {
		weight := float64(max(r.Lengths[0].Count, r.Lengths[1].Count))
		r.Before, r.After = r.Before.times(weight), r.After.times(weight)
		return r.Delta
	}
	slices.SortFunc(d.Ranges, func(a, b RangeDelta) int {
		return cmp.Or(byImportance(weighed(a), weighed(b)), cmp.Compare(a.Name, b.Name))
	})
}

// Notes returns what limits the comparison.
func (d *Diff) Notes() (notes []string) {
	for _, r := range []*Run{d.Before, d.After} {
		if r.Devices == 0 {
			notes = append(notes, fmt.Sprintf("%s holds no GPU work, so only ranges are compared; --between NAME takes ranges for the work.", r.Name))
		} else if !r.Complete || r.Source != "trace" || r.Causes[attribute.Unknown].Value > leastShare {
			for _, note := range r.Notes {
				notes = append(notes, r.Name+": "+note)
			}
		}
	}
	switch {
	case d.Before.Devices == 0 || d.After.Devices == 0:
		return slices.Compact(notes)
	case !d.sameWork():
		notes = append(notes, "One report has GPU work and the other only ranges that stand for it, so their idle times do not compare; pass --between NAME to use ranges in both.")
	case d.Before.Devices != d.After.Devices:
		notes = append(notes, fmt.Sprintf("The number of devices differs: %d before, and %d after.", d.Before.Devices, d.After.Devices))
	}
	return slices.Compact(notes)
}
