//go:build linux && cgo

package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

type site struct {
	Function, File, Cause, Reason, Waker, Basis string
	Line                                        int
	NS, Bytes                                   int64
	Live                                        int64 `json:"live_bytes"`
	Caller                                      struct{ Function string }
	WaitSite                                    struct{ Function string } `json:"wait_site"`
}

// A diagnosis is the JSON of gonvtx stalls, with what it says about code.
type diagnosis struct {
	findings
	Verdict    string
	Advice     []string
	Sites      []site
	GPUSites   []site `json:"gpu_sites"`
	AllocSites []site `json:"allocation_sites"`
	Allocated  int64  `json:"allocated_bytes"`
	Devices    []struct {
		Duration int64 `json:"duration_ns"`
		Work     int   `json:"work_count"`
	}
	Ranges []struct {
		Name   string
		Count  int
		Causes map[string]int64
		Sites  []site
	}
	Overhead *struct {
		CPU int64 `json:"cpu_ns"`
	}
}

func diagnose(t *testing.T, args ...string) (d diagnosis) {
	t.Helper()
	o := job{args: append([]string{command(t), "stalls", "--format=json"}, args...)}.run(t)
	check(t, json.Unmarshal([]byte(o.stdout), &d))
	return d
}

func (b tool) withHooks(t *testing.T, args ...string) *outcome {
	t.Helper()
	return b.profile(t, job{args: args, env: []string{"GO_NVTX_CALLBACKS=all", "GO_NVTX_SAMPLES=on"}})
}

// shapes is built without paths or symbols, which a report must not need.
func shapes(t *testing.T) string {
	return built(t, "shapes", command(t), "build", "-trimpath", "-ldflags=-s", "./testdata/shapes")
}

// wantSite checks that a function, or a helper that it called, has that share of a cause. It returns its largest site.
func wantSite(t *testing.T, sites []site, cause, function string, share float64) (largest site) {
	t.Helper()
	var there, all int64
	for _, s := range sites {
		if s.Cause != cause {
			continue
		}
		if all += s.NS; s.Function == function || s.Caller.Function == function {
			if there += s.NS; s.NS > largest.NS {
				largest = s
			}
		}
	}
	if there == 0 || float64(there) < share*float64(all) {
		t.Errorf("%s has %d ns of %s's %d, want a share of %.2f; the sites are %+v", function, there, cause, all, share, sites[:min(len(sites), 6)])
	}
	return largest
}

// It is not parallel, since one plant fills the machine and the others should have a CPU.
func TestPlantedSites(t *testing.T) {
	for _, c := range []struct{ plant, cause, function string }{
		{"assist", "assist", "main.allocate"},
		{"limit", "assist", "main.allocate"},
		{"starve", "runnable_gc", "main.yield"},
		{"forced", "gc_wait", "main.collect"},
		{"producer", "assist", "main.allocate"},
		{"finalizer", "finalizer", "main.release"},
		{"overdue", "stw", "main.dumpStacks"},
		{"sleep", "blocked", "main.nap"},
		{"lock", "blocked", "main.hold"},
		{"compute", "running", "main.compute"},
		{"native", "native", "main.convert"},
		{"crowded", "throttled", "main.compute"},
		{"innocent", "blocked", "main.doze"},
	} {
		t.Run(c.plant, func(t *testing.T) {
			steps := map[string]string{"limit": "300", "forced": "10", "innocent": "10", "crowded": "40"}[c.plant]
			if steps == "" {
				steps = "120"
			}
			report := tool{}.withHooks(t, example(t, "planted"), "-cause="+c.plant, "-steps="+steps).report
			d := diagnose(t, report)
			wantSite(t, d.Sites, c.cause, c.function, 0.9)
			equal(t, "unknown time", d.Totals["unknown"], 0)
			if c.plant == "limit" {
				// On a slow machine, filling the heap is most of the run, and its advice rightly comes first.
				advice := diagnose(t, "--from=kernel", report).Advice
				contains(t, append(advice, "")[0], "The memory limit of 140 MiB leaves too little room")
			}
		})
	}
}

