// Package render writes findings as text, JSON or a pprof profile. The sentences are the verdict's and the figures are
// the profile's, so all formats agree.
//
//   - [Text] prints the verdict and its [Tables], which tables.go and sites.go make. The page shows them too.
//   - [JSON] writes the keys in schema.go, which document.go fills. Users store it, so no key may go or change.
//   - [AsPprof] has a sample type for each kind of time.
//
// Names come from the report and can hold anything, so each format makes them safe to print.
package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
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
type Limits struct {
	Rows, Name int
	// Brief leaves out the rows and tables that explain next to nothing.
	Brief bool
}

// Shorten makes a name printable, and cuts it to the limit.
func (l Limits) Shorten(name string) string {
	runes := []rune(words.Printable(name))
	if len(runes) > l.Name {
		return string(runes[:l.Name-1]) + "…"
	}
	return string(runes)
}

// isMinor reports whether a row with that part of a table's whole is left out.
func (l Limits) isMinor(part, whole int64) bool { return l.Brief && 50*part < whole }

// Tables returns those that have any rows.
func Tables(f *analysis.Findings, l Limits) []Table {
	all := []Table{
		stageTable(f, l), causeTable(f, l), deviceTable(f), siteTable(f, l), shortGapTable(f, l), worstTable(f, l), gcCostTable(f, l),
		goroutineTable(f, l), rangeTable(f, l), launchTable(f, l), allocTable(f, l), overheadTable(f, l),
	}
	for i := range all {
		if t := &all[i]; !slices.Contains([]string{"stages", "causes", "sites", "short-gaps", "overhead"}, t.ID) && len(t.Rows) > l.Rows {
			t.Omitted += len(t.Rows) - l.Rows
			t.Rows = t.Rows[:l.Rows]
		}
	}
	return slices.DeleteFunc(all, func(t Table) bool { return len(t.Rows) == 0 })
}

func stageTable(f *analysis.Findings, l Limits) Table {
	t := Table{ID: "stages", Title: "Stages on the way to the " + f.DeviceWord(), Align: "lrrrl", Head: []string{"goroutines", "workers", "CPU time", "own waits", ""}}
	v := f.Verdict
	if !f.HasStacks || l.Brief && len(v.Remedies) == 0 {
		return t
	}
	for _, st := range v.Stages {
		var roles []string
		if st.Launches {
			roles = append(roles, "launches")
		}
		if st == v.Limit {
			roles = append(roles, "is the limit")
		}
		name := cmp.Or(words.Printable(profile.ShortName(st.Name)), "unknown")
		t.Rows = append(t.Rows, []string{name, fmt.Sprint(st.Workers), durationOrDash(st.CPU()), durationOrDash(st.Wait()), strings.Join(roles, ", ")})
	}
	return t
}

func causeTable(f *analysis.Findings, l Limits) Table {
	t := Table{ID: "causes", Align: "lrrl", Head: []string{"cause", "time", "share", "the goroutine at fault"}}
	up, steady := f.Stretches()
	var foot []string
	switch short := f.Of(profile.ShortGap).Where(profile.During(profile.Steady)).Time(); {
	case f.IsAboutFocus:
		t.Title = fmt.Sprintf("Time inside %q by cause", l.Shorten(f.Focus))
	case f.Verdict.IsAboutStartUp():
		t.Title = "Start-up by cause"
	default:
		t.Title, t.Head[2] = fmt.Sprintf("Idle time by cause (%s of %s or more)", words.Count(f.GapCount(), "gap"), words.Duration(f.MinGap)), "of gaps"
		if up.Length > 0 {
			t.Title += ", after start-up"
		}
		if 100*short >= steady.Length {
			foot = append(foot, fmt.Sprintf("Shorter gaps add %s (%s of the time).", words.Duration(short), words.Percent(short, steady.Length)))
		}
	}
	split := f.Verdict.Samples().Split()
	var minor int64
	for _, c := range split.Ranked() {
		if l.isMinor(2*split.By[c], split.Total()) {
			minor += split.By[c]
		} else {
			t.Rows = append(t.Rows, []string{c.String(), words.Duration(split.By[c]), words.Percent(split.By[c], split.Total()), c.Meaning()})
		}
	}
	if minor > 0 {
		foot = slices.Insert(foot, 0, "Other causes add "+words.Duration(minor)+".")
	}
	t.Foot = strings.Join(foot, " ")
	return t
}

