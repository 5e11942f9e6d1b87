package attribute

import (
	"cmp"
	"slices"
	"sort"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

const (
	// SlowestCount is how many of its longest instances a RangeTotal keeps.
	SlowestCount = 5
	// A goroutine with more than maxOpenRanges open has handed them to others.
	// The limit also keeps the time to explain them in proportion to the report.
	maxOpenRanges = 64
)

// A RangeTotal sums the program's ranges of one name.
type RangeTotal struct {
	Name     string
	Count    int
	CPU      int64 // from their starts to their ends
	GPU      int64 // the durations of the work launched inside them
	Launches int
	// Causes splits CPU by what held the goroutine that started each.
	Causes   Split
	P50, P99 int64
	// Tail is Causes for the TailCount instances that took P99 or longer.
	Tail      Split
	TailCount int
	Slowest   []Instance // longest first

	lengths []int64
}

// An Instance is one range. Process.Explain gives its pieces.
type Instance struct {
	interval.Span
	Process   *Process
	Goroutine uint64
}

// launched is a launch and, once its list is sorted, the GPU time of it and all before it.
type launched struct{ at, gpu int64 }

// inWindow yields the ranges that touch the window, with their spans clipped to it.
func (p *Process) inWindow(yield func(*model.Range, interval.Span) bool) {
	for i := range p.Ranges {
		r := &p.Ranges[i]
		if s := r.Clip(p.window); (s.Len() > 0 || p.window.Holds(r.Start) && r.Len() == 0) && !yield(r, s) {
			return
		}
	}
}

// A rangeExplainer is given ranges in order of start.
type rangeExplainer struct {
	explainer
	open [][]int64 // the ends of each actor's open ranges, by its number
}

func (p *Process) newRangeExplainer() *rangeExplainer {
	return &rangeExplainer{explainer{Process: p}, make([][]int64, len(p.numbered))}
}

// next returns the pieces of a range, which are good until the next.
func (e *rangeExplainer) next(h *history, s interval.Span) []Piece {
	e.pieces = e.pieces[:0]
	if h.number >= 0 {
		open := &e.open[h.number]
		if *open = slices.DeleteFunc(*open, func(end int64) bool { return end <= s.Start }); len(*open) == maxOpenRanges {
			e.begin(h, s, 0).charge(s, Place{Cause: Unknown, Doubt: ManyRanges})
			return e.pieces
		}
		*open = append(*open, s.End)
	}
	e.explain(h, s, 0)
	return e.pieces
}

// sumRanges returns a total for every name, longest first.
func sumRanges(processes []*Process, names []string) []*RangeTotal {
	totals := make([]*RangeTotal, len(names))
	for _, p := range processes {
		for r, s := range p.inWindow {
			t := totals[r.Name]
			if t == nil {
				t = &RangeTotal{Name: names[r.Name]}
				totals[r.Name] = t
			}
			t.Count, t.CPU = t.Count+1, t.CPU+s.Len()
		}
	}
	for _, p := range processes {
		for r, s := range p.inWindow {
			t := totals[r.Name]
			t.lengths = append(slices.Grow(t.lengths, t.Count-len(t.lengths)), s.Len())
		}
	}
	list := slices.DeleteFunc(slices.Clone(totals), func(t *RangeTotal) bool { return t == nil })
	for _, t := range list {
		slices.Sort(t.lengths)
		t.P50, t.P99, t.lengths = t.lengths[(t.Count-1)/2], t.lengths[t.Count*99/100], nil
	}
	for _, p := range processes {
		p.explainRanges(totals)
	}
	slices.SortFunc(list, func(a, b *RangeTotal) int { return cmp.Or(cmp.Compare(b.CPU, a.CPU), cmp.Compare(a.Name, b.Name)) })
	return list
}

func (p *Process) explainRanges(totals []*RangeTotal) {
	if len(p.Ranges) == 0 {
		return
	}
	launches, e := p.launchesByActor(), p.newRangeExplainer()
	var near interval.Finger
	for r, s := range p.inWindow {
		t, h := totals[r.Name], p.historyOf(p.starter(r))
		pieces := e.next(h, s)
		if t.Causes.countAll(pieces); s.Len() >= t.P99 {
			t.Tail.countAll(pieces)
			t.TailCount++
		}
		if n := len(t.Slowest); n < SlowestCount || s.Len() > t.Slowest[n-1].Len() {
			at := sort.Search(n, func(i int) bool { return t.Slowest[i].Len() < s.Len() })
			t.Slowest = slices.Insert(t.Slowest[:min(n, SlowestCount-1)], at, Instance{s, p, h.goroutine})
		}
		if h.number >= 0 {
			t.addLaunches(launches[h.number], &near, s)
		}
		// The hooks may not have covered all of the range.
		if thread := p.histories[actor{tid: r.TID}.key()]; thread != nil && thread != h && r.Goroutine == 0 {
			t.addLaunches(launches[thread.number], new(interval.Finger), s)
		}
	}
}

// launchesByActor returns a list for each history, by its number.
func (p *Process) launchesByActor() [][]launched {
	each := func(visit func(*history, launched)) {
		for i := range p.Work {
			if l, ok := p.launchOf(i); ok {
				if visit(l.by, launched{l.Start, p.Work[i].Len()}); l.thread != l.by { // C may have ranges of its own
					visit(l.thread, launched{l.Start, p.Work[i].Len()})
				}
			}
		}
	}
	launches, counts := make([][]launched, len(p.numbered)), make([]int32, len(p.numbered))
	each(func(h *history, _ launched) { counts[h.number]++ })
	each(func(h *history, l launched) {
		list := &launches[h.number]
		*list = append(slices.Grow(*list, int(counts[h.number])-len(*list)), l)
	})
	for _, list := range launches {
		slices.SortFunc(list, func(a, b launched) int { return cmp.Compare(a.at, b.at) })
		for i := 1; i < len(list); i++ {
			list[i].gpu += list[i-1].gpu
		}
	}
	return launches
}

func (t *RangeTotal) addLaunches(list []launched, f *interval.Finger, within interval.Span) {
	from := f.Search(len(list), func(i int) bool { return list[i].at >= within.Start })
	to := f.Search(len(list), func(i int) bool { return list[i].at >= within.End })
	if t.Launches += to - from; to > from {
		t.GPU += list[to-1].gpu
		if from > 0 {
			t.GPU -= list[from-1].gpu
		}
	}
}

// RangesNamed yields the spans of the ranges of one name that the analysis covers.
func (p *Process) RangesNamed(name string) func(yield func(*model.Range, interval.Span) bool) {
	return func(yield func(*model.Range, interval.Span) bool) {
		for r, s := range p.inWindow {
			if p.names[r.Name] == name && !yield(r, s) {
				return
			}
		}
	}
}

// PlacesIn sums by place the time inside the ranges of one name, largest first.
func (p *Process) PlacesIn(name string) []PlaceTotal {
	t, e := p.newTally(interval.Span{}), p.newRangeExplainer()
	for r, s := range p.RangesNamed(name) {
		t.add(e.next(p.historyOf(p.starter(r)), s))
	}
	totals, _ := t.finish()
	return totals
}

// RangeAround returns the name of the launcher's innermost range over most of a gap, or 0.
func (p *Process) RangeAround(gap *Gap) (name model.Name) {
	var innermost int64
	for i := range p.Ranges {
		r := &p.Ranges[i]
		if r.Start > gap.End {
			break
		}
		if 2*r.Clip(gap.Span).Len() > gap.Len() && (name == 0 || r.Len() <= innermost) {
			if owner := p.GoroutineOf(r); owner == gap.Goroutine || owner == 0 || gap.Goroutine == 0 {
				name, innermost = r.Name, r.Len()
			}
		}
	}
	return name
}

// Excess returns what made the slowest instances slow: the cause of which each
// had the most beyond what the others had, and how much more that was.
func (t *RangeTotal) Excess() (top Cause, most int64) {
	for c := range CauseCount {
		usual := (t.Causes.By[c] - t.Tail.By[c]) / int64(max(t.Count-t.TailCount, 1))
		if more := t.Tail.By[c]/int64(max(t.TailCount, 1)) - usual; more > most {
			top, most = c, more
		}
	}
	return top, most
}
