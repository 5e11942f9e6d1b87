package summary

import (
	"cmp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
)

// Worst is one of the longest gaps.
type Worst struct {
	attribute.Gap
	attribute.Split
	Device *attribute.Device
	Range  model.Name // the launcher's innermost range over most of it; 0 if none
	Site   Site       // of its main cause
}

func (f *Findings) findWorst() {
	for _, d := range f.Devices {
		for _, gap := range d.Worst {
			f.Worst = append(f.Worst, Worst{Gap: gap, Device: d})
		}
	}
	slices.SortStableFunc(f.Worst, func(a, b Worst) int { return cmp.Compare(b.Len(), a.Len()) })
	f.Worst = f.Worst[:min(len(f.Worst), attribute.WorstCount)]
	for i := range f.Worst {
		w := &f.Worst[i]
		p := w.Device.Process
		places := w.Device.PlacesOf(&w.Gap)
		w.Split = *attribute.SplitOf(places)
		sites := ByFunction(f.newSiteSums().add(p, places).sorted())
		if at := slices.IndexFunc(sites, func(s Site) bool { return s.Cause == w.Top() }); at >= 0 {
			w.Site = sites[at]
		}
		w.Range = p.RangeAround(&w.Gap)
	}
}
