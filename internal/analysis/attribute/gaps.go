package attribute

import (
	"cmp"
	"iter"
	"slices"
	"sort"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/series"
)

// WorstCount is how many of its longest gaps a device keeps.
const WorstCount = 20

// A Gap is a time when a device ran nothing.
type Gap struct {
	interval.Span
	Launch        Launch // of the work after it; zero if unknown
	Before, After model.Name
	// WorkBefore is the share of the device's work that came before it, by count or by time, whichever is less.
	WorkBefore float64
}

// partLength is the most of a gap or a range that is explained at once, so that
// one of an hour does not need all of that hour's events in memory. Parts are
// counted from its start, and so do not depend on where the stretches are cut.
const partLength = 250_000_000

// maxParts keeps a damaged time, which can be months off, from making millions of parts.
const maxParts = 1 << 14

// partsOf yields at least one part, even of an empty span.
func partsOf(s interval.Span) iter.Seq[interval.Span] {
	return func(yield func(interval.Span) bool) {
		length := max(partLength, s.Len()/maxParts)
		for s.Len() > length {
			if !yield(interval.Span{Start: s.Start, End: s.Start + length}) {
				return
			}
			s.Start += length
		}
		yield(s)
	}
}

type gapPart struct {
	interval.Span
	whole  interval.Span
	launch Launch
	device int64 // its index
}

// A gapFinder goes through one device's work in order.
type gapFinder struct {
	*Device
	parts  *series.Writer[gapPart]
	unseen interval.Set
	shared interval.Set // when Others were busy, around the stretch in hand

	latest     model.Work // that ends last so far
	count      int
	timeSoFar  int64
	lastLaunch Launch

	hasSeveralLaunchers bool
	// waiting is the gaps that a migration ended. It has no launch, so they take that of the next work.
	waiting []Gap

	totals  map[WorkKey]int // indexes into Work
	lastKey int
}

func (p *Process) findGaps() {
	parts := series.NewWriter[gapPart](p.report.Store)
	finders := make([]gapFinder, len(p.devices))
	for i, d := range p.devices {
		finders[i] = gapFinder{Device: d, parts: parts, totals: map[WorkKey]int{}}
		finders[i].latest.End = d.Span.Start
		if p.options.Between == "" {
			finders[i].unseen = interval.Union(slices.Clone(p.GPUUnseen))
		}
	}
	for stretch, work := range p.launchedWork {
		for i := range finders {
			f := &finders[i]
			f.shared = Busy(f.Others, interval.Span{Start: stretch.Start - p.options.MinGap, End: stretch.End})
			for j := range work {
				if work[j].Device == f.ID {
					f.add(&work[j])
				}
			}
		}
	}
	for i := range finders {
		finders[i].finish()
	}
	p.gapParts = parts.Finish()
}

func (f *gapFinder) add(w *LaunchedWork) {
	if idle := (interval.Span{Start: f.latest.End, End: w.Start}); idle.Len() > 0 {
		f.addIdle(idle, w)
	}
	if w.Kind != model.Migration {
		f.writeWaiting(w.Launch)
		f.hasSeveralLaunchers = f.hasSeveralLaunchers || f.count > 0 && w.Launch.by != f.lastLaunch.by
		f.lastLaunch = w.Launch
	}
	f.sum(w)
	if f.count == 0 || w.End > f.latest.End {
		f.latest = w.Work
	}
	f.count++
	f.timeSoFar += w.Len()
}

func (f *gapFinder) addIdle(idle interval.Span, next *LaunchedWork) {
	if len(f.unseen) > 0 && f.unseen.Overlap(idle) > 0 {
		// Work that the report lacks may have ended this gap, so nothing is known of any of it.
		f.Unseen += idle.Len() - f.unseen.Overlap(idle)
		return
	}
	isInGraph := next.Launch.Class == model.GraphLaunchCall && next.Correlation == f.latest.Correlation
	if idle.Len() < f.Process.options.MinGap {
		ns := idle.Len()
		if len(f.shared) > 0 {
			ns -= f.shared.Overlap(idle)
		}
		f.ShortGaps += ns
		f.ShortSlices.AddOver(f.Span, idle, ns)
		if isInGraph {
			f.InGraphs += ns
		}
		return
	}
	gap := Gap{Span: idle, Before: f.latest.Name, After: next.Name}
	gap.WorkBefore = min(ratio(int64(f.count), int64(f.WorkCount)), ratio(f.timeSoFar, f.workTime))
	if !isInGraph {
		f.waiting = append(f.waiting, gap)
		return
	}
	gap.Launch = next.Launch
	gap.Launch.barrier = next.Launch.launchSite
	f.write(&gap)
}

