package compare

import (
	"cmp"
	"fmt"
	"slices"
)

// An Outcome is what a gate found.
type Outcome uint8

const (
	Within Outcome = iota
	Over
	// Undecided means that the reports allow both.
	Undecided
)

// CheckBudget holds the GC's share of every device in runs against budget. The
// sentence is empty if all are Within. One that is Over decides, whatever the others hide.
func CheckBudget(runs []*Run, budget float64) (_ Outcome, sentence string) {
	in := func(r *Run) string {
		if len(runs) == 1 {
			return ""
		}
		return " in " + r.Name
	}
	if worst := worstGC(runs); worst.GC.Value > budget {
		return Over, fmt.Sprintf("the GC's share%s is %.2f%%, over the budget of %.4g%%", in(worst), 100*worst.GC.Value, 100*budget)
	}
	for _, r := range runs {
		if r.Devices == 0 {
			return Undecided, fmt.Sprintf("the report cannot show the GC's share%s: it holds no GPU work; --between NAME takes ranges for the work", in(r))
		} else if most := r.GC.Value + r.GC.Hidden; most > budget {
			return Undecided, fmt.Sprintf("the report cannot show the GC's share%s: it is between %.2f%% and %.2f%%, and the budget is %.4g%%; the notes say what is missing",
				in(r), 100*r.GC.Value, 100*most, 100*budget)
		}
	}
	return Within, ""
}

func worstGC(runs []*Run) *Run {
	return slices.MaxFunc(runs, func(a, b *Run) int { return cmp.Compare(a.GC.Value, b.GC.Value) })
}

// CheckGrowth holds the growth of the GC's share against budget, both in points.
func (d *Diff) CheckGrowth(budget float64) (_ Outcome, sentence string) {
	gc := d.GC
	least, most := gc.Growth()-gc.Before.Hidden, gc.Growth()+gc.After.Hidden
	grew := fmt.Sprintf("the GC's share grew by %.2f points, from %.2f%% to %.2f%%", 100*gc.Growth(), 100*gc.Before.Value, 100*gc.After.Value)
	switch {
	case !d.sameWork():
		return Undecided, "the reports cannot show how the GC's share changed; the notes say what is missing"
	case most <= budget:
		return Within, ""
	case least <= budget:
		return Undecided, fmt.Sprintf("the reports cannot show how the GC's share changed: idle time of unknown cause leaves it between %+.2f and %+.2f points, and the budget is %.4g",
			100*least, 100*most, 100*budget)
	case least <= gc.Noise:
		return Undecided, fmt.Sprintf("%s, but noise alone could move it by %.2f; record longer runs, or raise the budget above that", grew, 100*gc.Noise)
	}
	return Over, fmt.Sprintf("%s, over the budget of %.4g", grew, 100*budget)
}
