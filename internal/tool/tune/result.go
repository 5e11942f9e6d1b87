package tune

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/samples"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// A Result is what a Job found.
type Result struct {
	*search
	observation *observation
	stopped     bool // by a signal or an error
}

// A row is the figures of one candidate that are shown.
type row struct {
	*candidate
	runs    *series // that the figures come from
	speedup samples.Estimate
}

// rowOf takes the fresh runs of the finalist and the baseline, if there are enough of them.
func (r *Result) rowOf(c *candidate) row {
	shown, base := &c.search, &r.baseline.search
	if r.isConfirmationWhole() && (c == r.finalist || c == r.baseline) {
		shown, base = &c.confirmation, &r.baseline.confirmation
	}
	switch {
	case c == r.baseline:
		return row{c, shown, samples.Estimate{Value: 1, Low: 1, High: 1, Bounded: true}}
	case !c.isSound():
		return row{candidate: c, runs: shown}
	}
	return row{c, shown, shown.speedupOver(base)}
}

// rows returns the candidates that have run: the winner, and then the others from the fastest.
func (r *Result) rows() (rows []row) {
	for _, c := range r.candidates {
		if c.isSound() || c.status != statusOK {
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
			won, won.speedup.Value, formatInterval(won.speedup), won.runs.count(),
			words.Bytes(base.peak), words.Bytes(won.peak))
	}
	if r.isConfirmationWhole() {
		lost := r.rowOf(r.finalist)
		return fmt.Sprintf("No setting helps beyond noise. "+
			"%s looked best, but in %d fresh runs it was %.2f times as fast (%s).",
			lost, lost.runs.count(), lost.speedup.Value, formatInterval(lost.speedup))
	}
	ending := "The runs were used up"
	if r.stopped {
		ending = "Tuning was stopped"
	} else if r.cutShort {
		ending = "The budget ran out"
	}
	switch leader := r.pick(); {
	case leader != nil:
		return fmt.Sprintf("%s before a setting was confirmed. %s looked best so far.", ending, leader)
	case r.stopped || r.cutShort:
		return ending + ", and no setting had helped so far."
	}
	return fmt.Sprintf("No setting helps: none made the program %.0f%% faster.", 100*leastGain)
}

// notes returns what limits the verdict, and how far the profiled run was from the plain ones.
func (r *Result) notes() (notes []string) {
	if r.cutShort && !r.stopped {
		notes = append(notes, "The search was cut short to stay within --budget, so a larger one may find more.")
	}
	seen, plain := r.observation, r.rowOf(r.baseline).runs
	switch {
	case seen.metric > 0:
		usual := samples.Median(plain.metrics)
		notes = append(notes, fmt.Sprintf("Under the profiler, the %s was %s, which is %.2f times the plain runs' %s.",
			r.metric.heading(), formatFigure(seen.metric), seen.metric/usual, formatFigure(usual)))
	case seen.seconds > 0:
		usual := samples.Median(plain.seconds)
		notes = append(notes, fmt.Sprintf("The profiled run took %s, which is %.2f times the plain runs' %s.",
			formatSeconds(seen.seconds), seen.seconds/usual, formatSeconds(usual)))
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
		Title: fmt.Sprintf("Settings, after %s", words.Count(r.runs, "run")), Align: "lrrrrrl",
		Head: []string{"setting", "runs", "time", "speedup", "95% interval", "peak memory", ""},
	}
	if !r.metric.isTime() {
		t.Head[2] = r.metric.heading()
	}
	for _, row := range append([]row{r.rowOf(r.baseline)}, r.rows()...) {
		measure, speedup, interval, remark := "-", "-", "-", row.problem
		if row.isSound() {
			measure, speedup = formatSeconds(samples.Median(row.runs.seconds)), fmt.Sprintf("%.2f", row.speedup.Value)
			if !r.metric.isTime() {
				measure = formatFigure(samples.Median(row.runs.metrics))
			}
		}
		if row.speedup.Bounded && row.candidate != r.baseline {
			interval = formatInterval(row.speedup)
		}
		if row.candidate == r.winner() {
			remark = "best"
		}
		runs := strconv.Itoa(row.runs.count())
		cells := []string{row.String(), runs, measure, speedup, interval, words.Bytes(row.peak), remark}
		t.Rows = append(t.Rows, cells)
	}
	if r.winner() != nil {
		t.Foot = "Of settings that were equally fast, the best needs least memory. " +
			"The first two rows are from the fresh runs, and the others from the search."
	}
	return t
}

func formatSeconds(seconds float64) string { return words.Duration(int64(toDuration(seconds))) }

func formatInterval(e samples.Estimate) string { return fmt.Sprintf("%.2f to %.2f", e.Low, e.High) }

// formatFigure keeps four digits, or all that come before the point.
func formatFigure(figure float64) string {
	decimals := 3 - int(math.Floor(math.Log10(figure)))
	return strconv.FormatFloat(figure, 'f', max(decimals, 0), 64)
}
