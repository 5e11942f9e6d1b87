package tune

import (
	"cmp"
	"io"

	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/tool/trial"
)

// jsonVersion goes up if a member is removed or changes its meaning.
const jsonVersion = 1

// A pointer is null where the figure is not known.
type jsonResult struct {
	Version    int             `json:"version"`
	Verdict    string          `json:"verdict"`
	Notes      []string        `json:"notes"`
	Runs       int             `json:"runs"`
	MaxMemory  uint64          `json:"max_memory_bytes"`
	Baseline   jsonCandidate   `json:"baseline"`
	Best       jsonCandidate   `json:"best"`
	Candidates []jsonCandidate `json:"candidates"`
	Profiled   jsonProfiled    `json:"profiled"`
	Advice     []string        `json:"advice"`
}

type jsonCandidate struct {
	Env     setting      `json:"env"`
	Status  trial.Status `json:"status"`
	Problem string       `json:"problem,omitempty"`
	Runs    int          `json:"runs"`
	Seconds *float64     `json:"seconds"`
	Metric  *float64     `json:"metric"`
	Peak    uint64       `json:"peak_bytes"`
	Speedup *float64     `json:"speedup"`
	Low     *float64     `json:"low"`
	High    *float64     `json:"high"`
}

type jsonProfiled struct {
	Seconds *float64 `json:"seconds"`
	Metric  *float64 `json:"metric"`
}

// positive returns nil for 0, which stands for a figure that is not known.
func positive(figure float64) *float64 {
	if figure <= 0 {
		return nil
	}
	return &figure
}

func (r row) json() jsonCandidate {
	j := jsonCandidate{Env: r.setting, Status: r.status, Problem: r.problem, Runs: len(r.shown), Peak: r.peak}
	if r.isSound() {
		j.Seconds, j.Metric = positive(r.shown.Time().Seconds()), positive(r.shown.Figure())
		j.Speedup = &r.speedup.Value
	}
	if r.speedup.Bounded {
		j.Low, j.High = &r.speedup.Low, &r.speedup.High
	}
	return j
}

// JSON writes the result for a program.
func (r *Result) JSON(w io.Writer) error {
	document := jsonResult{
		Version: jsonVersion, Verdict: r.verdict(), Notes: append([]string{}, r.notes()...),
		Runs: r.Runs, MaxMemory: r.maxMemory,
		Baseline: r.rowOf(r.baseline).json(), Best: r.rowOf(cmp.Or(r.winner(), r.baseline)).json(),
		Candidates: []jsonCandidate{},
		Profiled:   jsonProfiled{positive(r.observation.run.Time.Seconds()), positive(r.observation.run.Figure)},
		Advice:     append([]string{}, r.observation.codeAdvice...),
	}
	for _, row := range r.rows() {
		document.Candidates = append(document.Candidates, row.json())
	}
	return render.WriteJSON(w, document)
}
