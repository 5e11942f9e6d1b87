package render

import (
	"cmp"
	"encoding/json"

	"github.com/google/pprof/profile"

	"github.com/gonvtx/gonvtx/internal/analysis/summary"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// gcCostTable stands in for the table of sites in a report with no gaps.
func gcCostTable(f *summary.Findings, l Limits) Table {
	t := Table{ID: "gc-cost", Title: "What the GC cost, by line", Align: "rlll"}
	t.Head = []string{"time", "main cause", "goroutine", "where"}
	if !f.HasStacks || l.Brief && f.AboutRequest() {
		return t
	}
	for _, line := range f.GCCost.Lines {
		if !l.isMinor(line.Total(), f.GCCost.Total) {
			goroutine := cmp.Or(words.Printable(summary.ShortName(line.Goroutine)), "-")
			cause := mainCause(&line.Split, line.Top())
			t.Rows = append(t.Rows, []string{words.Duration(line.Total()), cause, goroutine, located(line.Location)})
		}
	}
	return t
}

type jsonGCLine struct {
	jsonLocation
	Goroutine string          `json:"goroutine,omitempty"`
	Time      int64           `json:"ns"`
	Causes    json.RawMessage `json:"causes"`
}

func newGCLine(l summary.GCLine) jsonGCLine {
	return jsonGCLine{newLocation(l.Location), l.Goroutine, l.Total(), causes(&l.Split)}
}

// addGCCost gives the profile of a report with no gaps the sample type "gc", and makes that the default.
func (b *profileBuilder) addGCCost(f *summary.Findings) {
	if f.GCCost.Total == 0 {
		return
	}
	b.SampleType = append(b.SampleType, &profile.ValueType{Type: "gc", Unit: "nanoseconds"})
	b.DefaultSampleType = "gc"
	for i, p := range f.Processes {
		b.DurationNanos = max(b.DurationNanos, p.Extent.Clip(f.Window).Len())
		for _, t := range f.GCCost.Places[i] {
			s := b.add(p, t.Cause.String(), &t.Place, 0, 0)
			s.Value = append(s.Value, t.Time)
			label(s, "cause", t.Cause.String())
		}
	}
}
