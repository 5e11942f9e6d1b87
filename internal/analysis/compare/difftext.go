package compare

import (
	"fmt"
	"io"

	"github.com/gonvtx/gonvtx/internal/analysis/render"
)

var changeWords = map[Change]string{
	Better: "better", Worse: "worse", Noise: "noise", Shifted: "shifted", Unknown: "cannot tell",
}

// Text writes the comparison for a terminal.
func (d *Diff) Text(w io.Writer) error {
	tables := []render.Table{d.timeTable(), d.causeTable(), cut(d.siteTable(), maxRows), cut(d.rangeTable(), maxRows)}
	_, err := io.WriteString(w, layOut(d.Verdict(), d.Notes(), tables...).String())
	return err
}

// cells returns a row: first, and then both amounts and their change.
func (d Delta) cells(format func(Amount) string, first ...string) []string {
	return append(first, format(d.Before), format(d.After), changeWords[d.Change])
}

// partFormat returns the format of what shown returns.
func (d *Diff) partFormat() func(Amount) string {
	if d.comparesTime() {
		return length
	}
	return percent
}

func (d Delta) worthShowing() bool { return max(d.Before.Value, d.After.Value) >= leastShown }

func (d *Diff) timeTable() render.Table {
	table := render.Table{Title: "Time", Align: "lrrl", Head: []string{"", "before", "after", "change"}}
	add := func(name string, delta Delta, growsWithWork bool) {
		if !delta.Before.Known && !delta.After.Known {
			return
		}
		row := delta.cells(length, name)
		if growsWithWork && d.unit.isCounted() {
			row[len(row)-1] = "the amount of work differs"
		}
		table.Rows = append(table.Rows, row)
	}
	add("the whole run", d.Times.Whole, true)
	add("  before the first work", d.Times.Start, false)
	add("  from the first to the last", d.Times.Working, true)
	add("  after the last work", d.Times.End, false)
	if d.unit.isCounted() {
		add("each "+names.Shorten(d.unit.String()), d.Times.Each, false)
	}
	return table
}

func (d *Diff) causeTable() render.Table {
	table := render.Table{Align: "lrrl", Head: []string{"cause", "before", "after", "change"}}
	if d.Before.Devices+d.After.Devices == 0 {
		return table
	}
	add := func(name string, share, time Delta) {
		shown := d.shown(share, time)
		table.Rows = append(table.Rows, shown.cells(d.partFormat(), name))
		if shown.Change == Shifted {
			table.Foot = "A shifted share moved only because the others did."
		}
	}
	add("all", d.Idle, d.Times.Idle)
	add("all of the GC", d.GC, d.Times.GC)
	for _, c := range d.Causes {
		if c.worthShowing() {
			add(c.Cause, c.Delta, c.Time)
		}
	}
	table.Title = "Idle time, as a share of the run"
	if d.comparesTime() {
		table.Title = "Idle time" + d.unit.suffix()
		table.Foot = fmt.Sprintf("The %s idle for %s of its time before, and for %s after.",
			idler(d.After, " was"), percent(d.Idle.Before), percent(d.Idle.After))
	}
	return table
}

func (d *Diff) siteTable() render.Table {
	table := render.Table{
		Title: "Sites" + d.unit.suffix(), Align: "lllrrl",
		Head: []string{"function", "line", "cause", "before", "after", "change"},
	}
	for _, s := range d.Sites {
		if site := s.Site(); s.worthShowing() {
			row := d.shown(s.Delta, s.Time).cells(d.partFormat(), site.name(), site.place(), site.Cause.String())
			table.Rows = append(table.Rows, row)
		}
	}
	return table
}

func (d *Diff) rangeTable() render.Table {
	table := render.Table{
		Title: "Ranges, before → after", Align: "lrrrrl",
		Head: []string{"name", "count", "mean", "p99", "GC", "change"},
	}
	p99 := func(l Lengths) string { return length(nanoseconds(l.P99, l.Count > 0)) }
	for _, r := range d.Ranges {
		table.Rows = append(table.Rows, []string{
			render.Limits{Name: 18}.Shorten(r.Name), fmt.Sprint(r.Lengths[0].Count, " → ", r.Lengths[1].Count),
			length(r.Before) + " → " + length(r.After), p99(r.Lengths[0]) + " → " + p99(r.Lengths[1]),
			percent(r.GC.Before) + " → " + percent(r.GC.After), changeWords[r.Change],
		})
	}
	return table
}
