// Package render writes findings as text or JSON.
package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/gonvtx/gonvtx/internal/analysis/summary"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// A Table is one part of the findings, as both the text and the page show it.
type Table struct {
	ID, Title string
	Head      []string
	Align     string // "l" or "r" for each column
	Rows      [][]string
	Omitted   int // rows left out
	Foot      string
}

// Limits says how much of each list to show.
type Limits struct{ Rows, Name int }

// Shorten makes a name printable, and cuts it to the limit.
func (l Limits) Shorten(name string) string {
	runes := []rune(words.Printable(name))
	if len(runes) > l.Name {
		return string(runes[:l.Name-1]) + "…"
	}
	return string(runes)
}

// Tables returns those that have any rows.
func Tables(f *summary.Findings, l Limits) []Table {
	all := []Table{causeTable(f), deviceTable(f), worstTable(f, l), goroutineTable(f), rangeTable(f, l), allocTable(f)}
	for i := range all {
		if t := &all[i]; t.ID != "causes" && len(t.Rows) > l.Rows {
			t.Omitted += len(t.Rows) - l.Rows
			t.Rows = t.Rows[:l.Rows]
		}
	}
	return slices.DeleteFunc(all, func(t Table) bool { return len(t.Rows) == 0 })
}

// ranked returns the causes that have any time, largest first.
func ranked(s *summary.Split) (causes []summary.Cause) {
	for c := range summary.CauseCount {
		if s.By[c] > 0 {
			causes = append(causes, c)
		}
	}
	slices.SortStableFunc(causes, func(a, b summary.Cause) int { return cmp.Compare(s.By[b], s.By[a]) })
	return causes
}

func causeTable(f *summary.Findings) Table {
	t := Table{ID: "causes", Align: "lrrl", Head: []string{"cause", "time", "of idle", "the launcher was"}}
	t.Title = fmt.Sprintf("Idle time by cause (%s of %s or more)", words.Count(f.GapCount(), "gap"), words.Duration(int64(f.Options.MinGap)))
	for _, c := range ranked(&f.Totals) {
		t.Rows = append(t.Rows, []string{c.String(), words.Duration(f.Totals.By[c]), words.Percent(f.Totals.By[c], f.Totals.Total()), c.Meaning()})
	}
	if short := f.ShortGaps(); 100*short >= f.Span() {
		t.Foot = fmt.Sprintf("Shorter gaps add %s (%s of the time); see --min-gap.", words.Duration(short), words.Percent(short, f.Span()))
	}
	return t
}

func deviceName(d *summary.Device) string {
	return fmt.Sprintf("process %d, device %d", d.Process.PID, d.ID)
}

func deviceTable(f *summary.Findings) Table {
	t := Table{ID: "devices", Title: "Devices", Align: "lrrr", Head: []string{"", "time", "idle", "GC's share"}}
	if len(f.Devices) < 2 {
		return t
	}
	for _, d := range slices.SortedStableFunc(slices.Values(f.Devices), func(a, b *summary.Device) int { return cmp.Compare(b.GCShare(), a.GCShare()) }) {
		span := d.Span.Len()
		t.Rows = append(t.Rows, []string{deviceName(d), words.Duration(span), words.Percent(d.Totals.Total(), span), words.Percent(d.Totals.GC(), span)})
	}
	return t
}

func worstTable(f *summary.Findings, l Limits) Table {
	t := Table{ID: "worst", Title: "Worst gaps", Align: "rrllll", Head: []string{"at", "length", "main cause", "after", "before", "in range"}}
	names := f.Report.Names
	for _, w := range f.Worst {
		t.Rows = append(t.Rows, []string{
			fmt.Sprintf("%.4f s", float64(w.Start)/1e9), words.Duration(w.Len()),
			fmt.Sprintf("%s %.0f%%", w.Top(), 100*float64(w.By[w.Top()])/float64(w.Len())),
			l.Shorten(names[w.Before]), l.Shorten(names[w.After]), cmp.Or(l.Shorten(names[w.Range]), "-"),
		})
	}
	t.Omitted = f.GapCount() - len(t.Rows)
	return t
}

// goroutineName names the process too if there are several.
func goroutineName(f *summary.Findings, pid uint32, id uint64, ifNone string) string {
	name := ifNone
	if id != 0 {
		name = strconv.FormatUint(id, 10)
	}
	for _, p := range f.Report.Processes {
		if p.UsesUs && p.PID != pid {
			return fmt.Sprintf("%s (process %d)", name, pid)
		}
	}
	return name
}

// goroutineTable is for when the gaps cannot tell the story.
func goroutineTable(f *summary.Findings) Table {
	t := Table{ID: "goroutines", Title: "Time lost to the runtime, by goroutine", Align: "lrrrrr", Head: []string{"goroutine"}}
	if len(f.Devices) > 0 && (f.Totals.Top() != summary.Unknown || f.Totals.Total() == 0) {
		return t
	}
	causes := []summary.Cause{summary.Assist, summary.Sweep, summary.GCWait, summary.Runnable, summary.Blocked}
	for _, c := range causes {
		t.Head = append(t.Head, c.String())
	}
	for _, g := range f.Goroutines {
		row := []string{goroutineName(f, g.PID, g.Goroutine, "others")}
		for _, c := range causes {
			row = append(row, durationOrDash(g.By[c]))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func durationOrDash(ns int64) string {
	if ns <= 0 {
		return "-"
	}
	return words.Duration(ns)
}

func rangeTable(f *summary.Findings, l Limits) Table {
	t := Table{ID: "ranges", Title: "Your ranges (CPU: start to end; GPU: the work launched inside)", Align: "lrrrr", Head: []string{"range", "count", "CPU time", "GPU time", "launches"}}
	for _, r := range f.Ranges[:min(len(f.Ranges), l.Rows)] {
		t.Rows = append(t.Rows, []string{l.Shorten(r.Name), strconv.Itoa(r.Count), words.Duration(r.CPU), durationOrDash(r.GPU), strconv.Itoa(r.Launches)})
	}
	t.Omitted = len(f.Ranges) - len(t.Rows)
	return t
}

func allocTable(f *summary.Findings) Table {
	t := Table{ID: "allocs", Title: "Large allocations", Align: "lrrr", Head: []string{"goroutine", "count", "total", "largest"}}
	for _, a := range f.Allocs {
		row := []string{goroutineName(f, a.PID, a.Goroutine, "unknown"), strconv.Itoa(a.Count), words.Bytes(a.Bytes), words.Bytes(a.Largest)}
		if a.Goroutine == 0 { // sums from the metrics source, not single objects
			row[1], row[3] = "-", "-"
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}
