package diff

import (
	"io"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/runs"
)

type jsonDelta struct {
	Before *float64 `json:"before"`
	After  *float64 `json:"after"`
	Noise  *float64 `json:"noise"`
	Change *Change  `json:"change"`
	Low    *float64 `json:"low"`
	High   *float64 `json:"high"`
}

func (a Amount) json() *float64 { return runs.OrNull(a.Value, a.IsKnown) }
func (c Change) json() *Change  { return runs.OrNull(c, c != Unknown) }

func (d Delta) json() jsonDelta {
	isBounded := d.Interval.Bounded && d.Before.IsKnown && d.After.IsKnown
	return jsonDelta{
		d.Before.json(), d.After.json(), runs.OrNull(d.Noise, d.Change != Unknown), d.Change.json(),
		runs.OrNull(d.Interval.Low, isBounded), runs.OrNull(d.Interval.High, isBounded),
	}
}

type jsonTimes struct {
	Whole   jsonDelta `json:"run_ns"`
	Start   jsonDelta `json:"before_work_ns"`
	Working jsonDelta `json:"working_ns"`
	End     jsonDelta `json:"after_work_ns"`
	Unit    *string   `json:"unit"`
	Range   string    `json:"unit_range,omitempty"`
	Each    jsonDelta `json:"unit_ns"`
	Busy    jsonDelta `json:"busy_ns"`
	Idle    jsonDelta `json:"idle_ns"`
	GC      jsonDelta `json:"gc_ns"`
}

type jsonCause struct {
	Cause string `json:"cause"`
	jsonDelta
	Time jsonDelta `json:"ns"`
}

type jsonSite struct {
	runs.Place
	LineBefore *int `json:"line_before"`
	jsonDelta
	Time jsonDelta `json:"ns"`
}

type jsonRange struct {
	Name   string    `json:"name"`
	Before *Lengths  `json:"before"`
	After  *Lengths  `json:"after"`
	GC     jsonDelta `json:"gc_share"`
	Noise  *int64    `json:"noise_ns"`
	Change *Change   `json:"change"`
}

func (s Site) json() jsonSite {
	site := jsonSite{Place: runs.PlaceOf(s.Samples()), jsonDelta: s.Share.json(), Time: s.Time.json()}
	if len(s.Before) > 0 {
		site.LineBefore = new(runs.PlaceOf(s.Before).Line)
	}
	return site
}

func (r Range) json() jsonRange {
	before, after := r.Lengths[0], r.Lengths[1]
	return jsonRange{
		r.Name, runs.OrNull(before, before.Count > 0), runs.OrNull(after, after.Count > 0), r.GC.json(),
		runs.OrNull(int64(r.Mean.Noise), r.Mean.Change != Unknown), r.Mean.Change.json(),
	}
}

// json takes the side's medians, and otherwise describes its middle run.
func (s *Side) json(idle, gc Amount) runs.Summary {
	summary := s.middle.Summary()
	summary.Name, summary.Runs, summary.IdleShare, summary.GCShare = s.Name, len(s.Runs), idle.json(), gc.json()
	summary.Complete = s.all(func(r *run) bool { return r.Complete })
	if len(s.Runs) > 1 {
		summary.Notes = append([]string{}, s.notes()...)
	}
	return summary
}

// JSON writes the comparison with every row.
func (d *Diff) JSON(w io.Writer) error {
	change, verdict := d.Verdict()
	unit := [...]string{perRun: "run", perRange: "range", perPiece: "piece"}[d.unit.kind]
	idle, gc := d.Idle.Share, d.GC.Share
	// The text's rows are in order of their times, and these in order of their shares.
	causes := slices.SortedStableFunc(slices.Values(d.Causes), func(a, b Part) int { return byImportance(a.Share, b.Share) })
	sites := slices.SortedStableFunc(slices.Values(d.Sites), func(a, b Site) int { return byImportance(a.Share, b.Share) })
	return render.WriteJSON(w, struct {
		Version   int          `json:"version"`
		Verdict   string       `json:"verdict"`
		Notes     []string     `json:"notes"`
		Change    *Change      `json:"change"`
		Time      jsonTimes    `json:"time"`
		Before    runs.Summary `json:"before"`
		After     runs.Summary `json:"after"`
		IdleShare jsonDelta    `json:"idle_share"`
		GCShare   jsonDelta    `json:"gc_share"`
		Causes    []jsonCause  `json:"causes"`
		Sites     *[]jsonSite  `json:"sites"`
		Ranges    []jsonRange  `json:"ranges"`
	}{
		runs.JSONVersion, verdict, append([]string{}, d.Notes()...), change.json(),
		jsonTimes{
			d.Whole.json(), d.Start.json(), d.Working.json(), d.End.json(), runs.OrNull(unit, unit != ""), d.unit.name,
			d.Each.json(), d.Busy.Time.json(), d.Idle.Time.json(), d.GC.Time.json(),
		},
		d.Before.json(idle.Before, gc.Before), d.After.json(idle.After, gc.After), idle.json(), gc.json(),
		runs.Map(causes, func(p Part) jsonCause { return jsonCause{p.Name, p.Share.json(), p.Time.json()} }),
		runs.OrNull(runs.Map(sites, Site.json), d.Sites != nil), runs.Map(d.Ranges, Range.json),
	})
}
