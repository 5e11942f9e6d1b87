package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/summary"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/event"
)

const noStack = "(no stack)"

func located(l summary.Location) string { return cmp.Or(words.Printable(l.String()), noStack) }

// addProcessColumn says which processes each row is from, if the report has several.
// The column goes before the last, which is the line of code.
func (t *Table) addProcessColumn(f *summary.Findings, ofRows []summary.PIDs) {
	if len(f.Processes) < 2 {
		return
	}
	at := len(t.Head) - 1
	t.Head = slices.Insert(t.Head, at, "process")
	t.Align = t.Align[:at] + "l" + t.Align[at:]
	for i, pids := range ofRows {
		var names []string
		for _, pid := range pids {
			names = append(names, fmt.Sprint(pid))
		}
		t.Rows[i] = slices.Insert(t.Rows[i], at, strings.Join(names, ", "))
	}
}

func siteTable(f *summary.Findings, l Limits) Table {
	t := Table{ID: "sites", Title: "Where in your code", Align: "rll", Head: []string{"time", "cause", "where"}}
	sites, whole := f.Steady.Sites, f.Steady.Total()+f.Steady.ShortGaps
	if f.AboutRequest() {
		sites, whole = f.RequestSites, f.Request.CPU
	}
	for _, s := range summary.ByLine(sites) {
		switch text := s.Describe(); {
		case !f.HasStacks || text == "" || l.isMinor(s.Time, whole):
		case len(t.Rows) == 2*l.Rows:
			t.Omitted++
		default:
			t.Rows = append(t.Rows, []string{words.Duration(s.Time), s.Cause.String(), words.Printable(text)})
		}
	}
	return t
}

func launchTable(f *summary.Findings, l Limits) Table {
	t := Table{ID: "launches", Title: "GPU time by the code that launched it", Align: "rrll",
		Head: []string{"time", "launches", "main work", "where"}}
	// One line that launches everything says nothing.
	if f.Options.Between != "" || l.Brief && len(f.GPUSites) == 1 {
		return t
	}
	var all summary.GPUSite
	for _, s := range f.GPUSites {
		all.Time, all.Count, all.Sampled = all.Time+s.Time, all.Count+s.Count, all.Sampled+s.Sampled
	}
	var pids []summary.PIDs
	for _, s := range f.GPUSites {
		if !l.isMinor(s.Time, all.Time) || !l.isMinor(int64(s.Count), int64(all.Count)) {
			t.Rows = append(t.Rows, []string{words.Duration(s.Time), strconv.Itoa(s.Count), l.Shorten(s.Name),
				located(s.Location)})
			pids = append(pids, s.PIDs)
		}
	}
	t.addProcessColumn(f, pids)
	if all.Sampled > 0 {
		t.Foot = fmt.Sprintf("Short launches are sampled, so %s take their line from a similar one nearby.",
			words.Percent(int64(all.Sampled), int64(all.Count)))
	}
	return t
}

func allocTable(f *summary.Findings, l Limits) Table {
	if len(f.AllocSites) == 0 {
		return largeAllocTable(f, l)
	}
	t := Table{ID: "allocs", Title: "Allocations", Align: "rrrl", Head: []string{"allocated", "live", "each", "where"}}
	if f.Allocated > 0 {
		t.Title += " (" + words.Bytes(f.Allocated) + " in all; the lines are estimates from samples)"
	}
	if l.Brief && isGCMinor(f) {
		return t
	}
	var pids []summary.PIDs
	for _, s := range f.AllocSites {
		size := int64(s.Bytes)
		if s.Frame == nil || s.Frame.Origin == event.System {
			size /= 10 // there is little to be done about it
		}
		if !l.isMinor(size, int64(max(f.Allocated, f.AllocSites[0].Bytes))) {
			t.Rows = append(t.Rows, []string{words.Bytes(s.Bytes), words.Bytes(s.Live), words.Bytes(s.Size),
				located(s.Location)})
			pids = append(pids, s.PIDs)
		}
	}
	t.addProcessColumn(f, pids)
	return t
}

// isGCMinor reports whether the collector cost so little that allocations explain nothing.
func isGCMinor(f *summary.Findings) bool {
	if f.Heap.Cycles == 0 {
		return true
	}
	return len(f.Devices) > 0 && f.Request == nil && summary.KnowsGC(&f.Totals,
		f.Span()) && 200*f.Totals.GC() < f.Span()
}

func largeAllocTable(f *summary.Findings, l Limits) Table {
	t := Table{ID: "allocs", Title: "Large allocations", Align: "lrrr",
		Head: []string{"goroutine", "count", "total", "largest"}}
	if l.Brief && isGCMinor(f) {
		return t
	}
	for _, a := range f.Allocs {
		row := []string{groupName(f, a.Group, "", "unknown"), strconv.Itoa(a.Count), words.Bytes(a.Bytes),
			words.Bytes(a.Largest)}
		if a.Goroutine == 0 { // sums from the metrics source, not single objects
			row[1], row[3] = "-", "-"
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}
