package prove

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/gate"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/samples"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/tool/trial"
)

// A Result is what the runs in turns showed. It has at least one pair.
type Result struct {
	trial.Pairs
	job     *Job
	sides   *sides
	runs    int  // of both sides, with any of a pair that was cut short
	stopped bool // by a signal
}

// change returns the JSON's word for the result, and the same for a reader.
func (r *Result) change() (word, heading string) {
	switch {
	case r.IsFaster():
		return "better", "Better"
	case r.IsSlower():
		return "worse", "Worse"
	case !r.Speedup.Bounded:
		return "noise", "Too few runs to tell"
	}
	return "noise", "No change beyond noise"
}

func (r *Result) verdict() string {
	_, heading := r.change()
	metric, verb, interval := r.job.Metric, "seems", ""
	if r.Speedup.Bounded {
		verb = "is"
		interval = fmt.Sprintf(" (%.0f%% interval: %s)", 100*samples.Confidence, trial.Interval(r.Speedup))
	}
	direction := ""
	if metric.HigherIsBetter {
		direction = ", and higher counts as better"
	} else if !metric.IsTime() {
		direction = ", and lower counts as better"
	}
	return fmt.Sprintf("%s: %s %s %.2f times as fast as %s%s. In %s of runs, the median %s went from %s to %s%s.",
		heading, r.sides.new.name, verb, r.Speedup.Value, r.sides.base.name, interval,
		words.Count(r.Count(), "pair"), metric.Heading(), metric.Format(r.Base...), metric.Format(r.New...), direction)
}

// Notes returns what limits the verdict.
func (r *Result) Notes() (notes []string) {
	switch e := r.Speedup; {
	case r.stopped:
		notes = append(notes, "The runs were stopped early.")
	case !e.Bounded:
		needed := (usualPairs*(r.Base.Time()+r.New.Time()) + time.Second).Truncate(time.Second)
		notes = append(notes, fmt.Sprintf("An interval needs at least %d pairs. Try --budget %v, or a shorter run.",
			samples.FewestPairs, needed))
	case r.job.isSettled(r.Pairs):
		if (e.Low > 1 || e.High < 1) && !r.IsFaster() && !r.IsSlower() {
			notes = append(notes, fmt.Sprintf("The sides differ by under %.0f%%, as two builds of the same code can.",
				100*trial.LeastGain))
		}
	case r.Count() < mostPairs:
		notes = append(notes, "The budget ran out before the interval was narrow. A larger --budget would narrow it.")
	}
	if names := r.sharedFiles(); len(names) > 0 {
		const mostNames = 3
		if len(names) > mostNames {
			names = append(names[:mostNames], "and more")
		}
		notes = append(notes, "Both sides have the present version of any file that the program opens, and of any "+
			"library that git ignores. So changes to these were not compared: "+strings.Join(names, ", ")+".")
	}
	return notes
}

// sharedFiles returns the changed files that could matter to a program, though go build does not read them.
func (r *Result) sharedFiles() (names []string) {
	m := r.sides.base.mirror
	if m == nil {
		return nil
	}
	for _, name := range m.others {
		if filepath.Ext(name) != ".md" {
			names = append(names, strings.TrimPrefix(name, m.root+"/"))
		}
	}
	return names
}

// Text writes the result for a terminal.
func (r *Result) Text(w io.Writer) error {
	var b strings.Builder
	render.Wrap(&b, "", "", r.verdict())
	for _, note := range r.Notes() {
		b.WriteString("\n")
		render.Wrap(&b, "", "", note)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// jsonVersion goes up if a member is removed or changes its meaning.
const jsonVersion = 1

type jsonResult struct {
	Version int      `json:"version"`
	Change  string   `json:"change"`
	Speedup float64  `json:"speedup"`
	Low     *float64 `json:"low"` // null where there were too few runs
	High    *float64 `json:"high"`
	Runs    int      `json:"runs"`
}

// JSON writes the result for a program.
func (r *Result) JSON(w io.Writer) error {
	document := jsonResult{Version: jsonVersion, Speedup: r.Speedup.Value, Runs: r.runs}
	document.Change, _ = r.change()
	if r.Speedup.Bounded {
		document.Low, document.High = &r.Speedup.Low, &r.Speedup.High
	}
	return render.WriteJSON(w, document)
}

// Check is the gate of --fail-slower, which the job must have. Noise alone never puts a result over it.
func (r *Result) Check() (_ gate.Outcome, sentence string) {
	slower := fmt.Sprintf("%.1f%% slower than %s, and --fail-slower allows %.4g%%",
		100*(1/r.Speedup.Value-1), r.sides.base.name, 100**r.job.Allowed)
	switch {
	case !r.Speedup.Bounded:
		return gate.Undecided, "there were too few runs to check --fail-slower; raise --budget"
	case r.Speedup.Value >= r.job.leastSpeedup():
		return gate.Within, ""
	case r.IsSlower():
		return gate.Over, r.sides.new.name + " is " + slower
	}
	return gate.Undecided, r.sides.new.name + " seems " + slower + ", but that may be noise; raise --budget"
}