func TestNamesOfSites(t *testing.T) {
	under(t, exactTools(), func(t *testing.T, b tool) {
		d := diagnose(t, b.withHooks(t, shapes(t), "names").report)
		wait := wantSite(t, d.Sites, "blocked", "main.feed", 0.5)
		equal(t, "the wait", wait.Reason+", "+wait.Waker+", "+filepath.Base(wait.File), "sleep, main.feed, main.go")
		equal(t, "the generic method that it held up", wait.WaitSite.Function, "main.queue[...].take")
		equal(t, "the closure's wait", wantSite(t, d.Sites, "blocked", "main.newNap.func1", 0).Reason, "sleep")
		wantSite(t, d.Sites, "gc_wait", "main.inlined", 0.9)
		equal(t, "the basis of running time", wantSite(t, d.Sites, "running", "main.compute", 0.8).Basis, "sampled")
		contains(t, d.GPUSites[0].Function, "main.runInC")
		if d.Overhead == nil || d.Overhead.CPU == 0 {
			t.Errorf("got the overhead %+v, want some CPU time", d.Overhead)
		}
	})
}

func TestSamplesOfTheProgramsOwnProfile(t *testing.T) {
	t.Parallel()
	d := diagnose(t, tool{}.withHooks(t, shapes(t), "profiled").report)
	wantSite(t, d.Sites, "running", "main.compute", 0.8)
}

func TestCallbackFromC(t *testing.T) {
	t.Parallel()
	d := diagnose(t, tool{}.withHooks(t, shapes(t), "callback").report)
	wantSite(t, d.Sites, "gc_wait", "main.inlined", 0.9)
	equal(t, "unknown time", d.Totals["unknown"], 0)
}

func TestGCInsideRegions(t *testing.T) {
	under(t, bothKinds(), func(t *testing.T, b tool) {
		d := diagnose(t, b.withHooks(t, shapes(t), "server").report)
		contains(t, d.Verdict, `The 100 ranges named "request"`, "The garbage collector cost them", "main.parse")
		equal(t, "unknown time", d.Ranges[0].Causes["unknown"], 0)
		wantSite(t, d.Ranges[0].Sites, "assist", "main.parse", 0.9)
	})
}

func TestLiveMemoryIsNoGarbage(t *testing.T) {
	t.Parallel()
	o := tool{}.withHooks(t, shapes(t), "garbage")
	d := diagnose(t, o.report)
	// The count of a profiled run has gonvtx's own allocations in it, and the report leaves those out.
	alone := job{args: []string{shapes(t), "garbage"}}.run(t)
	within(t, "allocated bytes over the program's own count", float64(d.Allocated)/float64(alone.fact("allocated")), 0.95, 1.05)
	equal(t, "the largest sites", [2]string{d.AllocSites[0].Function, d.AllocSites[1].Function}, [2]string{"main.fillTable", "main.litter"})
	atLeast(t, "the table's live bytes", d.AllocSites[0].Live, 32<<20)
	contains(t, strings.Join(d.Advice, " "), "main.litter", "of the garbage", "objects of 512 B")
}

func TestStartUpIsLeftOut(t *testing.T) {
	t.Parallel()
	report := tool{}.withHooks(t, shapes(t), "start-up").report
	contains(t, diagnose(t, report).Verdict, "After start-up", "Start-up took")
	equal(t, "kernels from the loop on", diagnose(t, "--from=loop", report).Devices[0].Work, 50)
}

func TestOpenRangesAndShiftedTimes(t *testing.T) {
	under(t, exactTools(), func(t *testing.T, b tool) {
		report := b.withHooks(t, shapes(t), "open").report
		device := diagnose(t, report).Devices[0]
		equal(t, "kernels", device.Work, 6)
		within(t, "the device's time", device.Duration, 50e6, 60e9)
		if !b.isRecorder() {
			export := filepath.Join(t.TempDir(), "shifted.sqlite")
			testenv.Run(t, "", b.nsys.Path, "export", "--type=sqlite", "--include-json=true", "--ts-normalize=true", "--output="+export, report)
			equal(t, "the device with --ts-normalize", diagnose(t, export).Devices[0], device)
		}
	})
}
