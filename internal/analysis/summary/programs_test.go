package summary_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/load"
	"github.com/gonvtx/gonvtx/internal/analysis/summary"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

// shareAt returns the part of a cause's time whose site is described with that text.
func shareAt(sites []summary.Site, cause attribute.Cause, text string) float64 {
	var there, all float64
	for _, s := range sites {
		if s.Cause == cause {
			if all += float64(s.Time); strings.Contains(s.Describe(), text) {
				there += float64(s.Time)
			}
		}
	}
	return there / all
}

// TestShapesOfPrograms reads runs on a GPU of small programs, each with a shape that real ones have.
func TestShapesOfPrograms(t *testing.T) {
	type sites = map[attribute.Cause]string
	for name, c := range map[string]struct {
		cause attribute.Cause
		least float64 // its share of the gaps' time
		sites sites   // each has 85% of its cause
		says  []string
	}{
		"lines": {attribute.Assist, 0.45, sites{
			attribute.Assist: "main.decode", attribute.Running: "← main.augment", attribute.GCWait: "main.checkpoint", attribute.Blocked: "main.read (main.go:21): waiting for a timer",
		}, []string{"with GOGC=5"}},
		"finalizer":     {attribute.Finalizer, 0.9, sites{attribute.Finalizer: "main.release"}, []string{"garbage collector caused 2.23 s", "[Free with a Close method"}},
		"device-memory": {attribute.CUDAAPI, 0.9, sites{attribute.CUDAAPI: "cuMemAlloc"}, []string{"Finalizers do all the freeing", "The peak was 6.50 GiB, and up to 6.46 GiB was waiting"}},
		"c-worker":      {attribute.GCWait, 0.9, sites{attribute.GCWait: "main.main"}, []string{"is inferred"}},
		// Its launcher, which is locked to a thread, also waits for a CPU and assists.
		"purego":          {attribute.Assist, 0.8, sites{attribute.Assist: "main.main.func1"}, nil},
		"producer-stacks": {attribute.Assist, 0.75, sites{attribute.Assist: "plants.go:41"}, nil},
		"queued":          {attribute.Queued, 0.9, sites{attribute.Queued: "behind host functions"}, []string{"[Shorten the host functions"}},
		"two-processes":   {attribute.OtherProcess, 0.05, nil, []string{"The one GPU, which 2 processes share"}},
		"memory-limit":    {attribute.Assist, 0.3, sites{attribute.Assist: "main.main"}, []string{"[Raise GOMEMLIMIT to 384MiB"}},
		// The rest is sleep: Go rounds one of 50 µs up to a millisecond.
		"late-waker":   {attribute.STW, 0.5, sites{attribute.STW: "main.dumpStacks"}, nil},
		"inside-range": {attribute.Assist, 0.9, sites{attribute.Assist: "main.main"}, nil},
		// A training loop on gomlx and XLA, whose own threads launch.
		"gomlx": {attribute.Assist, 0.3, sites{attribute.Assist: "main.makeBatch", attribute.Running: "main.makeBatch", attribute.Native: "main.main"}, []string{"is inferred"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := analyzeFile(t, testenv.Export(t, name), summary.DefaultMinGap)
			all := float64(f.Totals.Total())
			if got := float64(f.Totals.By[c.cause]) / all; got < c.least {
				t.Errorf("%s has %.3f of the gaps' time, want at least %.2f", c.cause, got, c.least)
			}
			if got := float64(f.Totals.By[attribute.Unknown]) / all; got > 0.01 {
				t.Errorf("%.3f of the gaps' time is unknown, want at most 0.01", got)
			}
			for cause, text := range c.sites {
				if got := shareAt(f.Sites, cause, text); !(got >= 0.85) {
					t.Errorf("%q has %.3f of %s, want at least 0.85", text, got, cause)
				}
			}
			for _, want := range c.says {
				if got := fmt.Sprint(f.Verdict, f.Notes, f.Advice); !strings.Contains(got, want) {
					t.Errorf("got %s\nwant %q in it", got, want)
				}
			}
		})
	}
}

func TestManyLaunches(t *testing.T) {
	f := analyzeFile(t, testenv.Export(t, "launch-heavy"), summary.DefaultMinGap)
	const want = "Most of that is the cost of launching: about 6.91 µs for each of 3,000 launches, most often from device.Launch"
	if !strings.Contains(strings.Join(f.Lead, " "), want) {
		t.Errorf("got %q, want %q in it", strings.Join(f.Lead, " "), want)
	}
	if len(f.Advice) != 1 || f.Advice[0].Kind != "launches" || f.Advice[0].Saves != f.ShortGaps() {
		t.Errorf("got %v, want only fewer launches, with the short gaps at stake", f.Advice)
	}
}

func TestMinGapChangesNoDiagnosis(t *testing.T) {
	path := testenv.Export(t, "gcstall-stacks")
	usual, high := analyzeFile(t, path, summary.DefaultMinGap), analyzeFile(t, path, time.Second)
	if !slices.Equal(high.Lead, usual.Lead) || fmt.Sprint(high.Advice) != fmt.Sprint(usual.Advice) || len(usual.Advice) == 0 {
		t.Errorf("got %s %v\nwant %s %v", high.Lead, high.Advice, usual.Lead, usual.Advice)
	}
	if !strings.Contains(high.Details, "--min-gap leaves out") {
		t.Errorf("got %q, want it to say what the tables lack", high.Details)
	}
}

func TestGCInsideRequests(t *testing.T) {
	r, err := load.File(t.Context(), testenv.Export(t, "inside-range"), load.Options{})
	if err != nil {
		t.Fatal(err)
	}
	f := summary.Analyze(r, summary.Options{MinGap: summary.DefaultMinGap, Between: "request"})
	slow, _ := f.Request.Excess()
	if !f.AboutRequest() || f.Request.Causes.Top() != attribute.Assist || slow != attribute.Assist || !strings.HasPrefix(f.Verdict, "The GPU was idle for 70.9%") || !strings.Contains(f.Verdict, `The 400 ranges named "request"`) {
		t.Errorf("got %q, want a verdict on the requests' assists", f.Verdict)
	}
}
