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
	"github.com/gonvtx/gonvtx/internal/analysis/render/page"
	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/tool/child"
	"github.com/gonvtx/gonvtx/internal/tool/reports"
)

// AnalyzeCommand is the hidden command that calls Analyze. Each recording is analysed in a process of
// its own, because watch may be a container's first process: a crash of it would end the service.
const AnalyzeCommand = "analyze-window"

// analysisTimeout is many times what one CPU needs for the largest recording of a window.
const analysisTimeout = 2 * time.Minute

// A question is what the analysing process is given.
type question struct {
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
	// HasWork says that there is work, whether or not it counts. UUIDs has its devices' GPUs, where they are known.
	HasWork bool
	UUIDs   map[uint32]string
	// HasLongWork says that some work is too long for a window to hold.
	HasLongWork bool
	// MayAwaitWork says that the process behaves as if it waited for work from before the window.
	MayAwaitWork bool

	Verdict       string
	Notes, Advice []string

	// These are empty unless the window counts towards the metrics.
	figures figures
	Profile []byte // the figures, on their way from one process to the other
	Page    []byte
}

// counts reports whether the answer has figures.
func (a *answer) counts() bool { return len(a.figures.profile.Devices) > 0 }

// ask has another process of this command answer the question about a recording.
func ask(ctx context.Context, q question, recording *os.File) (*answer, error) {
	ctx, cancel := context.WithTimeout(ctx, analysisTimeout)
	defer cancel()
	encoded, err := json.Marshal(q)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, ownBinary(), AnalyzeCommand, string(encoded))
	cmd.Stdin = recording
	cmd.Env = append(os.Environ(), "GOMAXPROCS=1") // the other CPUs are the service's
	var output, complaints bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &complaints
	err = child.Run(cmd)
	if err != nil && complaints.Len() > 0 {
		firstLine, _, _ := strings.Cut(complaints.String(), "\n")
		err = errors.New(strings.TrimPrefix(strings.TrimPrefix(firstLine, "gonvtx: "), load.Name(load.Stdin)+": "))
	}
	if err != nil {
		return nil, fmt.Errorf("analysing the recording: %w", cmp.Or(ctx.Err(), err))
	}
	a := new(answer)
	if err := json.Unmarshal(output.Bytes(), a); err != nil || len(a.Profile) == 0 {
		return a, err
	}
	p, err := profile.Load(bytes.NewReader(a.Profile))
	if err != nil {
		return nil, err
	}
	a.figures.profile = *p
	return a, nil
}

// ownBinary prefers the name that an upgrade of the command does not change.
func ownBinary() string {
	path, _ := os.Executable()
	if _, err := os.Stat("/proc/self/exe"); err == nil {
		return "/proc/self/exe"
	}
	return path
}

// Analyze answers the question in args about the recording on stdin.
func Analyze(ctx context.Context, args []string, out io.Writer) error {
	// If memory runs out, Linux is to kill this process and not the service.
	os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	var q question
	if err := json.Unmarshal([]byte(strings.Join(args, " ")), &q); err != nil {
		return err
	}
	// Some containers are killed whole when they run out.
	a, err := reports.WithinMemory(ctx, load.Name(load.Stdin), func(ctx context.Context) (*answer, error) {
		report, err := load.File(ctx, load.Stdin, load.Options{})
		if err != nil {
			return nil, err
		}
		defer report.Store.Close()
		return q.answerFrom(report)
	})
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
	s := sight(report, q.Length, q.Between)
	report.Sample = s.sample
	f := analysis.Analyze(report, analysis.Options{MinGap: q.MinGap, Between: q.Between})
	a := &answer{
		Outcome: judge(f, s), PID: p.PID, Seen: time.Duration(report.Sample.Len()), HasGPU: p.HasGPURecords,
		HasWork: len(f.Devices) > 0, UUIDs: map[uint32]string{}, MayAwaitWork: s.mayAwaitWork,
		Verdict: f.Verdict.String(), Notes: f.Verdict.Notes, Advice: f.Verdict.Advice(),
	}
	for number, gpu := range p.GPUs {
		a.UUIDs[number] = gpu.UUID
	}
	if a.Outcome == noWork && s.hasLongWork {
		a.HasLongWork, a.Seen = true, q.Length
	}
	if a.Outcome == ok || a.Outcome == distorted && understatesStall(f) {
		if err := q.addResults(a, f); err != nil {
			return nil, err
		}
	}
	return a, report.Store.Err()
}

func judge(f *analysis.Findings, s sighting) outcome {
	isFault := func(l model.GPULoss) bool { return l.Reason != event.GPULostUnfinished }
	p := f.Report.Processes[0]
	switch {
	case !p.Shutdown || f.CutShort != "" || f.Source != "trace" || len(p.Decoded) == 0:
		return incomplete
	case p.GPUUnavailable != "" && len(f.Devices) == 0, slices.ContainsFunc(p.GPULosses, isFault):
		return incomplete
	case s.hasLongWork && (s.sample.Len() == 0 || p.Calls.Len() > 0 && p.Work.Len() == 0):
		return noWork // the analysis takes such a recording for one that has lost its work
	case !f.Complete:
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
	a.figures.profile = *figuresOf(f.Profile)
	var saved, html bytes.Buffer
	err := a.figures.profile.Save(&saved)
	if err == nil && a.figures.badness() >= q.PageFrom {
		err = page.Write(&html, f, q.Title)
	}
	a.Profile, a.Page = saved.Bytes(), html.Bytes()
	return err
}
