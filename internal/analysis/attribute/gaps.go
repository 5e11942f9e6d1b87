package attribute

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"sort"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/series"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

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
	device int32 // its index
	kind   profile.Kind
}

func (g *gapPart) isBrief() bool { return g.whole.Len() < profile.BriefGap }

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

	// The ends of the latest collective, and of the latest other work.
	collectiveEnd, otherEnd int64

	hasSeveralLaunchers bool
	// waiting is the gaps that a migration ended. It has no launch, so they take that of the next work.
	waiting []Gap

	totals  map[workKey]int // indexes into work
	lastKey int
}

func (p *Process) findGaps() {
	parts := series.NewWriter[gapPart](p.report.Store)
	finders := make([]gapFinder, len(p.devices))
	for i, d := range p.devices {
		finders[i] = gapFinder{Device: d, parts: parts, totals: map[workKey]int{}}
		finders[i].latest.End, finders[i].collectiveEnd, finders[i].otherEnd = d.Span.Start, d.Span.Start, d.Span.Start
		if p.options.Between == "" {
			finders[i].unseen = interval.Union(slices.Clone(p.GPUUnseen))
		}
	}
	for stretch, work := range p.launchedWork {
		for i := range finders {
			f := &finders[i]
			f.shared = Busy(f.Others, interval.Span{Start: stretch.Start - profile.BriefGap, End: stretch.End})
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
		f.writeWaiting(&w.Launch)
		f.hasSeveralLaunchers = f.hasSeveralLaunchers || f.count > 0 && w.Launch.by != f.lastLaunch.by
		f.lastLaunch = w.Launch
	}
	if f.count == 0 {
		f.addBeforeWork(w.Launch)
	}
	f.sum(w)
	f.sumCollectives(w)
	f.busyInMarking += f.Process.marking.Overlap(interval.Span{Start: max(w.Start, f.latest.End), End: w.End})
	if f.count == 0 || w.End > f.latest.End {
		f.latest = w.Work
	}
	f.count++
	f.timeSoFar += w.Len()
}

// Of the brief gaps, only briefRuns runs of briefRun in a row are explained, evenly spread. That is
// time enough for some dozens of CPU samples, and it keeps millions of launches from slowing the analysis.
const briefRuns, briefRun = 16, 2048

func (f *gapFinder) addIdle(idle interval.Span, next *LaunchedWork) {
	if len(f.unseen) > 0 && f.unseen.Overlap(idle) > 0 {
		// Work that the report lacks may have ended this gap, so nothing is known of any of it.
		f.Unseen += idle.Len() - f.unseen.Overlap(idle)
		return
	}
	isInGraph := next.Launch.Class == model.GraphLaunchCall && next.Correlation == f.latest.Correlation
	if idle.Len() < min(f.Process.options.MinGap, profile.BriefGap) {
		ns := idle.Len()
		if len(f.shared) > 0 {
			ns -= f.shared.Overlap(idle)
		}
		f.estimated.AddOver(f.Span, idle, ns)
		if f.count/briefRun%(f.WorkCount/(briefRuns*briefRun)+1) != 0 {
			return
		}
	}
	gap := Gap{Span: idle, Before: f.latest.Name, After: next.Name}
	gap.WorkBefore = min(profile.Ratio(int64(f.count), int64(f.WorkCount)), profile.Ratio(f.timeSoFar, f.workTime))
	if !isInGraph {
		f.waiting = append(f.waiting, gap)
		return
	}
	gap.Launch = next.Launch
	gap.Launch.barrier = next.Launch.launchSite
	f.write(&gap)
}

func (f *gapFinder) writeWaiting(launch *Launch) {
	for i := range f.waiting {
		f.waiting[i].Launch = *launch
		f.write(&f.waiting[i])
	}
	f.waiting = f.waiting[:0]
}

func (f *gapFinder) write(gap *Gap) {
	kind := profile.ShortGap
	if gap.Len() >= f.Process.options.MinGap {
		kind = profile.Gap
		f.GapCount++
	}
	f.writeParts(gap, kind)
	if gap.Len() >= profile.BriefGap {
		f.gapLengths.add(gap.Len())
	} else if kind == profile.ShortGap {
		return
	}
	if gap.Launch.IsInferred() {
		f.Inferred += gap.Len()
	}
	if len(f.worst) == profile.WorstCount && gap.Len() <= f.worst[profile.WorstCount-1].Len() {
		return
	}
	at := sort.Search(len(f.worst), func(i int) bool { return f.worst[i].Len() < gap.Len() })
	f.worst = slices.Insert(f.worst[:min(len(f.worst), profile.WorstCount-1)], at, *gap)
}

func (f *gapFinder) writeParts(gap *Gap, kind profile.Kind) {
	for part := range partsOf(gap.Span) {
		f.parts.Add(gapPart{part, gap.Span, gap.Launch, int32(f.index), kind})
	}
}

func (f *gapFinder) sum(w *LaunchedWork) {
	l := &w.Launch
	key := workKey{l.Stack, l.Sender, w.Name, l.Who, l.Basis, w.Kind, w.IsPageable}
	if len(f.work) == 0 || f.work[f.lastKey].workKey != key {
		index, ok := f.totals[key]
		if !ok {
			index = len(f.work)
			f.totals[key] = index
			f.work = append(f.work, workTotal{workKey: key, isCollective: collective.MatchString(f.Process.report.Names[w.Name])})
		}
		f.lastKey = index
	}
	total := &f.work[f.lastKey]
	total.Time += w.Clip(f.Span).Len()
	total.Bytes += w.Bytes
	if w.isLaterNode {
		return
	}
	total.Launches++
	f.LaunchCount++
	if w.Kind == model.Kernel && l.Class != model.GraphLaunchCall && f.Process.options.Between == "" {
		f.kernelLengths.add(w.Len())
		if l.isKnown {
			f.launchLengths.add(l.Len())
		}
	}
}

// collective matches the kernels of NCCL and NVSHMEM, which spin until every rank has joined.
var collective = regexp.MustCompile(`(?i)^(void )?(nccl|nvshmem)`)

// sumCollectives counts the time up to the start of w in which only collectives ran.
func (f *gapFinder) sumCollectives(w *LaunchedWork) {
	if alone := (interval.Span{Start: f.otherEnd, End: min(w.Start, f.collectiveEnd)}).Clip(f.Span); alone.Len() > 0 {
		f.Collectives.AddOver(f.Span, alone, alone.Len())
	}
	f.otherEnd = max(f.otherEnd, w.Start)
	if f.work[f.lastKey].isCollective {
		f.collectiveEnd = max(f.collectiveEnd, w.End)
	} else {
		f.otherEnd = max(f.otherEnd, w.End)
	}
}

func (f *gapFinder) finish() {
	f.sumCollectives(&LaunchedWork{Work: model.Work{Span: interval.At(f.Span.End)}})
	f.addLastGap()
	// Only migrations are left, so their gaps get a launch that the last launcher never gets to.
	f.lastLaunch.Span = interval.Span{Start: f.Span.End, End: f.Span.End}
	f.writeWaiting(&f.lastLaunch)
	f.Unseen += f.unseen.Overlap(f.Span)
	f.Length = f.Span.Len() - f.Unseen
	slices.SortStableFunc(f.work, func(a, b workTotal) int { return cmp.Compare(b.Time, a.Time) })
	f.findStartUpEnd()
}