func deviceTable(f *analysis.Findings) Table {
	t := Table{ID: "devices", Title: "Devices", Align: "lrrrl", Head: []string{"", "time", "idle", "GC's share", "main cause"}}
	if len(f.Devices) < 2 {
		return t
	}
	gaps, idle := f.Of(profile.Gap), f.Idle()
	gcShare := func(d *profile.Device) float64 { return profile.Ratio(gaps.Where(d.Has).Split().GC(), d.Length) }
	for _, d := range slices.SortedStableFunc(slices.Values(f.Devices), func(a, b *profile.Device) int { return cmp.Compare(gcShare(b), gcShare(a)) }) {
		split, gc, name := gaps.Where(d.Has).Split(), "unknown", fmt.Sprint("process ", d.PID)
		if split.KnowsGC(d.Length) {
			gc = words.Percent(split.GC(), d.Length)
		}
		if f.Between == "" {
			name += fmt.Sprint(", GPU ", d.GPU)
		}
		t.Rows = append(t.Rows, []string{name, words.Duration(d.Length), words.Percent(idle.Where(d.Has).Time(), d.Length), gc, mainCause(split, split.Top())})
	}
	return t
}

func mainCause(s *profile.Split, c profile.Cause) string {
	if s.Total() == 0 {
		return "-"
	}
	return fmt.Sprintf("%s %.0f%%", c, 100*float64(s.By[c])/float64(s.Total()))
}

func worstTable(f *analysis.Findings, l Limits) Table {
	t := Table{ID: "worst", Title: "Worst gaps", Align: "rrllll",
		Head: []string{"at", "length", "main cause", "after", "before", "in range"}}
	worst := f.Worst
	if up, _ := f.Stretches(); up.Length > 0 && !f.Verdict.IsAboutStartUp() {
		t.Title += " after start-up"
		worst = slices.DeleteFunc(slices.Clone(worst), func(w *profile.WorstGap) bool {
			return slices.ContainsFunc(f.Devices, func(d *profile.Device) bool {
				return d.PID == w.PID && d.ID == w.Device && d.StartUp.Clip(w.Span).Len() > 0
			})
		})
	}
	// Gaps that are all alike add nothing to the totals.
	isUniform := len(worst) > 0 && worst[0].Len() < 2*f.Stalled().MedianGap
	if l.Brief && (f.IsAboutFocus || isUniform && f.HasStacks) {
		return t
	}
	if f.HasStacks { // the site says more than the work on both sides
		t.Head = []string{"at", "length", "main cause", "before", "in range", "where"}
	}
	for _, w := range worst[:min(len(worst), l.Rows)] {
		split := w.Samples.Split()
		row := []string{fmt.Sprintf("%.4f s", float64(w.Start)/1e9), words.Duration(w.Len()),
			mainCause(split, split.Top())}
		after, inRange := l.Shorten(w.After), cmp.Or(l.Shorten(w.Range), "-")
		if f.HasStacks {
			t.Rows = append(t.Rows, append(row, after, inRange, cmp.Or(words.Printable(w.MainSite().Main().Where()), "-")))
		} else {
			t.Rows = append(t.Rows, append(row, l.Shorten(w.Before), after, inRange))
		}
	}
	if f.HasStacks && f.Between != "" {
		t.dropColumn(3)
	}
	at := slices.Index(t.Head, "in range")
	if f.HasStacks && !slices.ContainsFunc(t.Rows, func(row []string) bool { return row[at] != "-" }) {
		t.dropColumn(at)
	}
	t.Omitted = f.GapCount() - len(t.Rows)
	return t
}

func (t *Table) dropColumn(i int) {
	t.Head, t.Align = slices.Delete(t.Head, i, i+1), t.Align[:i]+t.Align[i+1:]
	for r := range t.Rows {
		t.Rows[r] = slices.Delete(t.Rows[r], i, i+1)
	}
}

