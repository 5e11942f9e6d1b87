package compare

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// These keep the text to a screen. The JSON has everything.
const (
	maxNotes = 5
	maxRows  = 6
	maxRanks = 16
	// leastShown is the share under which a row would read 0.0% or so on both sides.
	leastShown = 0.002
)

var names = render.Limits{Name: 40}

func percent(a Amount) string {
	if !a.Known {
		return "?"
	}
	return fmt.Sprintf("%.1f%%", 100*a.Value)
}

func points(share float64) string { return fmt.Sprintf("%.1f points", 100*share) }

// idler names what was idle. The ending makes it singular or plural.
func idler(r *Run, ending string) string {
	if r.Between != "" {
		return "device" + ending
	}
	return "GPU" + ending
}

// Verdict answers "did the change help?".
func (d *Diff) Verdict() string {
	if !d.sameWork() {
		return d.rangesVerdict()
	}
	idle := fmt.Sprintf("the %s idle for %s of its time before, and for %s after", idler(d.After, " was"), percent(d.Idle.Before), percent(d.Idle.After))
	var verdict string
	switch d.Idle.Change {
	case Better:
		verdict = "Better: " + idle + "."
	case Worse:
		verdict = "Worse: " + idle + "."
	default:
		verdict = fmt.Sprintf("No change in idle time: %s; noise alone could move it by %s.", idle, points(d.Idle.Noise))
	}
	moved := map[Change]string{Better: "fell", Worse: "rose"}
	if d.GC.changed() {
		verdict += fmt.Sprintf(" The garbage collector's share %s from %s to %s.", moved[d.GC.Change], percent(d.GC.Before), percent(d.GC.After))
	} else if len(d.Causes) > 0 && d.Causes[0].changed() {
		c := d.Causes[0]
		verdict += fmt.Sprintf(" Of the causes, %s %s from %s to %s.", c.Cause, moved[c.Change], percent(c.Before), percent(c.After))
	}
	if len(d.Sites) > 0 && d.Sites[0].changed() {
		s := d.Sites[0]
		verdict += fmt.Sprintf(" The largest change is in %s, where %s %s from %s to %s.", s.Site().Function, s.Site().Cause, moved[s.Change], percent(s.Before), percent(s.After))
	}
	if !d.Idle.changed() && len(d.Ranges) > 0 && d.Ranges[0].changed() {
		verdict += " But " + d.Ranges[0].sentence()
	}
	return verdict
}

func (d *Diff) rangesVerdict() string {
	has := func(c Change) bool {
		return slices.ContainsFunc(d.Ranges, func(r RangeDelta) bool { return r.Change == c })
	}
	switch {
	case has(Better) && has(Worse):
		return "Some ranges are shorter and some longer. Most of all, " + d.Ranges[0].sentence()
	case has(Better):
		return "Better: " + d.Ranges[0].sentence()
	case has(Worse):
		return "Worse: " + d.Ranges[0].sentence()
	case has(Noise):
		return "No change: no range differs by more than noise could."
	}
	return "The reports have no work and too few ranges in common, so nothing can be compared."
}

func (r RangeDelta) sentence() string {
	return fmt.Sprintf("a range named %q took %s on average before, and %s after.", r.Name, length(r.Before), length(r.After))
}

func length(a Amount) string {
	if !a.Known {
		return "-"
	}
	return words.Duration(int64(a.Value))
}

var changeWords = map[Change]string{Better: "better", Worse: "worse", Noise: "noise", Shifted: "shifted", Unknown: "cannot tell"}

func (d Delta) shareCells(first ...string) []string {
	return append(first, percent(d.Before), percent(d.After), changeWords[d.Change])
}

func (d Delta) worthShowing() bool { return max(d.Before.Value, d.After.Value) >= leastShown }

