package summary

import (
	"cmp"
	"slices"
	"sort"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// A RangeTotal sums the program's ranges of one name.
type RangeTotal struct {
	Name     string
	Count    int
	CPU      int64 // from their starts to their ends
	GPU      int64 // the durations of the work launched inside them
	Launches int
}

type rangeTotals map[model.Name]*RangeTotal

// launched is a launch and, once its list is sorted, the GPU time of it and all before it.
type launched struct{ at, gpu int64 }

func (totals rangeTotals) add(x *index) {
	p := x.process
	if len(p.Ranges) == 0 {
		return
	}
	launches := map[actor][]launched{}
	for i := range p.Work {
		if call, ok := x.launchOf(&p.Work[i]); ok {
			launches[call.by.actor] = append(launches[call.by.actor], launched{call.Start, p.Work[i].Len()})
		}
	}
	for _, list := range launches {
		slices.SortFunc(list, func(a, b launched) int { return cmp.Compare(a.at, b.at) })
		for i := 1; i < len(list); i++ {
			list[i].gpu += list[i-1].gpu
		}
	}
	for _, r := range p.Ranges {
		t := totals[r.Name]
		if t == nil {
			t = new(RangeTotal)
			totals[r.Name] = t
		}
		t.Count++
		t.CPU += r.Len()
		if len(launches) == 0 {
			continue
		}
		who := x.starter(r)
		t.addLaunches(launches[who], r.Span)
		if who.goroutine != 0 { // the hooks may not have covered all of the range
			t.addLaunches(launches[actor{tid: r.TID}], r.Span)
		}
	}
}

func (t *RangeTotal) addLaunches(list []launched, within interval.Span) {
	from := sort.Search(len(list), func(i int) bool { return list[i].at >= within.Start })
	// Most ranges hold few launches, so look close by first.
	rest, reach := list[from:], 1
	for reach < len(rest) && rest[reach].at < within.End {
		reach *= 2
	}
	n := sort.Search(min(reach, len(rest)), func(i int) bool { return rest[i].at >= within.End })
	if t.Launches += n; n > 0 {
		t.GPU += rest[n-1].gpu
		if from > 0 {
			t.GPU -= list[from-1].gpu
		}
	}
}

// sorted returns every total, longest first.
func (totals rangeTotals) sorted(names []string) []RangeTotal {
	list := make([]RangeTotal, 0, len(totals))
	for name, t := range totals {
		t.Name = names[name]
		list = append(list, *t)
	}
	slices.SortFunc(list, func(a, b RangeTotal) int { return cmp.Or(cmp.Compare(b.CPU, a.CPU), cmp.Compare(a.Name, b.Name)) })
	return list
}
