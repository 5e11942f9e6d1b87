package attribute

import (
	"slices"
	"sort"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// WorstCount is how many of its longest gaps a device keeps.
const WorstCount = 20

// A Device is one process's work on one GPU, or its ranges that stand for that.
type Device struct {
	Process *Process
	ID      uint32        // as the process numbers it
	GPU     uint32        // as the machine does
	Work    []model.Work  // sorted
	Span    interval.Span // from its first work to its last
	// Others is the devices of other processes that are the same GPU.
	Others []*Device

	Totals   Split
	GapCount int
	// ShortGaps is its idle time in gaps under Options.MinGap, which get no cause.
	ShortGaps int64
	// WhileMarking is the idle time during cycles that is not charged to the
	// collector, though it takes CPUs and memory bandwidth: short gaps, and the
	// launcher's own code and calls.
	WhileMarking int64
	Doubts       [DoubtCount]int64 // Totals.By[Unknown], by reason
	Inferred     int64             // the time of the gaps whose launcher was inferred
	Places       []PlaceTotal      // Totals by place, largest first
	Worst        []Gap             // longest first

	// The same for each slice of Span.
	Slices      [SliceCount]Split
	ShortSlices Slices

	launchOf   func(i int) (Launch, bool)
	mixes      map[Role][]Share
	othersBusy interval.Set
	minGap     int64
	// lastLaunched is the index of the last work that is no migration, or -1.
	lastLaunched int
}

// A Gap is a time when a device ran nothing.
type Gap struct {
	interval.Span
	Split
	Launch        Launch // of the work after it; zero if unknown
	Goroutine     uint64 // that is, Launch.Goroutine
	Before, After model.Name
	// BeforeIndex and AfterIndex are that work's places in Device.Work.
	BeforeIndex, AfterIndex int
	pieces                  []Piece
}

// Pieces returns the gap's pieces in order of start. Their times add up to its length.
func (g *Gap) Pieces() []Piece {
	sortPieces(g.pieces)
	return g.pieces
}

func ratio(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }

// GCShare returns the part of the device's time that the collector is known to have cost it.
func (d *Device) GCShare() float64 { return ratio(d.Totals.GC(), d.Span.Len()) }

// Idle returns all the time in which the GPU ran nothing, short gaps included.
func (d *Device) Idle() int64 { return d.Totals.Total() - d.Totals.By[OtherProcess] + d.ShortGaps }

// LaunchOf returns the launch of Work[i], if the report has it.
func (d *Device) LaunchOf(i int) (Launch, bool) { return d.launchOf(i) }

// Mix returns the CPU samples by which Places splits the time of pieces like
// this one, most frequent first, or nil if the piece's own Stack is all there is.
func (d *Device) Mix(at *Place) []Share {
	if at.Basis != Between {
		return nil
	}
	return d.mixes[at.Who]
}

// newDevice returns nil if none of the work, which is sorted, is in the window.
func (p *Process) newDevice(work []model.Work, options Options, launchOf func(int) (Launch, bool)) *Device {
	work = work[:sort.Search(len(work), func(i int) bool { return work[i].Start >= p.window.End })]
	first := slices.IndexFunc(work, func(w model.Work) bool { return w.End > p.window.Start })
	if first < 0 {
		return nil
	}
	d := &Device{Process: p, ID: work[0].Device, GPU: work[0].Device, Work: work[first:], Span: work[first].Span, minGap: options.MinGap}
	d.launchOf = func(i int) (Launch, bool) { return launchOf(first + i) }
	for i := range d.Work {
		d.Span.End = max(d.Span.End, d.Work[i].End)
	}
	if gpu, ok := p.GPUs[d.ID]; ok {
		d.GPU = gpu
	}
	d.Span = d.Span.Clip(p.window)
	return d
}

func (p *Process) devices(options Options) (devices []*Device) {
	for from, to := 0, 0; from < len(p.Work); from = to {
		for to < len(p.Work) && p.Work[to].Device == p.Work[from].Device {
			to++
		}
		offset := from
		if d := p.newDevice(p.Work[from:to], options, func(i int) (Launch, bool) { return p.launchOf(offset + i) }); d != nil {
			devices = append(devices, d)
		}
	}
	return devices
}

// rangeDevices returns the one device that the ranges stand for, if there are any.
func (p *Process) rangeDevices(options Options) []*Device {
	var work []model.Work
	var byC []int
	var times []int64
	for i := range p.Ranges {
		r := &p.Ranges[i]
		if p.names[r.Name] != options.Between {
			continue
		}
		if p.starter(r).isC {
			byC, times = append(byC, len(work)), append(times, r.Start)
		}
		work = append(work, model.Work{Span: r.Span, Name: r.Name, Correlation: uint32(i)})
	}
	askers := map[int]asker{}
	for i, a := range p.guessAskers(times) {
		askers[byC[i]] = a
	}
	d := p.newDevice(work, options, func(i int) (Launch, bool) { return p.rangeLaunch(&p.Ranges[work[i].Correlation], askers[i]), true })
	if d == nil {
		return nil
	}
	return []*Device{d}
}

func findSharing(devices []*Device) {
	for _, d := range devices {
		for _, other := range devices {
			if other.GPU == d.GPU && other.Process != d.Process {
				d.Others = append(d.Others, other)
			}
		}
		d.othersBusy = Busy(d.Others)
	}
}

// Busy returns the time in which any of the devices ran something.
func Busy(devices []*Device) interval.Set {
	var spans []interval.Span
	for _, d := range devices {
		for i := range d.Work {
			spans = append(spans, d.Work[i].Clip(d.Span))
		}
	}
	return interval.Union(spans)
}

// IdleTimes yields the indexes of the work on either side of each time when none ran, however short.
func (d *Device) IdleTimes(yield func(before, after int) bool) {
	for latest, i := 0, 1; i < len(d.Work); i++ {
		if d.Work[i].Start > d.Work[latest].End && !yield(latest, i) {
			return
		}
		if d.Work[i].End > d.Work[latest].End {
			latest = i
		}
	}
}

// Gaps yields the gaps in order. They would be the largest list of all, so they
// are worked out afresh each time, and each is good until the next.
func (d *Device) Gaps(yield func(*Gap) bool) {
	e, gap := &explainer{Process: d.Process}, new(Gap)
	var own interval.Pool
	var shared interval.Set
	next := 0 // the first work from here on that is no migration
	for before, after := range d.IdleTimes {
		span := interval.Span{Start: d.Work[before].End, End: d.Work[after].Start}
		if span.Len() < d.minGap {
			continue
		}
		for next = max(next, after); next < len(d.Work) && d.Work[next].IsMigration; {
			next++
		}
		launch, ok := d.launchNear(next)
		since := launch.Start
		if len(d.Process.barriers) > 0 {
			previous, _ := d.launchOf(before)
			since = previous.Start
		}
		e.pieces = e.pieces[:0]
		own.Reset(interval.Set{span})
		for _, s := range d.othersBusy.Touching(span) {
			shared = own.Take(s, shared[:0])
			e.pieces = append(e.pieces, Piece{Span: shared[0], Time: shared[0].Len(), Place: Place{Cause: OtherProcess}})
		}
		for _, s := range own.Left() {
			if ok {
				e.gap(s, &launch, since)
			} else {
				e.pieces = append(e.pieces, Piece{Span: s, Time: s.Len(), Place: Place{Cause: Unknown, Doubt: NoLaunch}})
			}
		}
		*gap = Gap{
			Span: span, Launch: launch, Goroutine: launch.Goroutine, Before: d.Work[before].Name, After: d.Work[after].Name,
			BeforeIndex: before, AfterIndex: after, pieces: e.pieces,
		}
		if gap.countAll(e.pieces); !yield(gap) {
			return
		}
	}
}

// launchNear returns the launch of Work[i]. Past the last work, where only
// migrations are left, it returns one that the last launcher never gets to.
func (d *Device) launchNear(i int) (Launch, bool) {
	if i < len(d.Work) {
		return d.launchOf(i)
	}
	if d.lastLaunched < 0 {
		return Launch{}, false
	}
	launch, ok := d.launchOf(d.lastLaunched)
	launch.Span = interval.Span{Start: d.Span.End, End: d.Span.End}
	return launch, ok
}

func (d *Device) sum() {
	for d.lastLaunched = len(d.Work) - 1; d.lastLaunched >= 0 && d.Work[d.lastLaunched].IsMigration; {
		d.lastLaunched--
	}
	for before, after := range d.IdleTimes {
		if s := (interval.Span{Start: d.Work[before].End, End: d.Work[after].Start}); s.Len() < d.minGap {
			ns := s.Len() - d.othersBusy.Overlap(s)
			d.ShortGaps += ns
			d.WhileMarking += min(ns, d.Process.marking.Overlap(s))
			d.ShortSlices.add(d.Span, s, ns)
		}
	}
	t := d.Process.newTally(d.Span)
	for gap := range d.Gaps {
		d.GapCount++
		t.add(gap.pieces)
		onCPU := gap.By[Running] + gap.By[Native] + gap.By[CUDAAPI] + gap.By[Throttled]
		d.WhileMarking += min(onCPU, max(d.Process.marking.Overlap(gap.Span)-gap.GC(), 0))
		if gap.Launch.ByC && gap.Goroutine != 0 {
			d.Inferred += gap.Len()
		}
		if at := sort.Search(len(d.Worst), func(i int) bool { return d.Worst[i].Len() < gap.Len() }); at < WorstCount {
			d.Worst = slices.Insert(d.Worst[:min(len(d.Worst), WorstCount-1)], at, *gap)
			d.Worst[at].pieces = slices.Clone(gap.pieces)
		}
	}
	d.Places, d.mixes = t.finish()
	for i := range d.Places {
		total := &d.Places[i]
		if d.Totals.count(&total.Place, total.Time); total.Cause == Unknown {
			d.Doubts[total.Doubt] += total.Time
		}
		for slice, ns := range total.Slices {
			d.Slices[slice].count(&total.Place, ns)
		}
	}
}
