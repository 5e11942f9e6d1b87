package summary

import (
	"slices"
	"sort"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
)

// Worst is one of the longest gaps.
type Worst struct {
	Gap
	Device *Device
	Range  model.Name // the launcher's innermost range over most of it; 0 if none
}

// rank keeps gap if it is among the worst so far.
func (f *Findings) rank(d *Device, gap *Gap) {
	if at := sort.Search(len(f.Worst), func(i int) bool { return f.Worst[i].Len() < gap.Len() }); at < listLength {
		f.Worst = slices.Insert(f.Worst[:min(len(f.Worst), listLength-1)], at, Worst{Gap: *gap, Device: d})
	}
}

func (f *Findings) findWorstRanges() {
	for i := range f.Worst {
		w := &f.Worst[i]
		var innermost int64
		for _, r := range w.Device.Process.Ranges {
			if r.Start > w.End {
				break
			}
			if 2*r.Clip(w.Span).Len() > w.Len() && (w.Range == 0 || r.Len() <= innermost) {
				if owner := w.Device.index.starter(r).goroutine; owner == w.Goroutine || owner == 0 || w.Goroutine == 0 {
					w.Range, innermost = r.Name, r.Len()
				}
			}
		}
	}
}

func (x *index) starter(r model.Range) actor { return x.onThread(r.TID, r.Start+clockSlack) }
