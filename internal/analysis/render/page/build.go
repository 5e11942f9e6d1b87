package page

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/verdict"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/event"
)

// maxTotals bounds the lists of ranges and sites: a program may put a number in each range's name.
const maxTotals = 1000

type builder struct {
	data
	f        *analysis.Findings
	tracks   []*track
	trimmed  int // items that found no free row
	tagIDs   map[tag]id
	frameIDs map[event.Frame]id
	stackIDs map[string]id
	siteIDs  map[siteKey]id
	waitIDs  map[wait]id
	request  *profile.Range // that the verdict is about, or nil
}

// A processBuilder turns one process's numbers for things into the page's.
type processBuilder struct {
	*builder
	source     *attribute.Process
	timeline   *attribute.Timeline
	out        *process
	stacks     map[attribute.Place]id
	goroutines map[uint64]id
	namedTags  map[namedKey]id
	pieceKinds map[pieceKey]*pieceKind
	mixIDs     map[pieceKey]id
	links      map[attribute.Link]wait // with no goroutine yet
	cast       map[uint64]*member
}

// onTimeline returns the findings whose devices the page draws. If ranges stand
// for a server's requests, those are the GPU's own, with the requests as ranges.
func onTimeline(f *analysis.Findings) *analysis.Findings {
	if f.IsAboutFocus && f.GPU != nil {
		return &analysis.Findings{Profile: f.GPU, Verdict: verdict.On(f.GPU), Report: f.Report, Window: f.Window, Events: f.GPUEvents}
	}
	return f
}

func build(whole *analysis.Findings) *builder {
	f := onTimeline(whole)
	b := &builder{
		f: f, request: whole.Range(whole.Focus), tagIDs: map[tag]id{}, frameIDs: map[event.Frame]id{},
		stackIDs: map[string]id{}, siteIDs: map[siteKey]id{}, waitIDs: map[wait]id{},
	}
	b.data = data{
		Paints: paintNames(f.Between), Frames: []frame{{}}, Stacks: []stack{{Frames: []id{}, Site: -1}},
		Mixes: [][]sampled{{}}, Tags: []tag{{}}, Goroutines: []goroutine{{}}, Waits: []wait{{}}, Sites: []site{{}},
		Device: f.DeviceWord(), Stalled: max(slices.Index(f.Devices, f.Stalled()), 0),
		ShortGaps: shares(f.Of(profile.ShortGap).Split()),
	}
	b.addSites()
	var all []*processBuilder
	for _, source := range f.Events.Processes {
		p := &processBuilder{
			builder: b, source: source, timeline: source.Timeline(), out: &process{Name: fmt.Sprintf("process %d", source.PID)},
			stacks: map[attribute.Place]id{}, goroutines: map[uint64]id{0: 0}, cast: map[uint64]*member{},
			namedTags: map[namedKey]id{}, pieceKinds: map[pieceKey]*pieceKind{}, mixIDs: map[pieceKey]id{}, links: map[attribute.Link]wait{},
		}
		all, b.Processes = append(all, p), append(b.Processes, p.out)
	}
	for _, d := range f.Events.Devices {
		all[slices.Index(f.Events.Processes, d.Process)].addDevice(d)
	}
	for _, r := range f.Ranges[:min(len(f.Ranges), maxTotals)] {
		b.addRangeTotal(r, all)
	}
	for _, p := range all {
		p.addCollector()
		p.addHeap()
		p.addRanges()
		p.addGoroutines()
	}
	b.setExtent()
	return b
}

func (p *processBuilder) addCollector() {
	p.out.Cycles, p.out.Pauses = p.newTrack("tag"), p.newTrack("tag", "who")
	for _, c := range p.source.Cycles {
		t := tag{Paint: paintCycle, Text: "GC", Stack: p.stack(c.Stack)}
		if c.Forced {
			t.Text = "forced GC"
		}
		if c.Exact {
			t.Note = fmt.Sprintf("The heap was %s at its start, and %s was live.", words.Bytes(c.HeapBefore), words.Bytes(c.Live))
		} else if !p.source.Stripped {
			t.Note = "Its times are approximate."
		}
		p.out.Cycles.add(c.Span, p.tag(t))
	}
	if open, ok := p.source.OpenCycle(); ok {
		p.out.Cycles.add(open, p.tag(tag{Paint: paintCycle, Text: "unfinished GC", Note: "The report ends during this cycle."}))
	}
	for pause := range p.source.Pauses.All {
		t := tag{Paint: paint(profile.STW), Text: "pause for " + p.name(pause.Reason), Stack: p.stack(pause.Stack)}
		if pause.Kind == model.PauseProfiler {
			t.Paint = paint(profile.Profiler)
		}
		p.out.Pauses.add(pause.Span, p.tag(t), p.goroutine(pause.Goroutine))
	}
}

func (p *processBuilder) addHeap() {
	p.out.Heap, p.out.Goal, p.out.Limit = p.newTrack("kib"), p.newTrack("kib"), p.newTrack("kib")
	add := func(t *track, at int64, bytes uint64) {
		t.window = interval.Always // values outside the window say what they are inside it
		t.add(interval.Span{Start: at, End: at}, id(min(bytes/1024, math.MaxUint32)))
	}
	for _, point := range p.source.HeapPoints() {
		add(p.out.Heap, point.At, point.Size)
		add(p.out.Goal, point.At, point.Goal)
	}
	if seen := p.source.Decoded; len(seen) > 0 && p.out.Goal.Count > 0 { // the last goal holds only as long as the hooks looked
		add(p.out.Goal, slices.MaxFunc(seen, func(a, b model.Decoded) int { return cmp.Compare(a.End, b.End) }).End, 0)
	}
	var limit uint64
	for _, s := range p.source.Settings {
		if s.MemoryLimit != limit {
			limit = s.MemoryLimit
			add(p.out.Limit, s.At, limit)
		}
	}
}

func (p *processBuilder) addRanges() {
	for r := range p.source.OwnedRanges {
		// Those that stand for work have the device's lane.
		if between := p.f.Between; between == "" || p.f.Report.Names[r.Name] != between {
			p.rowFor(&p.out.Ranges, r.Span).add(r.Span, p.namedTag(namedKey{paint: paintRange, name: r.Name}), p.goroutine(r.Goroutine))
		}
	}
}

func shares(split *profile.Split) (list []share) {
	for _, c := range split.Ranked() {
		list = append(list, share{paint(c), split.By[c]})
	}
	return list
}

func (b *builder) addRangeTotal(r *profile.Range, all []*processBuilder) {
	total := rangeTotal{printable(r.Name), r.Count, r.CPU, r.GPU, r.Launches, r.P50, r.P99, shares(&r.Causes), nil, nil}
	if cause, excess := r.Excess(); excess > 0 {
		total.Tail = &tail{share{paint(cause), r.Tail.By[cause]}, r.Tail.Total()}
	}
	for _, slow := range r.Slowest {
		var split profile.Split
		n := slices.Index(b.f.Events.Processes, b.f.Events.Process(slow.PID))
		for _, piece := range all[n].timeline.Explain(slow.Goroutine, slow.Span) {
			split.By[piece.Cause] += piece.Time
		}
		all[n].member(slow.Goroutine).ranges += slow.Len()
		total.Slowest = append(total.Slowest, instance{n, slow.Start, slow.End, all[n].goroutine(slow.Goroutine), shares(&split)})
	}
	if b.request != nil && r.Name == b.request.Name {
		b.Ranges = slices.Insert(b.Ranges, 0, total)
	} else {
		b.Ranges = append(b.Ranges, total)
	}
}
