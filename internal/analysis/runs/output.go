package runs

import (
	"fmt"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// This file has what the text and the JSON of diff and of ranks have in common.

// JSONVersion goes up if a key is removed or changes its meaning.
const JSONVersion = 1

// These keep the text to a screen. The JSON has everything.
const (
	maxNotes = 5
	MaxRows  = 6
	// LeastShown is the share under which a row would read 0.0% or so.
	LeastShown = 0.002
	// ShortGaps stands beside the causes, so that they add up to all idle time.
	ShortGaps = "short_gaps"
)

// Names shortens the names in a table.
var Names = render.Limits{Name: 40}

// Percent formats a share.
func Percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// Idler names what was idle.
func (r *Report) Idler() string {
	if r.Between != "" {
		return "device"
	}
	return "GPU"
}

// SiteCells returns a site's function, the line that lost most, and its cause.
func SiteCells(site profile.Samples) []string {
	s := site.Main()
	return []string{Names.Shorten(s.Frame.ShortFunction()), Names.Shorten(s.Frame.Position()), s.Cause.String()}
}

// Cut leaves out a table's rows past a number.
func Cut(t render.Table, rows int) render.Table {
	if len(t.Rows) > rows {
		t.Omitted, t.Rows = len(t.Rows)-rows, t.Rows[:rows]
	}
	return t
}

// LayOut returns a text for a terminal. It leaves out the tables with no rows.
func LayOut(verdict string, notes []string, tables ...render.Table) *strings.Builder {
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

// OrNull returns nil for what is not known.
func OrNull[T any](v T, isKnown bool) *T {
	if !isKnown {
		return nil
	}
	return &v
}

// Map never returns nil, so an empty list is [] in JSON, and not null.
func Map[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = convert(v)
	}
	return to
}

// A Summary is a report in JSON.
type Summary struct {
	Name      string           `json:"name"`
	Source    string           `json:"source"`
	Complete  bool             `json:"complete"`
	Verdict   string           `json:"verdict"`
	Notes     []string         `json:"notes"`
	Between   string           `json:"between,omitempty"`
	Devices   int              `json:"device_count"`
	Duration  int64            `json:"duration_ns"`
	IdleShare *float64         `json:"idle_share"`
	GCShare   *float64         `json:"gc_share"`
	Totals    map[string]int64 `json:"totals"`
	Runs      int              `json:"runs"`
	WorkCount int              `json:"work_count"`
}

// Summary returns the report's figures for JSON.
func (r *Report) Summary() Summary {
	gaps := r.Of(profile.Gap)
	gc, _, knowsGC := r.GCShare(gaps)
	return Summary{
		r.Name, r.Source, r.Complete, r.Verdict, append([]string{}, r.Notes...), r.Between, len(r.Devices), r.Length(),
		OrNull(r.IdleShare(), r.Length() > 0), OrNull(gc, knowsGC), Totals(gaps), 1, r.WorkCount(),
	}
}

// IdleShare returns the part of the GPUs' time in which they ran nothing.
func (r *Report) IdleShare() float64 {
	usage, _ := r.Usage()
	return profile.Ratio(usage.Idle, usage.Length)
}

// Totals returns the samples' time by the name of each cause.
func Totals(samples profile.Samples) map[string]int64 {
	byName := map[string]int64{}
	for c, ns := range samples.Split().By {
		byName[profile.Cause(c).String()] = ns
	}
	return byName
}

// A Place is a site in JSON.
type Place struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Cause    string `json:"cause"`
}

// PlaceOf returns the line of a site that lost most.
func PlaceOf(site profile.Samples) Place {
	s := site.Main()
	return Place{s.Frame.Function, s.Frame.File, s.Frame.Line, s.Cause.String()}
}
