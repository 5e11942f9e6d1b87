package prove

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/advice"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/tool/trial"
)

// An Explanation sets one profile of each side beside a result. It only formats what the analysis found.
type Explanation struct {
	result    *Result
	base, new *analysis.Findings
}

func explain(ctx context.Context, host *trial.Host, r *Result) (e *Explanation, err error) {
	e = &Explanation{result: r}
	e.base, err = r.sides.base.profile(ctx, host, r.Base)
	if err == nil {
		e.new, err = r.sides.new.profile(ctx, host, r.New)
	}
	return e, err
}

// profile builds the side with the hooks, and profiles it once.
func (s *side) profile(ctx context.Context, host *trial.Host, plain trial.Series) (*analysis.Findings, error) {
	if err := s.build(func() error { return s.program.Build(ctx) }); err != nil {
		return nil, err
	}
	s.job.Console.Say("profiling %s with %s", s.name, s.program.Tool())
	profiled, err := host.Profile(ctx, &s.job, s.program, s.plain, trial.ProfileLimit(plain.Longest()))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.name, err)
	}
	return profiled.Findings, nil
}

// followed returns the base's remedy that the change most likely followed, or nil if it had none. That
// is one which the new side no longer needs. A setting comes last, since a change is mostly to the code.
func (e *Explanation) followed() *advice.Remedy {
	remedies := e.base.Verdict.Remedies
	if len(remedies) == 0 {
		return nil
	}
	rank := func(r *advice.Remedy) (rank int) {
		if slices.ContainsFunc(e.new.Verdict.Remedies, func(later *advice.Remedy) bool {
			return later.Kind == r.Kind && later.Place.Function() == r.Place.Function()
		}) {
			rank += 2
		}
		if r.Env != nil {
			rank++
		}
		return rank
	}
	return slices.MinFunc(remedies, func(a, b *advice.Remedy) int { return cmp.Compare(rank(a), rank(b)) })
}

func (e *Explanation) prediction() string {
	r := e.followed()
	if r == nil {
		return "The profile of " + e.result.sides.base.name + " had no advice."
	}
	text := "The profile of " + e.result.sides.base.name + " said: " + r.Step
	if r.Speedup == nil {
		return text + " It predicted no speedup."
	}
	text += fmt.Sprintf(" For that it predicted %s times the speed", advice.Times(*r.Speedup))
	switch measured := e.result.Speedup; {
	case !e.result.IsFaster() || !e.result.job.Metric.IsTime(): // a metric may be of a part of the run
		return text + "."
	case measured.High < r.Speedup.Low:
		return text + ", and the change gained less."
	case measured.Low > r.Speedup.High:
		return text + ", and the change gained more."
	}
	return text + ", and the runs agree."
}

// Text writes what follows the result's own text.
func (e *Explanation) Text(w io.Writer) error {
	var b strings.Builder
	section := func(title, text string) {
		b.WriteString("\n" + title + "\n")
		render.Wrap(&b, "  ", "  ", text)
	}
	section("What was predicted", e.prediction())
	next := e.new.Verdict
	step := "There is no further advice."
	if len(next.Remedies) > 0 {
		step = next.Remedies[0].String()
	}
	section("What to do next", strings.Join(next.Lead, " "))
	render.Wrap(&b, "  ", "  ", step)
	_, err := io.WriteString(w, b.String())
	return err
}
