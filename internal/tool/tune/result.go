package tune

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/advice"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/samples"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/tool/trial"
)

// A Result is what a Job found.
type Result struct {
	*search
	observation *observation
	plan        plan
	stopped     bool // by a signal or an error
}

// A row is the figures of one candidate that are shown.
type row struct {
	*candidate
	shown   trial.Series // the runs that the figures come from
	speedup samples.Estimate
}

// rowOf takes the fresh runs of the finalist and the baseline, if there are enough of them.
func (r *Result) rowOf(c *candidate) row {
	isFresh := r.confirmation.Speedup.Bounded
	unchanged := samples.Estimate{Value: 1, Low: 1, High: 1, Bounded: true}
	switch {
	case c == r.baseline && isFresh:
		return row{c, r.confirmation.Base, unchanged}
	case c == r.baseline:
		return row{c, c.runs, unchanged}
	case c == r.finalist && isFresh:
		return row{c, r.confirmation.New, r.confirmation.Speedup}
	case !c.isSound():
		return row{candidate: c, shown: c.runs}
	}
	return row{c, c.runs, samples.Ratio(c.runs.Costs(), r.baseline.runs.Costs(), samples.Confidence)}
}

// rows returns the candidates that have run: the winner, and then the others from the fastest.
func (r *Result) rows() (rows []row) {
	for _, c := range r.candidates[1:] {
		if c.isSound() || c.status != trial.OK {
			rows = append(rows, r.rowOf(c))
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(b.speedup.Value, a.speedup.Value) })
	winner := r.winner()
	if at := slices.IndexFunc(rows, func(row row) bool { return row.candidate == winner }); at > 0 {
		rows = slices.Concat(rows[at:at+1], rows[:at], rows[at+1:])
	}
	return rows
}

// verdict says what to do.
func (r *Result) verdict() string {
	if r.winner() != nil {
		won, base := r.rowOf(r.finalist), r.rowOf(r.baseline)
		return fmt.Sprintf("%s makes the program %.2f times as fast (%s), in %d fresh runs. "+
			"Its peak memory goes from %s to %s.",
			won, won.speedup.Value, trial.Interval(won.speedup), len(won.shown),
			words.Bytes(base.peak), words.Bytes(won.peak))
	}
	if r.confirmation.Speedup.Bounded {
		lost := r.rowOf(r.finalist)
		return fmt.Sprintf("No setting helps beyond noise. "+
			"%s looked best, but in %d fresh runs it was %.2f times as fast (%s).",
			lost, len(lost.shown), lost.speedup.Value, trial.Interval(lost.speedup))
	}
	ending := "The runs were used up"
	if r.stopped {
		ending = "Tuning was stopped"
	} else if r.cutShort {
		ending = "The budget ran out"
	}
	switch leader := r.pick(); {
	case leader != r.baseline:
		return fmt.Sprintf("%s before a setting was confirmed. %s looked best so far.", ending, leader)
	case r.stopped || r.cutShort:
		return ending + ", and no setting had helped so far."
	}
	return fmt.Sprintf("No setting helps: none made the program %.0f%% faster.", 100*trial.LeastGain)
}

// notes returns what limits the verdict, and how far the profiled run was from the plain ones.
func (r *Result) notes() (notes []string) {
	if r.cutShort && !r.stopped {
		notes = append(notes, "The search was cut short to stay within --budget, so a larger one may find more.")
	}
	if p := r.plan; p.predicted.High > 0 {
		notes = append(notes, fmt.Sprintf("The search began with the report's advice, %s, for which it predicted %s times the speed.",
			p.advised, advice.Times(p.predicted)))
	}
	seen, plain := r.observation.run, r.rowOf(r.baseline).shown
	switch {
	case seen.Figure > 0:
		notes = append(notes, fmt.Sprintf("Under the profiler, the %s was %s, which is %.2f times the plain runs' %s.",
			r.Metric.Heading(), r.Metric.Format(seen), seen.Figure/plain.Figure(), r.Metric.Format(plain...)))
	case seen.Time > 0:
		notes = append(notes, fmt.Sprintf("The profiled run took %s, which is %.2f times the plain runs' %s.",
			words.Duration(int64(seen.Time)), seen.Time.Seconds()/plain.Time().Seconds(), words.Duration(int64(plain.Time()))))
	}
	return notes
}

// Text writes the result for a terminal. If a setting helps, the last line is the one to paste.
func (r *Result) Text(w io.Writer) error {
	var b strings.Builder
	render.Wrap(&b, "", "", r.verdict())
	render.WriteTable(&b, r.table())
	for _, note := range r.notes() {
		b.WriteString("\n")
		render.Wrap(&b, "", "", note)
	}
	if winner := r.winner(); winner != nil {
		fmt.Fprintf(&b, "\nexport %s\n", winner)
	} else if len(r.observation.codeAdvice) > 0 {
		b.WriteString("\nWhat to change in the code\n")
		for _, advice := range r.observation.codeAdvice {
			render.Wrap(&b, "  - ", "    ", advice)
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func (r *Result) table() render.Table {
	t := render.Table{
		Title: fmt.Sprintf("Settings, after %s", words.Count(r.Runs, "run")), Align: "lrrrrrl",
		Head: []string{"setting", "runs", r.Metric.Heading(), "speedup", "95% interval", "peak memory", ""},
	}
	for _, row := range append([]row{r.rowOf(r.baseline)}, r.rows()...) {
		measure, speedup, interval, remark := "-", "-", "-", row.problem
		if row.isSound() {
			measure, speedup = r.Metric.Format(row.shown...), fmt.Sprintf("%.2f", row.speedup.Value)
		}
		if row.speedup.Bounded && row.candidate != r.baseline {
			interval = trial.Interval(row.speedup)
		}
		if row.candidate == r.winner() {
			remark = "best"
		}
		runs := strconv.Itoa(len(row.shown))
		cells := []string{row.String(), runs, measure, speedup, interval, words.Bytes(row.peak), remark}
		t.Rows = append(t.Rows, cells)
	}
	if r.winner() != nil {
		t.Foot = "Of settings that were equally fast, the best needs least memory. " +
			"The first two rows are from the fresh runs, and the others from the search."
	}
	return t
}
