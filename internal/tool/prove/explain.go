package prove

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/advice"
	"github.com/gonvtx/gonvtx/internal/analysis/diff"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/verdict"
	"github.com/gonvtx/gonvtx/internal/tool/trial"
)

// An Explanation sets one profile of each side beside a result. It only formats what the analysis found.
type Explanation struct {
	result    *Result
	base, new *verdict.Verdict
	diff      *diff.Diff
}

func explain(ctx context.Context, host *trial.Host, r *Result) (*Explanation, error) {
	before, baseVerdict, err := r.sides.base.profile(ctx, host, r.Base)
	if err != nil {
		return nil, err
	}
	after, newVerdict, err := r.sides.new.profile(ctx, host, r.New)
	if err != nil {
		return nil, err
	}
	return &Explanation{result: r, base: baseVerdict, new: newVerdict, diff: diff.Of(before, after)}, nil
}

// profile builds the side with the hooks, and profiles it once.
func (s *side) profile(ctx context.Context, host *trial.Host, plain trial.Series) (*diff.Side, *verdict.Verdict, error) {
	if err := s.build(func() error { return s.program.Build(ctx) }); err != nil {
		return nil, nil, err
	}
	s.job.Console.Say("profiling %s with %s", s.name, s.program.Tool())
	profiled, err := host.Profile(ctx, &s.job, s.program, s.plain, trial.ProfileLimit(plain.Longest()))
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", s.name, err)
	}
	compared, err := diff.NewSide(s.name, profiled.Processes)
	return compared, profiled.Findings.Verdict, err
}

// followed returns the base's remedies for the place that was most likely changed. That is a place that has improved,
// or else one whose remedy is no longer advised, or else the first. Two profiles do not show which of them was taken.
func (e *Explanation) followed() []*advice.Remedy {
	hasImproved := func(r *advice.Remedy) bool {
		return slices.ContainsFunc(e.diff.Sites, func(s diff.Site) bool {
			return s.Name == r.Place.Function() && e.diff.Shown(s.Part).Change == diff.Better
		})
	}
	isNeedless := func(r *advice.Remedy) bool {
		return r.Env == nil && !slices.ContainsFunc(e.new.Remedies, func(later *advice.Remedy) bool {
			return later.Kind == r.Kind && later.Place.Function() == r.Place.Function()
		})
	}
	isFirst := func(*advice.Remedy) bool { return true }
	for _, fits := range []func(*advice.Remedy) bool{hasImproved, isNeedless, isFirst} {
		if at := slices.IndexFunc(e.base.Remedies, fits); at >= 0 {
			place := e.base.Remedies[at].Place.Function()
			return slices.DeleteFunc(slices.Clone(e.base.Remedies[at:]), func(r *advice.Remedy) bool {
				return r.Place.Function() != place || !fits(r)
			})
		}
	}
	return nil
}

func (e *Explanation) prediction() string {
	var said []string
	for _, r := range e.followed() {
		said = append(said, e.predictionOf(r))
	}
	if said == nil {
		return "A new profile of " + e.result.sides.base.name + " had no advice."
	}
	return "A new profile of " + e.result.sides.base.name + " said: " + strings.Join(said, " It also said: ")
}

func (e *Explanation) predictionOf(r *advice.Remedy) string {
	text := r.Step
	if r.Speedup == nil {
		return text + " It predicted no speedup."
	}
	text += fmt.Sprintf(" For that it predicted %s times the speed", advice.Times(*r.Speedup))
	switch measured := e.result.Speedup.Value; {
	case !e.result.IsFaster() || !e.result.job.Metric.IsTime(): // a metric may be of a part of the run
		return text + "."
	case measured < r.Speedup.Low:
		return text + ", and the measured speedup is under that range."
	case measured > r.Speedup.High:
		return text + ", and the measured speedup is above that range."
	}
	return text + ", and the measured speedup is in that range."
}

// Text writes what follows the result's own text.
func (e *Explanation) Text(w io.Writer) error {
	var b strings.Builder
	section := func(title, text string) {
		b.WriteString("\n" + title + "\n")
		render.Wrap(&b, "  ", "  ", text)
	}
	section("What was predicted", e.prediction())
	changes := strings.Join(e.diff.Explanations(), " ")
	section("What changed, in one profile of each side", cmp.Or(changes, "No cause and no place changed beyond noise."))
	for _, table := range e.diff.Changed() {
		if len(table.Rows) > 0 {
			render.WriteTable(&b, table)
		}
	}
	step := "There is no further advice."
	if len(e.new.Remedies) > 0 {
		step = e.new.Remedies[0].String()
	}
	section("What to do next", strings.Join(e.new.Lead, " ")+" "+step)
	_, err := io.WriteString(w, b.String())
	return err
}
