package render

import (
	"fmt"

	"github.com/gonvtx/gonvtx/internal/analysis/summary"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// A jsonRun describes the run as a whole. With it, the JSON can stand in for the report in a comparison.
type jsonRun struct {
	Start      int64  `json:"start_ns"`
	Duration   int64  `json:"duration_ns"`
	PerSample  int64  `json:"sample_ns"`
	CutShort   string `json:"cut_short,omitempty"`
	From       string `json:"from,omitempty"`
	To         string `json:"to,omitempty"`
	FocusRange string `json:"focus_range,omitempty"`
	AboutRange bool   `json:"about_range,omitempty"`
}

type jsonPace struct {
	Cycles  int     `json:"cycles"`
	Alone   float64 `json:"cycles_alone"`
	Marking float64 `json:"marking_share"`
}

func newRun(f *summary.Findings) jsonRun {
	whole := f.RunSpan()
	run := jsonRun{
		Start: whole.Start, Duration: whole.Len(), PerSample: f.TimePerSample(),
		CutShort: f.CutShort(), From: f.Options.From, To: f.Options.To,
	}
	if f.Request != nil {
		run.FocusRange, run.AboutRange = f.Request.Name, f.AboutRequest()
	}
	return run
}

// runSentence gives the whole run's time, since idle time counts only from the first piece of work to the last.
func runSentence(f *summary.Findings) string {
	whole, work := f.RunSpan(), f.WorkSpan()
	subject := "The run"
	if f.Options.From != "" || f.Options.To != "" {
		subject = "This part of the run"
	}
	if len(f.Devices) == 0 {
		return fmt.Sprintf("%s took %s.", subject, words.Duration(whole.Len()))
	}
	return fmt.Sprintf("%s took %s, with %s before the first work and %s after the last.",
		subject, words.Duration(whole.Len()),
		words.Duration(work.Start-whole.Start), words.Duration(whole.End-work.End))
}
