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
		sites := ByFunction(f.newSiteSums().add(p, w.Device.PlacesOf(&w.Gap)).sorted())
		if at := slices.IndexFunc(sites, func(s Site) bool { return s.Cause == w.Top() }); at >= 0 {
			w.Site = sites[at]
		}
		w.Range = p.RangeAround(&w.Gap)
	}
}

// leastRequests is the fewest ranges of one name that look like a server's requests.
const leastRequests = 10

// findRequest looks for the collector where gaps do not show it: inside a range.
func (f *Findings) findRequest() {
	asked := f.Options.Between != "" && f.Options.Between != defaultBetween
	for _, r := range f.Ranges {
		gc := r.Causes.GC()
		switch {
		case !KnowsGC(&r.Causes, r.CPU):
		case asked:
			if r.Name == f.Options.Between {
				f.Request = r
			}
		case len(f.Devices) > 0 && (r.Count < leastRequests || 20*gc < r.CPU || gc < 2*f.Totals.GC()):
		case f.Request == nil || r.Count >= leastRequests && (f.Request.Count < leastRequests || gc > f.Request.Causes.GC()):
			f.Request = r
		}
	}
	if f.Request != nil {
		sites := f.newSiteSums()
		for _, p := range f.Processes {
			sites.add(p, p.PlacesIn(f.Request.Name))
		}
		f.RequestSites = sites.sorted()
	}
}

// AboutRequest reports whether the findings are about the time inside Request
// more than about gaps: there is no GPU, and the ranges are where the time is.
func (f *Findings) AboutRequest() bool {
	if f.Request == nil {
		return false
	}
	gc := f.Request.Causes.GC()
	return len(f.Devices) == 0 || f.Options.Between != "" && gc > f.Totals.GC() && ratio(gc, f.Request.CPU) >= worthFixing
}
