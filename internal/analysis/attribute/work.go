package attribute

import (
	"cmp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
)

// A WorkTotal is the work of one name that one stack launched.
type WorkTotal struct {
	WorkKey
	Count int
	Time  int64
}

// A WorkKey is what sets a WorkTotal apart.
type WorkKey struct {
	Stack model.StackID
	Name  model.Name
	Who   Role
	Basis Basis
}

// WorkByStack sums the device's work by what launched it, largest first.
func (d *Device) WorkByStack() (totals []WorkTotal) {
	places := map[WorkKey]int{}
	for i := range d.Work {
		launch, _ := d.launchOf(i)
		key := WorkKey{launch.Stack, d.Work[i].Name, launch.Who, launch.Basis}
		at, ok := places[key]
		if !ok {
			at = len(totals)
			places[key], totals = at, append(totals, WorkTotal{WorkKey: key})
		}
		totals[at].Count++
		totals[at].Time += d.Work[i].Clip(d.Span).Len()
	}
	slices.SortStableFunc(totals, func(a, b WorkTotal) int { return cmp.Compare(b.Time, a.Time) })
	return totals
}
