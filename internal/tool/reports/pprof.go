package reports

import (
	"context"

	"github.com/google/pprof/profile"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// Profile is Summarize, with one pprof profile of all the reports. If there
// are several, each sample has its report's name in the label "report".
func (r Reader) Profile(ctx context.Context, paths []string) (*Summary, *profile.Profile, error) {
	var profiles []*profile.Profile
	s, err := r.SummarizeEach(ctx, paths, func(name string, f *analysis.Findings) {
		p := render.AsPprof(f.Profile, f.Verdict)
		if len(paths) > 1 {
			p.SetLabel("report", []string{words.Printable(name)})
		}
		profiles = append(profiles, p)
	})
	if err != nil {
		return nil, nil, err
	} else if s.Job == nil {
		return s, profiles[0], nil
	}
	merged, err := profile.Merge(profiles)
	if err != nil {
		return nil, nil, err
	}
	merged.Comments = nil
	for _, text := range append([]string{s.Job.Verdict}, s.Job.Reports.Notes()...) {
		merged.Comments = append(merged.Comments, words.Printable(text))
	}
	return s, merged, nil
}
