package ranks

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/runs"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// maxRanks keeps the text to a screen. The JSON has them all.
const maxRanks = 16

// Focus returns the report to look at first.
func (j *Job) Focus() *runs.Report {
	return cmp.Or(j.WaitedFor, slices.MaxFunc(j.Reports.Workers(), by(ownIdle)))
}

// Text writes the summary for a terminal, with the sites and the advice of its Focus.
func (j *Job) Text(w io.Writer) error {
	first, listed := j.Focus(), j.Reports
	if len(listed) > maxRanks {
		listed = slices.SortedStableFunc(slices.Values(listed), by(func(r *runs.Report) float64 { return -ownIdle(r) }))
		listed = slices.Insert(slices.DeleteFunc(listed, func(r *runs.Report) bool { return r == first }), 0, first)
	}
	reports := render.Table{
		Title: "Reports", Align: "lrrrrl", Head: []string{"report", "length", "idle", "GC", "waiting", "largest cause"},
		Rows: runs.Map(listed, cellsOf), Foot: "Waiting is time in collectives or on the network.",
	}
	sites := render.Table{Title: "Sites in " + words.Printable(first.Name), Align: "lllr", Head: []string{"function", "line", "cause", "of the run"}}
	for _, site := range first.Sites() {
		if share := shareOf(first, site); share >= runs.LeastShown {
			sites.Rows = append(sites.Rows, append(runs.SiteCells(site), runs.Percent(share)))
		}
	}
	b := runs.LayOut(j.Verdict, j.Reports.Notes(), runs.Cut(reports, maxRanks), runs.Cut(sites, runs.MaxRows))
	if len(first.Advice) > 0 {
		fmt.Fprintf(b, "\nWhat to change in %s\n", words.Printable(first.Name))
		for _, advice := range first.Advice {
			render.Wrap(b, "  - ", "    ", advice)
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func cellsOf(r *runs.Report) []string {
	percent := func(share *float64) string {
		if share == nil {
			return "?"
		}
		return runs.Percent(*share)
	}
	length, cause := "-", "-"
	if r.HasDevice() {
		length = words.Duration(r.DeviceLength())
	}
	gaps, short := r.Of(profile.Gap).Split(), r.Of(profile.ShortGap).Where((*profile.Sample).IsIdle).Time()
	if top := gaps.Top(); short > gaps.By[top] {
		cause = runs.ShortGaps + " " + runs.Percent(profile.Ratio(short, r.Length()))
	} else if gaps.By[top] > 0 {
		cause = top.String() + " " + runs.Percent(profile.Ratio(gaps.By[top], r.Length()))
	}
	rank := rankOf(r)
	return []string{words.Printable(r.Name), length, percent(rank.IdleShare), percent(rank.GCShare), percent(rank.Waiting), cause}
}

type jsonSite struct {
	runs.Place
	NS int64 `json:"ns"`
}

type jsonRank struct {
	runs.Summary
	Waiting *float64    `json:"waiting_share"`
	Advice  []string    `json:"advice"`
	Sites   *[]jsonSite `json:"sites"`
}

func rankOf(r *runs.Report) jsonRank {
	sites := runs.Map(r.Sites(), func(site profile.Samples) jsonSite { return jsonSite{runs.PlaceOf(site), site.Time()} })
	return jsonRank{r.Summary(), runs.OrNull(waiting(r), knowsWaiting(r)), append([]string{}, r.Advice...), runs.OrNull(sites, r.HasStacks)}
}

// JSON writes the summary. The keys that one report's JSON has too mean the same here.
func (j *Job) JSON(w io.Writer) error {
	var gaps profile.Samples
	isComplete := true
	for _, r := range j.Reports {
		gaps, isComplete = append(gaps, r.Of(profile.Gap)...), isComplete && r.Complete
	}
	worstGC, knowsGC := 0.0, true
	for _, r := range j.Reports.Workers() {
		gc, _, isKnown := r.GCShare(r.Of(profile.Gap))
		worstGC, knowsGC = max(worstGC, gc), knowsGC && isKnown
	}
	var waitedFor *string
	if j.WaitedFor != nil {
		waitedFor = &j.WaitedFor.Name
	}
	return render.WriteJSON(w, struct {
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
		runs.JSONVersion, isComplete, j.Verdict, append([]string{}, j.Reports.Notes()...), runs.OrNull(j.idleShare()),
		runs.OrNull(worstGC, knowsGC), runs.Totals(gaps), waitedFor, runs.Map(j.Reports, rankOf),
	})
}
