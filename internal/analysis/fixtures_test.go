package analysis

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/load"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

func analyzeFile(t *testing.T, path string, minGap time.Duration) *Findings {
	t.Helper()
	r, err := load.File(t.Context(), path, load.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return Analyze(r, Options{MinGap: minGap})
}

// TestPlantedCauses reads runs of examples/planted on a GPU, with three streams.
func TestPlantedCauses(t *testing.T) {
	only := func(c profile.Cause) func(*profile.Split) int64 {
		return func(s *profile.Split) int64 { return s.By[c] }
	}
	for name, c := range map[string]struct {
		planted func(*profile.Split) int64
		isGC    bool
		advice  string // the kind of the first
	}{
		"stw":      {only(profile.STW), false, "stw"},
		"assist":   {only(profile.Assist), true, "gogc"},
		"starve":   {only(profile.RunnableGC), true, "gomaxprocs"},
		"forced":   {only(profile.GCWait), true, "forced"},
		"producer": {(*profile.Split).GC, true, "gogc"}, // it both assists and waits for a CPU
		"sleep":    {only(profile.Blocked), false, "timer"},
		"lock":     {only(profile.Blocked), false, "timer"}, // with no stacks, only the holder's sleep shows
		"compute":  {only(profile.Running), false, "overlap"},
		"innocent": {only(profile.Blocked), false, "timer"},
	} {
		for _, pinning := range []string{"-pinned", "-unpinned"} {
			t.Run(name+pinning, func(t *testing.T) {
				f := analyzeFile(t, testenv.Export(t, name+pinning), DefaultMinGap)
				idle := float64(f.Of(profile.Gap).Split().Total())
				share, gc := float64(c.planted(f.Of(profile.Gap).Split()))/idle, float64(f.Of(profile.Gap).Split().GC())/idle
				t.Logf("the planted cause has %.1f%% of the idle time, and the GC %.1f%%", 100*share, 100*gc)
				if !(share >= 0.9) || !c.isGC && gc > 0.05 || !f.Complete {
					t.Errorf("%s %+v", f.Verdict, f.Of(profile.Gap).Split())
				}
				advice := fmt.Sprint(f.Verdict.Remedies)
				if len(f.Verdict.Remedies) == 0 || f.Verdict.Remedies[0].Kind != c.advice || !c.isGC && strings.Contains(advice, "GOGC") {
					t.Errorf("got the advice %s, want %s first", advice, c.advice)
				}
				if name == "innocent" && float64(f.Subject().Heap.Marking) < 0.5*float64(f.Length()) {
					t.Errorf("the GC was not busy: %+v", f.Subject().Heap)
				}
				if i := slices.IndexFunc(f.Ranges, func(r *profile.Range) bool { return r.Name == "kernel" }); f.Ranges[i].Launches != f.Devices[0].WorkCount {
					t.Errorf("%d of %d launches are inside their ranges", f.Ranges[i].Launches, f.Devices[0].WorkCount)
				}
			})
		}
	}
}

// The run is a CUDA C++ program: ten rounds of a kernel beside a copy, a memset and a graph.
func TestEveryKindOfWork(t *testing.T) {
	f := analyzeFile(t, testenv.Export(t, "mixed"), time.Millisecond)
	after := map[string]int{}
	ends := map[int64]bool{}
	for gap := range f.Events.Devices[0].Gaps {
		ends[gap.End] = true
	}
	for w := range f.Report.Processes[0].Work.All {
		if ends[w.Start] {
			after[f.Report.Names[w.Name]]++
		}
	}
	if f.Devices[0].WorkCount != 40 || after["memset"] != 10 || after["graph"] != 10 || f.GapCount() != 29 || f.Source != "none" {
		t.Errorf("gaps end with %v: %s", after, f.Verdict)
	}
}

// nsys counts its own overhead as work, and so cuts it out of the gaps. It also
// leaves graph launches out, so the mixed run cannot be compared.
func TestGapsAgreeWithNsys(t *testing.T) {
	tool := testenv.Newest(t)
	for _, name := range []string{"assist-pinned", "forced-unpinned", "sleep-pinned", "stw-unpinned", "gcstall"} {
		path := testenv.Export(t, name)
		out := testenv.Run(t, "", tool.Path, "analyze", "--quiet", "--rule=gpu_gaps:gap=1:rows=-1", "--format=csv", path)
		rows, err := csv.NewReader(strings.NewReader(out)).ReadAll()
		if err != nil || len(rows) < 10 {
			t.Fatalf("%v\n%s", err, out)
		}
		theirs := map[interval.Span]bool{}
		for _, row := range rows[1:] {
			length, _ := strconv.ParseInt(row[1], 10, 64)
			start, _ := strconv.ParseInt(row[2], 10, 64)
			theirs[interval.Span{Start: start, End: start + length}] = true
		}
		d, same := analyzeFile(t, path, time.Millisecond+1).Events.Devices[0], 0
		var ours []interval.Span
		for gap := range d.Gaps {
			ours = append(ours, gap.Span)
			if theirs[gap.Span] {
				same++
			} else if !slices.ContainsFunc(d.Process.Overhead.Touching(gap.Span, nil), func(c model.Call) bool { return c.Clip(gap.Span).Len() > 0 }) {
				t.Errorf("%s: nsys lacks the gap %v", name, gap.Span)
			}
		}
		for s := range theirs {
			if s.Clip(d.Span).Len() > 0 && !slices.ContainsFunc(ours, func(gap interval.Span) bool { return gap.Clip(s) == s }) {
				t.Errorf("%s: we lack the gap %v", name, s)
			}
		}
		t.Logf("%s: %d of our %d gaps are the same to the nanosecond", name, same, len(ours))
	}
}
