package diff

import (
	"fmt"
	"io"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/runs"
)

// Text writes the comparison for a terminal.
func (d *Diff) Text(w io.Writer) error {
	_, verdict := d.Verdict()
	b := runs.LayOut(verdict, d.Notes(), d.timeTable(), d.causeTable(), runs.Cut(d.siteTable(), runs.MaxRows), runs.Cut(d.rangeTable(), runs.MaxRows))
	_, err := io.WriteString(w, b.String())
	return err
}

// Changed returns the tables of causes and of sites, with only the rows that are better or worse. They may have none.
func (d *Diff) Changed() []render.Table {
	tables := []render.Table{d.causeTable(), d.siteTable()}
	for i, t := range tables {
		t.Rows = slices.DeleteFunc(t.Rows, func(row []string) bool { return !Delta{Change: Change(row[len(row)-1])}.IsChange() })
		tables[i] = runs.Cut(t, runs.MaxRows)
	}
	return tables
}

func (c Change) words() string {
	if c == Unknown {
		return "cannot tell"
	}
	return string(c)
}

// cells returns a row: first, and then both amounts and their change.
func (d Delta) cells(format func(Amount) string, first ...string) []string {
	return append(first, format(d.Before), format(d.After), d.Change.words())
}

func (d *Diff) timeTable() render.Table {
	table := render.Table{Title: "Time", Align: "lrrl", Head: []string{"", "before", "after", "change"}}
	for _, time := range []struct {
		name          string
		delta         Delta
		growsWithWork bool
	}{
		{"the whole run", d.Whole, true},
		{"  before the first work", d.Start, false},
		{"  from the first to the last", d.Working, true},
		{"  after the last work", d.End, false},
	} {
		row := time.delta.cells(length, time.name)
		if time.growsWithWork && d.unit.isCounted() {
			row[len(row)-1] = "the amount of work differs"
		}
		if time.delta.Before.IsKnown || time.delta.After.IsKnown {
			table.Rows = append(table.Rows, row)
		}
	}
	if d.unit.isCounted() {
		table.Rows = append(table.Rows, d.Each.cells(length, "each "+runs.Names.Shorten(d.unit.String())))
	}
	return table
}

func (d *Diff) causeTable() render.Table {
	table := render.Table{Title: "Idle time, as a share of the run", Align: "lrrl", Head: []string{"cause", "before", "after", "change"}}
	if !d.Before.middle.HasDevice() && !d.After.middle.HasDevice() {
		return table
	}
	if d.comparesTime() {
		table.Title = "Idle time" + d.unit.suffix()
		table.Foot = fmt.Sprintf("The %s was idle for %s of its time before, and for %s after.",
			d.After.middle.Idler(), percent(d.Idle.Share.Before), percent(d.Idle.Share.After))
	}
	sums := []Part{d.Idle, d.GC}
	for i, p := range append(sums, d.Causes...) {
		if i < len(sums) || p.Share.larger() >= runs.LeastShown {
			table.Rows = append(table.Rows, d.Shown(p).cells(d.partFormat(), p.Name))
		}
		if d.Shown(p).Change == Shifted {
			table.Foot = "A shifted share moved only because the others did."
		}
	}
	return table
}

func (d *Diff) siteTable() render.Table {
	table := render.Table{Title: "Sites" + d.unit.suffix(), Align: "lllrrl", Head: []string{"function", "line", "cause", "before", "after", "change"}}
	for _, s := range d.Sites {
		if s.Share.larger() >= runs.LeastShown {
			table.Rows = append(table.Rows, d.Shown(s.Part).cells(d.partFormat(), runs.SiteCells(s.Samples())...))
		}
	}
	return table
}

func (d *Diff) rangeTable() render.Table {
	table := render.Table{Title: "Ranges, before → after", Align: "lrrrrl", Head: []string{"name", "count", "mean", "p99", "GC", "change"}}
	p99 := func(l Lengths) string { return length(Amount{Value: float64(l.P99), IsKnown: l.Count > 0}) }
	for _, r := range d.Ranges {
		before, after := r.Lengths[0], r.Lengths[1]
		table.Rows = append(table.Rows, []string{
			render.Limits{Name: 18}.Shorten(r.Name), fmt.Sprint(before.Count, " → ", after.Count),
			length(r.Mean.Before) + " → " + length(r.Mean.After), p99(before) + " → " + p99(after),
			percent(r.GC.Before) + " → " + percent(r.GC.After), r.Mean.Change.words(),
		})
	}
	return table
}
