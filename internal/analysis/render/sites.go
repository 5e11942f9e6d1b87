package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/verdict"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/event"
)

// This file has the tables whose rows are lines of code.

const noStack = "(no stack)"

func located(l profile.Location) string { return cmp.Or(words.Printable(l.String()), noStack) }

// addProcessColumn says which processes each row is from, if the report has several.
// The column goes before the last, which is the line of code.
func (t *Table) addProcessColumn(f *analysis.Findings, rows []profile.Samples) {
	if len(f.Processes) < 2 {
		return
	}
	at := len(t.Head) - 1
	t.Head = slices.Insert(t.Head, at, "process")
	t.Align = t.Align[:at] + "l" + t.Align[at:]
	for i, row := range rows {
		var names []string
		for _, process := range profile.GroupBy(row, func(s *profile.Sample) uint32 { return s.PID }) {
			names = append(names, fmt.Sprint(process[0].PID))
		}
		t.Rows[i] = slices.Insert(t.Rows[i], at, strings.Join(names, ", "))
	}
}

func siteTable(f *analysis.Findings, l Limits) Table {
	t := Table{ID: "sites", Title: "Where in your code"}
	samples := f.Verdict.Samples()
	t.addLines(f, l, samples, max(samples.Time(), steadyIdle(f)))
	return t
}

// shortGapTable has the places of the idle time that the other tables leave out, if there is much of it.
func shortGapTable(f *analysis.Findings, l Limits) Table {
	t := Table{ID: "short-gaps", Title: "Where in your code, in shorter gaps (estimated from samples)"}
	short := f.Of(profile.ShortGap).Where(profile.During(profile.Steady))
	// A few microseconds for each launch are normal, and under a tenth of the time they get no advice.
	if 10*short.Time() >= f.Length() && !f.IsAboutFocus {
		t.addLines(f, l, short, steadyIdle(f))
	}
	return t
}

func steadyIdle(f *analysis.Findings) int64 {
	if f.IsAboutFocus {
		return 0
	}
	return f.Idle().Where(profile.During(profile.Steady)).Time()
}

func (t *Table) addLines(f *analysis.Findings, l Limits, samples profile.Samples, whole int64) {
	t.Align, t.Head = "rll", []string{"time", "cause", "where"}
	for _, line := range withStacks(f.Profile, samples).ByLine() {
		switch text := verdict.Describe(line); {
		case text == "" || l.isMinor(line.Time(), whole):
		case len(t.Rows) == 2*l.Rows:
			t.Omitted++
		default:
			t.Rows = append(t.Rows, []string{words.Duration(line.Time()), line[0].Cause.String(), words.Printable(text)})
		}
	}
}

// gcLines groups what the collector cost by line, and by the goroutines' role.
func gcLines(p *profile.Profile) []profile.Samples {
	return profile.GroupBy(p.Of(profile.GCCost), func(s *profile.Sample) profile.Step {
		return profile.Step{Goroutine: s.Goroutine, At: s.Location}
	})
}

// gcCostTable stands in for the table of sites in a report with no gaps.
func gcCostTable(f *analysis.Findings, l Limits) Table {
	t := Table{ID: "gc-cost", Title: "What the GC cost, by line", Align: "rlll"}
	t.Head = []string{"time", "main cause", "goroutine", "where"}
	if !f.HasStacks || l.Brief && f.IsAboutFocus {
		return t
	}
	all := f.Of(profile.GCCost).Time()
	for _, line := range gcLines(f.Profile) {
		if split := line.Split(); !l.isMinor(split.Total(), all) {
			goroutine := cmp.Or(words.Printable(profile.ShortName(line[0].Goroutine)), "-")
			t.Rows = append(t.Rows, []string{words.Duration(split.Total()), mainCause(split, split.Top()), goroutine, located(line[0].Location)})
		}
	}
	return t
}

func launchTable(f *analysis.Findings, l Limits) Table {
	t := Table{ID: "launches", Title: "GPU time by the code that launched it", Align: "rrll",
		Head: []string{"time", "launches", "main work", "where"}}
	work := withStacks(f.Profile, f.Of(profile.Work))
	lines, all := work.ByLocation(), work.Sum()
	// One line that launches everything says nothing.
	if f.Between != "" || l.Brief && len(lines) == 1 {
		return t
	}
	lines = slices.DeleteFunc(lines, func(line profile.Samples) bool {
		return l.isMinor(line.Time(), all.Time) && l.isMinor(line.Sum().Count, all.Count)
	})
	for _, line := range lines {
		t.Rows = append(t.Rows, []string{words.Duration(line.Time()), fmt.Sprint(line.Sum().Count), l.Shorten(line[0].Reason), located(line[0].Location)})
	}
	t.addProcessColumn(f, lines)
	if sampled := launches(work, profile.Sampled); sampled > 0 {
		t.Foot = fmt.Sprintf("Short launches are sampled, so %s take their line from a similar one nearby.", words.Percent(sampled, all.Count))
	}
	return t
}

func allocTable(f *analysis.Findings, l Limits) Table {
	lines := f.Of(profile.Allocation).ByLocation()
	if l.Brief && isGCMinor(f) {
		return Table{}
	} else if len(lines) == 0 {
		return largeAllocTable(f)
	}
	t := Table{ID: "allocs", Title: "Allocations", Align: "rrrl", Head: []string{"allocated", "live", "each", "where"}}
	if f.Allocated() > 0 {
		t.Title += " (" + words.Bytes(f.Allocated()) + " in all; the lines are estimates from samples)"
	}
	all := int64(max(f.Allocated(), lines[0].Sum().Bytes))
	lines = slices.DeleteFunc(lines, func(line profile.Samples) bool {
		size := int64(line.Sum().Bytes)
		if at := line[0].Frame; at == nil || at.Origin == event.System {
			size /= 10 // there is little to be done about it
		}
		return l.isMinor(size, all)
	})
	for _, line := range lines {
		sum, most := line.Sum(), slices.MaxFunc(line, func(a, b *profile.Sample) int { return cmp.Compare(a.Bytes, b.Bytes) })
		each := most.Bytes / uint64(max(most.Count, 1))
		t.Rows = append(t.Rows, []string{words.Bytes(sum.Bytes), words.Bytes(sum.Live), words.Bytes(each), located(most.Location)})
	}
	t.addProcessColumn(f, lines)
	return t
}

// isGCMinor reports whether the collector cost so little, under half a percent, that allocations explain nothing.
func isGCMinor(f *analysis.Findings) bool {
	idle := f.Idle().Split()
	return f.Subject().Heap.Cycles == 0 || f.Focus == "" && idle.KnowsGC(f.Length()) && 200*idle.GC() < f.Length()
}

func largeAllocTable(f *analysis.Findings) Table {
	t := Table{ID: "allocs", Title: "Large allocations", Align: "lrrr", Head: []string{"goroutine", "count", "total", "largest"}}
	for _, a := range f.LargeAllocators() {
		row := []string{groupName(f, a.Group, "", "unknown"), fmt.Sprint(a.Count), words.Bytes(a.Bytes), words.Bytes(a.Largest)}
		if a.Goroutine == 0 { // sums from the metrics source, not single objects
			row[1], row[3] = "-", "-"
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}
