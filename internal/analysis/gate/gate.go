// Package gate answers one question for CI: is the garbage collector's share of each device within a budget?
//
// [Budget] holds the share itself against it, and [Growth] its growth from one side of a diff to the other.
// Both pass only on evidence. If time that the reports do not explain could break the budget, they are Undecided.
//
// So is a report that is cut short, or that lacks a process's GPU work. Where profiling took GC cycles away, the share
// is multiplied by [profile.Pace.Factor]. That is an estimate, so it can keep a report from passing but never fails one.
package gate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/diff"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/runs"
)

// An Outcome is what a gate found. A breach that is certain outweighs one that is possible.
type Outcome uint8

const (
	Within Outcome = iota
	// Undecided means that the reports allow both.
	Undecided
	Over
)

// A ruling keeps the gravest of several outcomes, and of equally grave ones that with the largest share.
type ruling struct {
	outcome  Outcome
	share    float64
	sentence string
}

func (r *ruling) add(outcome Outcome, share float64, format string, args ...any) {
	if outcome > r.outcome || outcome == r.outcome && share > r.share {
		*r = ruling{outcome, share, fmt.Sprintf(format, args...)}
	}
}

// mostTelling is above every share, so that a ruling keeps the sentence that comes with it.
const mostTelling = 2

const (
	gcShare = "the GC's share"
	inside  = gcShare + " of the ranges named %q"
	// A report that is cut short decides nothing. The rest of the run could have raised
	// the share or lowered it, so even a part that is over the budget is no breach.
	cutShort   = "%s is cut short, so it cannot show " + gcShare + ": %s"
	unrecorded = "%s cannot show " + gcShare + ": the GPU work of process %d was not recorded"
	otherPace  = "%s cannot show " + gcShare + " in the program alone: %s; build it with gonvtx build"
)

// A device is one device of a run, as a gate sees it.
type device struct {
	name   string
	pieces int
	gc     diff.Amount
}

// devicesOf goes by the gaps of the default --min-gap, so that the flag never decides a gate.
func devicesOf(r *runs.Report) []device {
	gaps := r.Of(profile.Gap, profile.ShortGap).Without(func(s *profile.Sample) bool { return s.IsBrief })
	return runs.Map(r.Devices, func(d *profile.Device) device {
		alone := *r.Profile
		alone.Devices = []*profile.Device{d}
		return device{fmt.Sprintf("device %d of process %d in %s", d.ID, d.PID, r.Name), d.WorkCount, diff.GCShare(&alone, gaps.Where(d.Has))}
	})
}

// Budget holds the GC's share of every device against budget, and its share inside the
// ranges that the user named as the work. The sentence is empty if all are Within.
func Budget(run runs.Run, budget float64) (_ Outcome, sentence string) {
	var result ruling
	for _, r := range run.Workers() {
		name, in := "the report", ""
		if len(run) > 1 {
			name, in = r.Name, " in "+r.Name
		}
		if r.CutShort != "" {
			result.add(Undecided, mostTelling, cutShort, name, r.CutShort)
			continue
		}
		if p := run.Unrecorded(r); p != nil {
			result.add(Undecided, mostTelling, unrecorded, name, p.PID)
		} else if !r.HasDevice() {
			result.add(Undecided, 1, "the report cannot show %s%s: it holds no GPU work; --between NAME takes ranges for the work", gcShare, in)
		}
		check := func(what string, gc diff.Amount) {
			switch most, pace := gc.Value+gc.Hidden, r.Pace(); {
			case gc.Value > budget:
				result.add(Over, gc.Value, "%s%s is %.2f%%, over the budget of %.4g%%", what, in, 100*gc.Value, 100*budget)
			case most > budget:
				result.add(Undecided, most, "the report cannot show %s%s: it is between %.2f%% and %.2f%%, and the budget is %.4g%%; "+
					"the notes say what is missing", what, in, 100*gc.Value, 100*most, 100*budget)
			case pace.HidesGC() || most*pace.Factor() > budget:
				result.add(Undecided, most, otherPace, name, pace)
			}
		}
		for _, d := range devicesOf(r) {
			check(gcShare, d.gc)
		}
		if r.IsWorkInFocus() {
			check(fmt.Sprintf(inside, r.Between), diff.GCShareInside(r.Range(r.Between)))
		}
	}
	return result.outcome, result.sentence
}

