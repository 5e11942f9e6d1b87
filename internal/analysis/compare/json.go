package compare

import (
	"io"
	"math"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
)

// jsonVersion goes up if a member is removed or changes its meaning.
const jsonVersion = 1

// orNull returns nil for what is not known.
func orNull[T any](v T, known bool) *T {
	if !known {
		return nil
	}
	return &v
}

func (a Amount) json() *float64 { return orNull(a.Value, a.Known) }

// list never returns nil, so an empty list is [] and not null.
func list[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = convert(v)
	}
	return to
}

func write[T any](w io.Writer, document T) error {
	text, err := render.Marshal(document)
	if err == nil {
		_, err = w.Write(append(text, '\n'))
	}
	return err
}

type jsonRun struct {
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

func (r *Run) json() jsonRun {
	return jsonRun{
		r.Name, r.Source, r.Complete, r.Verdict, append([]string{}, r.Notes...), r.Between, r.Devices, r.Span,
		r.Idle.json(), r.GC.json(), totals(&r.Totals), len(r.runs()), r.pieces,
	}
}

func totals(s *profile.Split) map[string]int64 {
	byName := map[string]int64{}
	for c := range profile.CauseCount {
		byName[c.String()] = s.By[c]
	}
	return byName
}

type jsonDelta struct {
	Before *float64 `json:"before"`
	After  *float64 `json:"after"`
	Noise  *float64 `json:"noise"`
	Change *Change  `json:"change"`
	Low    *float64 `json:"low"`
	High   *float64 `json:"high"`
}

func (d Delta) json() jsonDelta {
	known := d.Change != Unknown
	bounded := d.Interval.Bounded && d.Before.Known && d.After.Known
	return jsonDelta{
		d.Before.json(), d.After.json(), orNull(d.Noise, known), orNull(d.Change, known),
		orNull(d.Interval.Low, bounded), orNull(d.Interval.High, bounded),
	}
}

// jsonTimes holds nanoseconds.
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

func (d *Diff) timesJSON() jsonTimes {
	t, unit := &d.Times, map[unitKind]string{perRun: "run", perRange: "range", perPiece: "piece"}[d.unit.kind]
	return jsonTimes{
		t.Whole.json(), t.Start.json(), t.Working.json(), t.End.json(), orNull(unit, unit != ""), d.unit.name,
		t.Each.json(), t.Busy.json(), t.Idle.json(), t.GC.json(),
	}
}

type jsonCauseDelta struct {
	Cause string `json:"cause"`
	jsonDelta
	Time jsonDelta `json:"ns"`
}

type jsonPlace struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Cause    string `json:"cause"`
}

func (s Site) json() jsonPlace { return jsonPlace{s.Function, s.File, s.Line, s.Cause.String()} }

type jsonSiteDelta struct {
	jsonPlace
	LineBefore *int `json:"line_before"`
	jsonDelta
	Time jsonDelta `json:"ns"`
}

type jsonLengths struct {
	Count int   `json:"count"`
	Mean  int64 `json:"mean_ns"`
	P50   int64 `json:"p50_ns"`
	P99   int64 `json:"p99_ns"`
}

func (l Lengths) json() *jsonLengths {
	return orNull(jsonLengths{l.Count, int64(math.Round(l.Mean.Value)), l.P50, l.P99}, l.Count > 0)
}

type jsonRangeDelta struct {
	Name   string       `json:"name"`
	Before *jsonLengths `json:"before"`
	After  *jsonLengths `json:"after"`
	GC     jsonDelta    `json:"gc_share"`
	Noise  *int64       `json:"noise_ns"`
	Change *Change      `json:"change"`
}

// JSON writes the comparison with every row.
func (d *Diff) JSON(w io.Writer) error {
	change := d.Change()
	// The text's rows are in order of their times, and these in order of their shares.
	causesByShare, sitesByShare := slices.Clone(d.Causes), slices.Clone(d.Sites)
	slices.SortStableFunc(causesByShare, func(a, b CauseDelta) int { return byImportance(a.Delta, b.Delta) })
	slices.SortStableFunc(sitesByShare, func(a, b SiteDelta) int { return byImportance(a.Delta, b.Delta) })
	sites := list(sitesByShare, func(s SiteDelta) jsonSiteDelta {
		lineBefore := orNull(s.Sites[0].Line, s.Sites[0].Function != "")
		return jsonSiteDelta{s.Site().json(), lineBefore, s.Delta.json(), s.Time.json()}
	})
	return write(w, struct {
		Version   int              `json:"version"`
		Verdict   string           `json:"verdict"`
		Notes     []string         `json:"notes"`
		Change    *Change          `json:"change"`
		Time      jsonTimes        `json:"time"`
		Before    jsonRun          `json:"before"`
		After     jsonRun          `json:"after"`
		IdleShare jsonDelta        `json:"idle_share"`
		GCShare   jsonDelta        `json:"gc_share"`
		Causes    []jsonCauseDelta `json:"causes"`
		Sites     *[]jsonSiteDelta `json:"sites"`
		Ranges    []jsonRangeDelta `json:"ranges"`
	}{
		jsonVersion, d.Verdict(), append([]string{}, d.Notes()...), orNull(change, change != Unknown), d.timesJSON(),
		d.Before.json(), d.After.json(), d.Idle.json(), d.GC.json(),
		list(causesByShare, func(c CauseDelta) jsonCauseDelta {
			return jsonCauseDelta{c.Cause, c.json(), c.Time.json()}
		}),
		orNull(sites, d.Sites != nil),
		list(d.Ranges, func(r RangeDelta) jsonRangeDelta {
			known := r.Change != Unknown
			return jsonRangeDelta{r.Name, r.Lengths[0].json(), r.Lengths[1].json(), r.GC.json(), orNull(int64(r.Noise), known), orNull(r.Change, known)}
		}),
	})
}

type jsonSite struct {
	jsonPlace
	NS int64 `json:"ns"`
}

type jsonRank struct {
	jsonRun
	Waiting *float64    `json:"waiting_share"`
	Advice  []string    `json:"advice"`
	Sites   *[]jsonSite `json:"sites"`
}

// JSON writes the summary. The members that one report's JSON has too mean the same here.
func (j *Job) JSON(w io.Writer) error {
	var waitedFor *string
	if j.WaitedFor != nil {
		waitedFor = &j.WaitedFor.Name
	}
	complete, gc := true, worstGC(workers(j.Runs)).GC
	for _, r := range j.Runs {
		complete, gc.Known = complete && r.Complete, gc.Known && (r.GC.Known || r.bystander)
	}
	return write(w, struct {
		Version   int              `json:"version"`
		Complete  bool             `json:"complete"`
		Verdict   string           `json:"verdict"`
		Notes     []string         `json:"notes"`
		IdleShare *float64         `json:"idle_share"`
		GCShare   *float64         `json:"gc_share"`
		Totals    map[string]int64 `json:"totals"`
		WaitedFor *string          `json:"waited_for"`
		Reports   []jsonRank       `json:"reports"`
	}{
		jsonVersion, complete, j.Verdict, append([]string{}, j.Notes()...), j.Idle.json(), gc.json(), totals(&j.Totals), waitedFor,
		list(j.Runs, func(r *Run) jsonRank {
			sites := list(r.largestSites(), func(s Site) jsonSite { return jsonSite{s.json(), s.ns} })
			return jsonRank{r.json(), r.peers.all.json(), append([]string{}, r.Advice...), orNull(sites, r.sites != nil)}
		}),
	})
}