// groupName names the process too if there are several.
func groupName(f *analysis.Findings, g profile.Group, count, ifNone string) string {
	name := ifNone
	if g.Function != "" {
		name = words.Printable(profile.ShortName(g.Function))
	} else if g.Goroutine != 0 {
		name = strconv.FormatUint(g.Goroutine, 10)
	}
	name += count
	for _, p := range f.Processes {
		if p.HasHooks && p.PID != g.PID {
			return fmt.Sprintf("%s (process %d)", name, g.PID)
		}
	}
	return name
}

// goroutineTable is for when the gaps cannot tell the story.
func goroutineTable(f *analysis.Findings, l Limits) Table {
	t := Table{ID: "goroutines", Title: "Time lost to the runtime, by goroutine", Align: "lrrrrr",
		Head: []string{"goroutine"}}
	gaps := f.Of(profile.Gap).Split()
	areGapsExplained := len(f.Devices) > 0 && (gaps.Top() != profile.Unknown || gaps.Total() == 0)
	if areGapsExplained || l.Brief && f.IsAboutFocus && f.Range(f.Focus).Count > 1 {
		return t
	}
	causes := []profile.Cause{profile.Assist, profile.Sweep, profile.GCWait, profile.Runnable,
		profile.Blocked}
	for _, c := range causes {
		t.Head = append(t.Head, c.String())
	}
	for _, g := range f.StalledRoles() {
		count := ""
		if g.HasMore && g.Members > 0 {
			count = fmt.Sprintf(" ×%d+", g.Members)
		} else if g.Members > 1 {
			count = fmt.Sprintf(" ×%d", g.Members)
		}
		row := []string{groupName(f, g.Group, count, "others")}
		for _, c := range causes {
			row = append(row, durationOrDash(g.Lost.By[c]))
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

func rangeTable(f *analysis.Findings, l Limits) Table {
	t := Table{ID: "ranges", Title: "Your ranges (CPU: start to end; GPU: the work launched inside)", Align: "lrrrrrrl"}
	t.Head = []string{"range", "count", "CPU time", "GPU time", "p50", "p99", "GC", "slowest 1%"}
	if l.Brief && len(f.Ranges) == 1 && f.Ranges[0].Name == f.Between && f.Focus == "" {
		return t // they only stand for the work
	}
	for _, r := range f.Ranges[:min(len(f.Ranges), l.Rows)] {
		gc, slow := "?", "-"
		if r.Causes.KnowsGC(r.CPU) {
			gc = words.Percent(r.Causes.GC(), r.CPU)
		}
		if cause, by := r.Excess(); by > 0 {
			slow = mainCause(&r.Tail, cause)
		}
		t.Rows = append(t.Rows, []string{l.Shorten(r.Name), strconv.Itoa(r.Count), words.Duration(r.CPU),
			durationOrDash(r.GPU), words.Duration(r.P50), words.Duration(r.P99), gc, slow})
	}
	if !slices.ContainsFunc(f.Ranges, func(r *profile.Range) bool { return r.Launches > 0 }) {
		t.dropColumn(3)
		t.Title, t.Head[2] = "Your ranges", "time"
	}
	t.Omitted = len(f.Ranges) - len(t.Rows)
	return t
}

// overheadTable is for the page. The text has a sentence.
func overheadTable(f *analysis.Findings, l Limits) Table {
	t := Table{ID: "overhead", Title: "What profiling cost", Align: "lr", Head: []string{"", "cost"}}
	if o := f.Subject().Overhead; o != nil && !l.Brief {
		t.Rows = [][]string{
			{"CPU time in gonvtx", words.Duration(o.CPU)},
			{"CPU time in Go's tracer, estimated", words.Duration(o.Tracer)},
			{"heap that the GC counted, at most", words.Bytes(o.OwnHeap)},
			{"allocations that the GC counted", words.Bytes(o.OwnBytes)},
			{"GC cycles", fmt.Sprint(f.Pace().Cycles)},
			{"GC cycles without profiling, estimated", fmt.Sprintf("%.0f", f.Pace().Alone)},
		}
	}
	return t
}
