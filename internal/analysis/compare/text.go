package compare

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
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
	return percentOf(a.Value)
}

func percentOf(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func length(a Amount) string {
	if !a.Known {
		return "-"
	}
	return words.Duration(int64(a.Value))
}

func (s Site) name() string  { return names.Shorten(profile.ShortName(s.Function)) }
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
