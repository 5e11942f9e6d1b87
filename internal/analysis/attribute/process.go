package attribute

import (
	"cmp"
	"slices"
	"sort"
	"sync"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/series"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// A Process is a process's events, with what is known of its run as a whole.
// The plain lists of the model are sorted by time.
type Process struct {
	*model.Process
	// Extent is the time from its first event of any kind to its last.
	Extent interval.Span
	// LaunchCalls counts its calls that launch a kernel or a graph.
	LaunchCalls int
	// WorkInWindow counts its work in Options.Window, and WorkUncaptured the part of that which ran with the hooks off.
	WorkInWindow, WorkUncaptured int
	// HidesCallers says that some waits of goroutines that launch or annotate were summed away.
	HidesCallers   bool
	HasOtherStacks bool             // it has more distinct stacks than the hooks keep
	Figures        *profile.Process // in the profile

	report    *model.Report
	options   Options
	window    interval.Span // Options.Window, less the time when the hooks were not on
	stretches []interval.Span
	devices   []*Device
	peers     []peer
	callees   *calleeFinder

	// The survey finds these.
	goroutineTable
	coverage
	firstMoves   map[firstMoveKey]model.Move
	goThreads    map[uint32]bool // from which goroutines have called C; nil if C code was not sampled
	sleeps       map[sleepKey]*usualSleep
	rhythms      map[model.StackID]profile.Rhythm
	locks        map[model.StackID]lock
	effects      series.Series[effect]
	slowStoppers map[string]bool // the functions that have held a pause up
	hasStreams   bool            // it uses more than one
	hasSamples   bool
	// hasChains says that the hooks recorded every goroutine on a chain, which older ones did not.
	hasChains bool

	// The second step writes these.
	calls      series.Series[call]
	launches   series.Series[launchRecord]
	examples   examples
	freeCalls  int
	rangeParts series.Series[rangePart]
	gapParts   series.Series[gapPart]
}

// coverage says when the hooks saw what.
type coverage struct {
	marking interval.Set
	// What the hooks saw in full: the GC, the scheduler, and both with no time summed away.
	sawGC, sawSched, sawAll interval.Set
}

func newProcess(r *model.Report, raw *model.Process, options Options) *Process {
	p := &Process{Process: raw, report: r, options: options, window: options.Window.Clip(raw.Captured())}
	p.Figures = &profile.Process{PID: raw.PID}
	if p.isSample() {
		p.window = p.window.Clip(r.Sample)
	}
	interval.Sort(p.Cycles)
	slices.SortStableFunc(p.Settings, func(a, b model.Settings) int { return cmp.Compare(a.At, b.At) })
	slices.SortStableFunc(p.AllocSites, func(a, b model.AllocSite) int { return cmp.Compare(a.At, b.At) })
	slices.SortStableFunc(p.Costs, func(a, b model.Cost) int { return cmp.Compare(a.End, b.End) })
	p.hasSamples = p.Samples.Len() > 0
	p.findExtent()
	p.findCoverage()

	var half sync.WaitGroup
	half.Go(p.surveyWork)
	p.surveyGoroutines()
	half.Wait()
	return p
}

func (p *Process) findExtent() {
	p.Extent = p.Work.Extent().Hull(p.Calls.Extent()).Hull(p.Ranges.Extent())
	for _, d := range p.Decoded {
		p.Extent = p.Extent.Hull(d.Span)
	}
	for _, c := range p.Cycles {
		p.Extent = p.Extent.Hull(c.Span)
	}
	if p.Shutdown {
		p.Extent = p.Extent.Hull(interval.Span{Start: p.ShutdownAt, End: p.ShutdownAt})
	}
}

// findCoverage leaves it to the survey to take the time that was summed away out of sawAll.
func (p *Process) findCoverage() {
	var marking, sawGC, sawSched, sawAll, dropped []interval.Span
	for _, c := range p.Cycles {
		if c.Exact {
			marking = append(marking, c.Span)
		}
	}
	for _, d := range p.Decoded {
		marking = append(marking, interval.Span{Start: d.End - d.Marking, End: d.End})
		// The span is on the program's clock and its end on the tool's, so
		// neighbours miss each other by the clocks' difference in rate.
		span := interval.Span{Start: d.Start - d.Len()/1000 - model.SolidSlack, End: d.End}
		if d.GC {
			sawGC = append(sawGC, span)
		}
		if d.Sched {
			sawSched = append(sawSched, span)
		}
		if d.GC && d.Sched {
			sawAll = append(sawAll, span)
		}
	}
	for _, d := range p.Dropped {
		dropped = append(dropped, d.Span)
	}
	p.marking = interval.Union(marking)
	p.sawGC = interval.Union(sawGC).Without(dropped)
	p.sawSched = interval.Union(sawSched).Without(dropped)
	p.sawAll = interval.Union(sawAll).Without(dropped)
}

// stretchEvents is about how many events a stretch has: a few MiB, which is
// enough that the pages which two stretches share are a small part of the work.
const stretchEvents = 64 << 10

// stretchesFor takes the density of the ranges or, once they are known, of their parts. A few long ranges have many.
func (p *Process) stretchesFor(ranges series.Density) []interval.Span {
	if p.options.Cuts != nil {
		return series.Between(p.options.Cuts)
	}
	all := []series.Density{
		p.Work.Density(), p.Calls.Density(), ranges, p.Losses.Density(),
		p.Moves.Density(), p.CCalls.Density(), p.Samples.Density(),
	}
	for _, d := range p.devices {
		for _, other := range d.Others {
			all = append(all, other.Process.Work.Density())
		}
	}
	// A stretch is read with reach on both sides, so a shorter one would mostly be read again.
	return series.Between(series.Cuts(stretchEvents, 2*reach, all...))
}

// Undecoded returns how much of a span the trace source did not deliver.
func (p *Process) Undecoded(s interval.Span) int64 {
	return s.Len() - max(p.sawGC.Overlap(s), p.sawSched.Overlap(s))
}

// cycleAt returns the last cycle that started by a time, or nil.
func (p *Process) cycleAt(at int64) *model.Cycle {
	next := sort.Search(len(p.Cycles), func(i int) bool { return p.Cycles[i].Start > at })
	if next == 0 {
		return nil
	}
	return &p.Cycles[next-1]
}

// defaultSamplePeriod is that of a CPU profile which the program takes itself.
const defaultSamplePeriod = 10_000_000

// SamplePeriod returns the CPU time that one sample stands for.
func (p *Process) SamplePeriod() int64 {
	for _, s := range p.Settings {
		if s.SamplePeriod > 0 {
			return s.SamplePeriod
		}
	}
	return defaultSamplePeriod
}