func (f *gapFinder) writeWaiting(launch Launch) {
	for i := range f.waiting {
		f.waiting[i].Launch = launch
		f.write(&f.waiting[i])
	}
	f.waiting = f.waiting[:0]
}

func (f *gapFinder) write(gap *Gap) {
	for part := range partsOf(gap.Span) {
		f.parts.Add(gapPart{part, gap.Span, gap.Launch, int64(f.index)})
	}
	f.GapLengths.add(gap.Len())
	if gap.Launch.IsInferred() {
		f.Inferred += gap.Len()
	}
	if len(f.Worst) == WorstCount && gap.Len() <= f.Worst[WorstCount-1].Len() {
		return
	}
	at := sort.Search(len(f.Worst), func(i int) bool { return f.Worst[i].Len() < gap.Len() })
	f.Worst = slices.Insert(f.Worst[:min(len(f.Worst), WorstCount-1)], at, *gap)
}

func (f *gapFinder) sum(w *LaunchedWork) {
	l := &w.Launch
	key := WorkKey{l.Stack, l.Sender, w.Name, l.Who, l.Basis, w.Kind, w.Direction, w.IsPageable}
	if len(f.Work) == 0 || f.Work[f.lastKey].WorkKey != key {
		index, ok := f.totals[key]
		if !ok {
			index = len(f.Work)
			f.totals[key] = index
			f.Work = append(f.Work, WorkTotal{WorkKey: key})
		}
		f.lastKey = index
	}
	total := &f.Work[f.lastKey]
	total.Time += w.Clip(f.Span).Len()
	total.Bytes += w.Bytes
	if w.isLaterNode {
		return
	}
	total.Launches++
	f.LaunchCount++
	if w.Kind == model.Kernel && l.Class != model.GraphLaunchCall && f.Process.options.Between == "" {
		f.KernelLengths.add(w.Len())
		if l.isKnown {
			f.LaunchLengths.add(l.Len())
		}
	}
}

func (f *gapFinder) finish() {
	f.addLastGap()
	// Only migrations are left, so their gaps get a launch that the last launcher never gets to.
	f.lastLaunch.Span = interval.Span{Start: f.Span.End, End: f.Span.End}
	f.writeWaiting(f.lastLaunch)
	f.Unseen += f.unseen.Overlap(f.Span)
	slices.SortStableFunc(f.Work, func(a, b WorkTotal) int { return cmp.Compare(b.Time, a.Time) })
	f.findStartUpEnd()
}

const (
	// Start-up is over before earlyWork of the work has run.
	earlyWork = 0.1
	// A gap of start-up is over startUpFactor times as long as nineteen in twenty of all gaps.
	startUpFactor = 3
	// Gaps under leastStartUp of the device's time are too little to be worth setting apart.
	leastStartUp = 0.05
	// With fewer launches than leastLaunches there is no steady state to set start-up apart from.
	leastLaunches = 20
)

// findStartUpEnd looks for long gaps among the first of the work. Whether their
// causes are gone afterwards, as start-up's are, shows only once they are explained.
func (d *Device) findStartUpEnd() {
	d.StartUpEnd = d.Span.Start
	usual := d.Process.options.MinGap
	if 2*d.GapLengths.Count() > WorstCount { // with fewer, the long ones are all there is
		usual = d.GapLengths.Quantile(min(0.95, 1-ratio(WorstCount/4, int64(d.GapLengths.Count()))))
	}
	end, lost := d.Span.Start, int64(0)
	for _, gap := range d.Worst {
		// A short one after the long ones would only draw out the end.
		if gap.WorkBefore <= earlyWork && gap.Len() > startUpFactor*usual && gap.Len() >= lost/10 {
			end = max(end, gap.End)
			lost += gap.Len()
		}
	}
	if !d.Process.isSample() && d.LaunchCount >= leastLaunches && ratio(lost, d.Span.Len()) >= leastStartUp {
		d.StartUpEnd = end
	}
}
