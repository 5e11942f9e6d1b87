package watch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/load"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/render/page"
	"github.com/gonvtx/gonvtx/internal/analysis/totals"
	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/tool/child"
)

// AnalyzeCommand is the hidden command that calls Analyze. Each recording is analysed in a process of
// its own, because watch may be a container's first process: a crash of it would end the service.
const AnalyzeCommand = "analyze-window"

// analysisTimeout is many times what one CPU needs for the largest recording of a window.
const analysisTimeout = 2 * time.Minute

// A question is what the analysing process is given.
type question struct {
	Path    string
	Length  time.Duration // that the window was to have
	MinGap  time.Duration
	Between string
	// PageFrom is the least badness for which a page is wanted.
	PageFrom float64
	Title    string // of that page
}

// An answer is what one process's recording of a window shows.
type answer struct {
	Outcome outcome
	PID     uint32
	// Seen is the time in which no work can have gone unnoticed.
	Seen time.Duration
	// HasGPU says that CUPTI was recording, so that a lack of work is the GPU's.
	HasGPU bool

	Verdict       string
	Notes, Advice []string

	// These are empty unless the window counts towards the metrics.
	Totals  totals.Totals
	Profile []byte
	Page    []byte
}

// ask has another process of this command answer the question.
func ask(ctx context.Context, executable string, q question) (*answer, error) {
	ctx, cancel := context.WithTimeout(ctx, analysisTimeout)
	defer cancel()
	input, err := json.Marshal(q)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, executable, AnalyzeCommand)
	cmd.Stdin = bytes.NewReader(input)
	cmd.Env = append(os.Environ(), "GOMAXPROCS=1") // the other CPUs are the service's
	var output, complaints bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &complaints
	err = child.Run(cmd)
	if err != nil && complaints.Len() > 0 {
		firstLine, _, _ := strings.Cut(complaints.String(), "\n")
		err = errors.New(strings.TrimPrefix(strings.TrimPrefix(firstLine, "gonvtx: "), q.Path+": "))
	}
	if err != nil {
		return nil, fmt.Errorf("analysing the recording: %w", cmp.Or(ctx.Err(), err))
	}
	a := new(answer)
	return a, json.Unmarshal(output.Bytes(), a)
}

// Analyze reads one question, and writes its answer.
func Analyze(ctx context.Context, in io.Reader, out io.Writer) error {
	// If memory runs out, Linux is to kill this process and not the service.
	os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	var q question
	if err := json.NewDecoder(in).Decode(&q); err != nil {
		return err
	}
	report, err := load.File(ctx, q.Path, load.Options{})
	if err != nil {
		return err
	}
	defer report.Store.Close()
	a, err := q.answerFrom(report)
	if err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(a)
}

func (q question) answerFrom(report *model.Report) (*answer, error) {
	if len(report.Processes) != 1 {
		return nil, fmt.Errorf("it holds %d processes, and a window's recording holds one", len(report.Processes))
	}
	p := report.Processes[0]
	report.Sample = sampleOf(report, q.Length, q.Between)
	f := analysis.Analyze(report, analysis.Options{MinGap: q.MinGap, Between: q.Between})
	a := &answer{
		Outcome: judge(f), PID: p.PID, Seen: time.Duration(report.Sample.Len()), HasGPU: p.HasGPURecords,
		Verdict: f.Verdict.String(), Notes: f.Verdict.Notes, Advice: f.Verdict.Advice(),
	}
	if a.Outcome == incomplete && f.Complete && f.Source == "trace" && report.Sample.Len() == 0 {
		a.Notes = append(a.Notes, "The GPU's work takes as long as the window, or longer. Raise --for.")
	}
	if a.Outcome == ok || a.Outcome == distorted && understatesStall(f) {
		if err := q.addResults(a, f); err != nil {
			return nil, err
		}
	}
	return a, report.Store.Err()
}

func judge(f *analysis.Findings) outcome {
	isFault := func(l model.GPULoss) bool { return l.Reason != event.GPULostUnfinished }
	p := f.Report.Processes[0]
	switch {
	case !f.Complete || f.CutShort != "" || f.Source != "trace" || f.Report.Sample.Len() == 0:
		return incomplete
	case p.GPUUnavailable != "" && len(f.Devices) == 0, slices.ContainsFunc(p.GPULosses, isFault):
		return incomplete
	case len(f.Devices) == 0:
		return noWork
	case f.Verdict.Distorts, f.Pace().HidesGC():
		return distorted
	}
	return ok
}

// stallShare is the collector's share of a device from which the manual's rule alerts.
const stallShare = 0.05

// understatesStall reports whether the hooks made the collector run less often, and it stalled
// the GPU all the same. To leave such windows out would make the GPU look healthier than it is.
func understatesStall(f *analysis.Findings) bool {
	share, _, _ := f.GCShare(f.Of(profile.Gap))
	return f.Pace().Factor() > 1 && share >= stallShare
}

func (q question) addResults(a *answer, f *analysis.Findings) error {
	a.Totals = totals.Of(f)
	var pprof, html bytes.Buffer
	err := render.Pprof(&pprof, f.Profile, f.Verdict)
	if err == nil && badness(a.Totals) >= q.PageFrom {
		err = page.Write(&html, f, q.Title)
	}
	a.Profile, a.Page = pprof.Bytes(), html.Bytes()
	return err
}

// badness is the largest share of a device's time in which it was idle, and not for lack of requests.
func badness(t totals.Totals) (worst float64) {
	for _, d := range t {
		worst = max(worst, d.Share(d.AllIdle()-d.NoDemand))
	}
	return worst
}
