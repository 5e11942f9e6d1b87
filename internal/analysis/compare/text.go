package compare

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/summary"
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
	return percentOf(a.Value)
}

func percentOf(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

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
	ranges := render.Table{Title: "Ranges, before → after", Align: "lrrrrl", Head: []string{"name", "count", "mean", "p99", "GC", "change"}}
	for _, r := range d.Ranges {
		p99 := func(l Lengths) string { return length(Amount{Value: float64(l.P99), Known: l.Count > 0}) }
		ranges.Rows = append(ranges.Rows, []string{
			render.Limits{Name: 18}.Shorten(r.Name), fmt.Sprint(r.Lengths[0].Count, " → ", r.Lengths[1].Count),
			length(r.Before) + " → " + length(r.After), p99(r.Lengths[0]) + " → " + p99(r.Lengths[1]),
			percent(r.GC.Before) + " → " + percent(r.GC.After), changeWords[r.Change],
		})
	}
	_, err := io.WriteString(w, layOut(d.Verdict(), d.Notes(), causes, cut(sites, maxRows), cut(ranges, maxRows)).String())
	return err
}

func (s Site) name() string  { return names.Shorten(summary.ShortName(s.Function)) }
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
