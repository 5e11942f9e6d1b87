package compare

import (
	"cmp"
	"fmt"
	"slices"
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

func (r *ruling) add(outcome Outcome, share float64, sentence string) {
	if outcome > r.outcome || outcome == r.outcome && share > r.share {
		*r = ruling{outcome, share, sentence}
	}
}

const gcShare = "the GC's share"

// mostTelling is above every share, so that a ruling keeps the sentence that comes with it.
const mostTelling = 2

// cutShortSentence says why r decides nothing. The rest of the run could have
// raised the share or lowered it, so even a part that is over the budget is no breach.
func cutShortSentence(r *Run, withName bool) string {
	name := "the report"
	if withName {
		name = r.Name
	}
	return fmt.Sprintf("%s is cut short, so it cannot show %s: %s", name, gcShare, r.CutShort)
}

// paceSentence says why r cannot show that the program alone is within a budget.
func paceSentence(r *Run, withName bool) string {
	name := "the report"
	if withName {
		name = r.Name
	}
	return fmt.Sprintf("%s cannot show %s in the program alone: %s; build it with gonvtx build", name, gcShare, r.Pace)
}

func lostWorkSentence(r *Run, pid uint32) string {
	return fmt.Sprintf("the report cannot show %s in %s: the GPU work of process %d was not recorded", gcShare, r.Name, pid)
}

// forGate returns r as it is under the default --min-gap, so that the flag never decides a gate.
func (r *Run) forGate() *Run { return cmp.Or(r.gated, r) }

func gcShareInside(name string) string {
	return fmt.Sprintf("%s of the ranges named %q", gcShare, name)
}

// CheckBudget holds the GC's share of every device in runs against budget, and
// its share inside the ranges that the user named as the work. The sentence is
// empty if all are Within.
func CheckBudget(runs []*Run, budget float64) (_ Outcome, sentence string) {
	var result ruling
	runs = list(runs, (*Run).forGate)
	for _, r := range workers(runs) {
		in := ""
		if len(runs) > 1 {
			in = " in " + r.Name
		}
		if r.CutShort != "" {
			result.add(Undecided, mostTelling, cutShortSentence(r, len(runs) > 1))
			continue
		}
		check := func(what string, gc Amount) {
			if most := gc.Value + gc.Hidden; gc.Value > budget {
				result.add(Over, gc.Value, fmt.Sprintf("%s%s is %.2f%%, over the budget of %.4g%%", what, in, 100*gc.Value, 100*budget))
			} else if most > budget {
				result.add(Undecided, most, fmt.Sprintf("the report cannot show %s%s: it is between %.2f%% and %.2f%%, and the budget is %.4g%%; the notes say what is missing",
					what, in, 100*gc.Value, 100*most, 100*budget))
			} else if r.Pace.HidesGC() || most*r.Pace.Factor() > budget {
				result.add(Undecided, most, paceSentence(r, len(runs) > 1))
			}
		}
		if pid, ok := r.lostWork(runs); ok {
			result.add(Undecided, mostTelling, lostWorkSentence(r, pid))
		} else if r.Devices == 0 {
			result.add(Undecided, 1, fmt.Sprintf("the report cannot show %s%s: it holds no GPU work; --between NAME takes ranges for the work", gcShare, in))
		}
		if check(gcShare, r.GC); r.gateRange {
			check(gcShareInside(r.Between), r.Ranges[r.Between].GC)
		}
	}
	return result.outcome, result.sentence
}

func worstGC(runs []*Run) *Run {
	return slices.MaxFunc(runs, func(a, b *Run) int { return cmp.Compare(a.GC.Value, b.GC.Value) })
}

// CheckGrowth holds the growth of the same shares against budget, both in points.
func (d *Diff) CheckGrowth(budget float64) (_ Outcome, sentence string) {
	if d.Before.gated != nil || d.After.gated != nil {
		d = NewDiff(d.Before.forGate(), d.After.forGate())
	}
	var result ruling
	for _, run := range slices.Concat(d.Before.runs(), d.After.runs()) {
		reports := append([]*Run{run}, run.beside...)
		for _, r := range workers(reports) {
			if r.CutShort != "" {
				return Undecided, cutShortSentence(r, true)
			}
			if pid, ok := r.lostWork(reports); ok {
				result.add(Undecided, mostTelling, lostWorkSentence(r, pid))
			} else if r.Devices > 0 && !r.Idle.Known {
				return Undecided, r.Name + " does not say for how long the device was idle"
			}
		}
	}
	if !d.sameWork() {
		return Undecided, "the reports cannot show how " + gcShare + " changed; the notes say what is missing"
	}
	check := func(what string, gc Delta) {
		least, most := gc.Growth()-gc.Before.Hidden, gc.Growth()+gc.After.Hidden
		grew := fmt.Sprintf("%s grew by %.2f points, from %.2f%% to %.2f%%", what, 100*gc.Growth(), 100*gc.Before.Value, 100*gc.After.Value)
		mostAlone := (gc.After.Value+gc.After.Hidden)*d.After.Pace.Factor() - gc.Before.Value*d.Before.Pace.Factor()
		switch {
		case most <= budget && d.Before.Pace.HidesGC():
			result.add(Undecided, most, paceSentence(d.Before, true))
		case most <= budget && (d.After.Pace.HidesGC() || d.After.Pace.Differs() && mostAlone > budget):
			result.add(Undecided, most, paceSentence(d.After, true))
		case most <= budget:
		case least <= budget:
			result.add(Undecided, most, fmt.Sprintf("the reports cannot show how %s changed: time of unknown cause leaves it between %+.2f and %+.2f points, and the budget is %.4g",
				what, 100*least, 100*most, 100*budget))
		case least <= gc.Noise:
			result.add(Undecided, most, fmt.Sprintf("%s, but noise alone could move it by %.2f; record longer runs, or raise the budget above that", grew, 100*gc.Noise))
		default:
			result.add(Over, least, fmt.Sprintf("%s, over the budget of %.4g", grew, 100*budget))
		}
	}
	if check(gcShare, d.GC); d.Before.gateRange || d.After.gateRange {
		check(gcShareInside(d.After.Between), d.rangeDelta(d.After.Between).GC)
	}
	// The worst device may be another than the one that got worse.
	if devices := max(len(d.Before.shares), len(d.After.shares)); devices > 1 {
		byWork := slices.EqualFunc(d.Before.inOrder(true), d.After.inOrder(true), func(a, b deviceGC) bool { return a.pieces == b.pieces })
		for i := range devices {
			at := func(r *Run) deviceGC { return r.inOrder(byWork)[min(i, len(r.shares)-1)] }
			share := func(r *Run) Amount { return at(r).share }
			check(gcShare+" of "+at(d.After).name, shareDelta(d.Before.each(share), d.After.each(share), d.machine))
		}
	}
	return result.outcome, result.sentence
}

// inOrder lines up the devices of two runs, whose process ids differ. It goes by
// their amounts of work if those tell them apart, and then from the worst to the best.
func (r *Run) inOrder(byWork bool) []deviceGC {
	return slices.SortedStableFunc(slices.Values(r.shares), func(a, b deviceGC) int {
		if byWork && a.pieces != b.pieces {
			return b.pieces - a.pieces
		}
		return cmp.Compare(b.share.Value, a.share.Value)
	})
}
