package page

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/summary"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// maxRangeLanes is how many overlapping ranges of a process are drawn.
const maxRangeLanes = 6

// A timeline is the data of timeline.js.
type timeline struct {
	Lanes  []*lane    `json:"lanes"`
	Names  []string   `json:"names"`
	Causes []string   `json:"causes"`
	Worst  [][2]int64 `json:"worst"`
	Hidden int        `json:"hidden"` // ranges that found no lane
}

// A lane is a row of items that do not overlap. Data holds three varints for
// each: the time since the last one's end, its length, and its value, which is
// a cause in a lane of gaps and otherwise a name.
type lane struct {
	Label  string `json:"label"`
	Kind   string `json:"kind"`
	Origin int64  `json:"origin"`
	Count  int    `json:"count"`
	Data   []byte `json:"data"`
	end    int64
}

// add takes items in order of start, and trims what the lane already covers.
func (l *lane) add(s interval.Span, value uint64) {
	if l.Count == 0 {
		l.Origin, l.end = s.Start, s.Start
	} else if s.End <= l.end {
		return
	}
	s.Start = max(s.Start, l.end)
	for _, n := range [...]uint64{uint64(s.Start - l.end), uint64(s.Len()), value} {
		l.Data = binary.AppendUvarint(l.Data, n)
	}
	l.Count, l.end = l.Count+1, s.End
}

type timelineBuilder struct {
	timeline
	source  []string
	byName  map[model.Name]uint64
	byLabel map[string]uint64
}

func newTimeline(f *summary.Findings) timeline {
	b := &timelineBuilder{source: f.Report.Names, byName: map[model.Name]uint64{}, byLabel: map[string]uint64{}}
	for c := range attribute.CauseCount {
		b.Causes = append(b.Causes, c.String())
	}
	for _, w := range f.Worst {
		b.Worst = append(b.Worst, [2]int64{w.Start, w.End})
	}
	devices := f.Devices
	for _, p := range f.Report.Processes {
		first := len(b.Lanes)
		for ; len(devices) > 0 && devices[0].Process.Process == p; devices = devices[1:] {
			b.addDevice(devices[0], f.Options.Between != "")
		}
		b.addRuntime(p)
		b.addRanges(p)
		b.Lanes = b.Lanes[:first+len(slices.DeleteFunc(b.Lanes[first:], func(l *lane) bool { return l.Count == 0 }))]
		if len(f.Report.Processes) > 1 {
			for _, l := range b.Lanes[first:] {
				l.Label = fmt.Sprintf("%d: %s", p.PID, l.Label)
			}
		}
	}
	return b.timeline
}

func (b *timelineBuilder) lane(label, kind string) *lane {
	l := &lane{Label: label, Kind: kind}
	b.Lanes = append(b.Lanes, l)
	return l
}

func (b *timelineBuilder) label(text string) uint64 {
	i, ok := b.byLabel[text]
	if !ok {
		i = uint64(len(b.Names))
		b.Names, b.byLabel[text] = append(b.Names, text), i
	}
	return i
}

func (b *timelineBuilder) name(n model.Name) uint64 {
	i, ok := b.byName[n]
	if !ok {
		i = b.label(render.Limits{Name: 200}.Shorten(b.source[n]))
		b.byName[n] = i
	}
	return i
}

func (b *timelineBuilder) addDevice(d *attribute.Device, fromRanges bool) {
	label := fmt.Sprintf("GPU %d", d.ID)
	if fromRanges {
		label = "work"
	}
	work, gaps := b.lane(label, "work"), b.lane("gaps", "gaps")
	for _, w := range d.Work {
		work.add(w.Span, b.name(w.Name))
	}
	for gap := range d.Gaps {
		at := gap.Start
		for c, ns := range gap.By { // as a stacked bar: their order in time is not kept
			if ns > 0 {
				gaps.add(interval.Span{Start: at, End: at + ns}, uint64(c))
				at += ns
			}
		}
	}
}

var pauseLabels = [...]string{model.PauseOther: "pause", model.PauseGC: "GC pause", model.PauseProfiler: "profiler's pause"}

func (b *timelineBuilder) addRuntime(p *model.Process) {
	cycles, pauses := b.lane("GC", "gc"), b.lane("pauses", "pauses")
	interval.Sort(p.Cycles)
	for _, c := range p.Cycles {
		text := "GC"
		if c.Forced {
			text = "forced GC"
		}
		if c.Exact {
			text += ", " + words.Bytes(c.Live) + " live"
		} else if !p.Stripped {
			text += " (approximate times)"
		}
		cycles.add(c.Span, b.label(text))
	}
	for _, pause := range p.Pauses {
		pauses.add(pause.Span, b.label(pauseLabels[pause.Kind]))
	}
}

func (b *timelineBuilder) addRanges(p *model.Process) {
	var lanes []*lane
	for _, r := range p.Ranges {
		i := slices.IndexFunc(lanes, func(l *lane) bool { return l.end <= r.Start })
		if i < 0 && len(lanes) == maxRangeLanes {
			b.Hidden++
			continue
		} else if i < 0 {
			i, lanes = len(lanes), append(lanes, b.lane("ranges", "ranges"))
		}
		lanes[i].add(r.Span, b.name(r.Name))
	}
}