// Growth holds the growth of the same shares against budget, both in points.
func Growth(d *diff.Diff, budget float64) (_ Outcome, sentence string) {
	var between string
	for _, run := range slices.Concat(d.Before.Runs, d.After.Runs) {
		for _, r := range run.Workers() {
			if r.CutShort != "" {
				return Undecided, fmt.Sprintf(cutShort, r.Name, r.CutShort)
			}
			if p := run.Unrecorded(r); p != nil {
				return Undecided, fmt.Sprintf(unrecorded, r.Name, p.PID)
			}
			if r.IsWorkInFocus() {
				between = r.Between
			}
		}
	}
	if !d.HasSameWork() {
		return Undecided, "the reports cannot show how " + gcShare + " changed; the notes say what is missing"
	}
	g := growth{new(ruling), budget, leastLikeItself(d.Before), leastLikeItself(d.After)}

	// The worst device may be another than the one that got worse, so each is held against its like.
	before, after := d.Before.Runs[0], d.After.Runs[0]
	byWork := slices.EqualFunc(inOrder(before, true), inOrder(after, true), func(a, b device) bool { return a.pieces == b.pieces })
	count := max(len(inOrder(before, byWork)), len(inOrder(after, byWork)))
	for i := range count {
		at := func(run runs.Run) device {
			devices := inOrder(run, byWork)
			return devices[min(i, len(devices)-1)]
		}
		what := gcShare
		if count > 1 {
			what += " of " + at(after).name
		}
		g.check(what, d.Shares(func(run runs.Run) diff.Amount { return at(run).gc }))
	}
	if between != "" {
		for i := range min(len(sharesInside(before, between)), len(sharesInside(after, between))) {
			g.check(fmt.Sprintf(inside, between), d.Shares(func(run runs.Run) diff.Amount {
				shares := sharesInside(run, between)
				return shares[min(i, len(shares)-1)]
			}))
		}
	}
	return g.outcome, g.sentence
}

// sharesInside returns the GC's share of the ranges of that name in each
// report that has them, from the worst to the best. If none has, it returns one that is unknown.
func sharesInside(run runs.Run, name string) (shares []diff.Amount) {
	for _, r := range run {
		if ranges := r.Range(name); ranges != nil {
			shares = append(shares, diff.GCShareInside(ranges))
		}
	}
	if shares == nil {
		return []diff.Amount{{}}
	}
	slices.SortFunc(shares, func(a, b diff.Amount) int { return cmp.Compare(b.Value+b.Hidden, a.Value+a.Hidden) })
	return shares
}

// inOrder lines up the devices of two runs, whose process ids differ. It goes by
// their amounts of work if those tell them apart, and then from the worst to the best.
func inOrder(run runs.Run, byWork bool) []device {
	return slices.SortedStableFunc(slices.Values(slices.Concat(runs.Map(run, devicesOf)...)), func(a, b device) int {
		if byWork && a.pieces != b.pieces {
			return b.pieces - a.pieces
		}
		return cmp.Compare(b.gc.Value, a.gc.Value)
	})
}

// leastLikeItself returns the report of a side in which profiling changed the collector's pace most.
func leastLikeItself(s *diff.Side) *runs.Report {
	all := slices.Concat(runs.Map(s.Runs, runs.Run.Workers)...)
	if i := slices.IndexFunc(all, func(r *runs.Report) bool { return r.Pace().HidesGC() }); i >= 0 {
		return all[i]
	}
	return slices.MaxFunc(all, func(a, b *runs.Report) int { return cmp.Compare(a.Pace().Factor(), b.Pace().Factor()) })
}

// A growth holds shares of two sides against one budget.
type growth struct {
	*ruling
	budget        float64
	before, after *runs.Report // that give the sides' paces
}

func (g growth) check(what string, gc diff.Delta) {
	least, most := gc.Growth()-gc.Before.Hidden, gc.Growth()+gc.After.Hidden
	grew := fmt.Sprintf("%s grew by %.2f points, from %.2f%% to %.2f%%", what, 100*gc.Growth(), 100*gc.Before.Value, 100*gc.After.Value)
	before, after := g.before.Pace(), g.after.Pace()
	mostAlone := (gc.After.Value+gc.After.Hidden)*after.Factor() - gc.Before.Value*before.Factor()
	switch {
	case most <= g.budget && before.HidesGC():
		g.add(Undecided, most, otherPace, g.before.Name, before)
	case most <= g.budget && (after.HidesGC() || after.Differs() && mostAlone > g.budget):
		g.add(Undecided, most, otherPace, g.after.Name, after)
	case most <= g.budget:
	case least <= g.budget:
		g.add(Undecided, most, "the reports cannot show how %s changed: time of unknown cause leaves it between %+.2f and %+.2f points, "+
			"and the budget is %.4g", what, 100*least, 100*most, 100*g.budget)
	case least <= gc.Noise:
		g.add(Undecided, most, "%s, but noise alone could move it by %.2f; record longer runs, or raise the budget above that", grew, 100*gc.Noise)
	default:
		g.add(Over, least, "%s, over the budget of %.4g", grew, 100*g.budget)
	}
}