// Text writes the comparison for a terminal.
func (d *Diff) Text(w io.Writer) error {
	causes := render.Table{Title: "Idle time, as a share of the run", Align: "lrrl", Head: []string{"cause", "before", "after", "change"}}
	if d.Before.Devices+d.After.Devices > 0 {
		causes.Rows = [][]string{d.Idle.shareCells("all"), d.GC.shareCells("all of the GC")}
		causes.Foot = fmt.Sprintf("The runs are %s and %s long.", words.Duration(d.Before.length()), words.Duration(d.After.length()))
	}
	shifted := d.GC.Change == Shifted
	for _, c := range d.Causes {
		if c.worthShowing() {
			causes.Rows = append(causes.Rows, c.shareCells(c.Cause))
			shifted = shifted || c.Change == Shifted
		}
	}
	if shifted {
		causes.Foot += " A shifted share moved only because the others did."
	}
	sites := render.Table{Title: "Sites", Align: "lllrrl", Head: []string{"function", "line", "cause", "before", "after", "change"}}
	for _, s := range d.Sites {
		if site := s.Site(); s.worthShowing() {
			sites.Rows = append(sites.Rows, s.shareCells(site.name(), site.place(), site.Cause.String()))
		}
	}
	ranges := render.Table{Title: "Ranges, before → after", Align: "lrrrl", Head: []string{"name", "count", "mean", "p99", "change"}}
	for _, r := range d.Ranges {
		p99 := func(l Lengths) string { return length(Amount{Value: float64(l.P99), Known: l.Count > 0}) }
		ranges.Rows = append(ranges.Rows, []string{
			render.Limits{Name: 24}.Shorten(r.Name), fmt.Sprint(r.Lengths[0].Count, " → ", r.Lengths[1].Count),
			length(r.Before) + " → " + length(r.After), p99(r.Lengths[0]) + " → " + p99(r.Lengths[1]), changeWords[r.Change],
		})
	}
	_, err := io.WriteString(w, layOut(d.Verdict(), d.Notes(), causes, cut(sites, maxRows), cut(ranges, maxRows)).String())
	return err
}

func (s Site) name() string  { return names.Shorten(path.Base(s.Function)) }
func (s Site) place() string { return names.Shorten(path.Base(s.File)) + ":" + strconv.Itoa(s.Line) }

func cut(t render.Table, rows int) render.Table {
	if len(t.Rows) > rows {
		t.Omitted, t.Rows = len(t.Rows)-rows, t.Rows[:rows]
	}
	return t
}

func layOut(verdict string, notes []string, tables ...render.Table) *strings.Builder {
	b := new(strings.Builder)
	render.Wrap(b, "", "", verdict)
	for _, note := range notes[:min(len(notes), maxNotes)] {
		render.Wrap(b, "! ", "  ", note)
	}
	if len(notes) > maxNotes {
		fmt.Fprintf(b, "! %s in --format json.\n", words.Count(len(notes)-maxNotes, "more note"))
	}
	for _, t := range tables {
		if len(t.Rows) > 0 {
			render.WriteTable(b, t)
		}
	}
	return b
}

// Text writes the summary for a terminal.
func (j *Job) Text(w io.Writer) error {
	focus, runs := j.Focus(), j.Runs
	if len(runs) > maxRanks {
		runs = slices.SortedStableFunc(slices.Values(runs), func(a, b *Run) int { return cmp.Compare(b.ownIdle(), a.ownIdle()) })
		runs = slices.Insert(slices.DeleteFunc(runs, func(r *Run) bool { return r == focus }), 0, focus)
	}
	reports := render.Table{
		Title: "Reports", Align: "lrrrrl", Head: []string{"report", "length", "idle", "GC", "waiting", "largest cause"},
		Foot: "Waiting is time in collectives or on the network.",
	}
	for _, r := range runs {
		cause := "-"
		if top := r.Totals.Top(); r.ShortGaps.Value > r.Causes[top].Value {
			cause = shortGaps + " " + percent(r.ShortGaps)
		} else if r.Totals.Total() > 0 {
			cause = top.String() + " " + percent(r.Causes[top])
		}
		reports.Rows = append(reports.Rows, []string{
			words.Printable(r.Name), length(Amount{Value: float64(r.length()), Known: r.Devices > 0}), percent(r.Idle), percent(r.GC), percent(r.peers.all), cause,
		})
	}
	sites := render.Table{Title: "Sites in " + words.Printable(focus.Name), Align: "lllr", Head: []string{"function", "line", "cause", "of the run"}}
	for _, s := range focus.largestSites() {
		if s.Share.Value >= leastShown {
			sites.Rows = append(sites.Rows, []string{s.name(), s.place(), s.Cause.String(), percent(s.Share)})
		}
	}
	b := layOut(j.Verdict, j.Notes(), cut(reports, maxRanks), cut(sites, maxRows))
	if len(focus.Advice) > 0 {
		fmt.Fprintf(b, "\nWhat to change in %s\n", words.Printable(focus.Name))
		for _, advice := range focus.Advice {
			render.Wrap(b, "  - ", "    ", advice)
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func (r *Run) largestSites() []Site {
	return slices.SortedFunc(maps.Values(r.Sites), func(a, b Site) int {
		return cmp.Or(cmp.Compare(b.Share.Value, a.Share.Value), cmp.Compare(a.Function, b.Function), cmp.Compare(a.Cause, b.Cause))
	})
}
