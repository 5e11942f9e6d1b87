//go:build linux && cgo

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func tunable(t *testing.T) string {
	return built(t, "tunable", command(t), "build", "./testdata/tunable")
}

type tunedSetting struct {
	Env                         map[string]string
	Status                      string
	Seconds, Speedup, Low, High float64
	Peak                        int64 `json:"peak_bytes"`
}

type tuning struct {
	Version, Runs  int
	Baseline, Best tunedSetting
	Candidates     []tunedSetting
	Profiled       struct{ Metric float64 }
}

func decodeTuning(t *testing.T, o *outcome) (result tuning) {
	t.Helper()
	check(t, json.Unmarshal([]byte(o.stdout), &result))
	return result
}

func tuneByRate(t *testing.T, args ...string) []string {
	return slices.Concat([]string{command(t), "tune", `--metric=^rate: (\d+)$`, "--higher-is-better"}, args)
}

// wantGone checks that the processes which hung in dir have ended.
func wantGone(t *testing.T, dir string) {
	t.Helper()
	pids := strings.Fields(snapshot(t, dir)["pids"])
	equal(t, "processes that hung", len(pids), 2)
	for _, pid := range pids {
		eventually(t, "the end of process "+pid, func() bool { return isGone(pid) })
	}
}

// isGone counts a zombie as gone. An orphan stays one where the first process of a container does not wait for it.
func isGone(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err != nil || strings.Contains(string(stat), ") Z ")
}

func TestTune(t *testing.T) {
	under(t, bothKinds(), func(t *testing.T, b tool) {
		tool := "--recorder"
		if !b.isRecorder() {
			tool = "--nsys=" + b.nsys.Path
		}
		dir := t.TempDir()
		args := tuneByRate(t, tool, "--format=json", "--max-memory=200MiB", tunable(t), "--", "troubled")
		o := job{dir: dir, args: args, env: []string{"GO_NVTX_CALLBACKS=gc", "GOMAXPROCS=2"}}.run(t)
		result := decodeTuning(t, o)
		equal(t, "the best", fmt.Sprint(result.Best.Env), "map[GOGC:400]")
		within(t, "its speedup", result.Best.Speedup, 2.99, 3.01)
		within(t, "its peak", result.Best.Peak, 1<<20, 200<<20)
		above(t, "its time", result.Best.Seconds, 0)
		equal(t, "the profiled run's figure", result.Profiled.Metric, 100)
		statuses := map[string]string{}
		for _, c := range result.Candidates {
			statuses[c.Env["GOGC"]] = c.Status
		}
		for gogc, want := range map[string]string{"200": "failed", "800": "timed_out"} {
			equal(t, "the status of GOGC="+gogc, statuses[gogc], want)
		}
		// On a busy machine, touching that much memory can outlast the limit on time.
		if got := statuses["1600"]; got != "over_memory" && got != "timed_out" {
			t.Errorf("got the status %q for GOGC=1600, want it stopped", got)
		}
		wantGone(t, dir)
		runs := snapshot(t, dir)["runs"]
		equal(t, "profiled runs", strings.Count(runs, "profiled=true"), 1)
		equal(t, "runs", strings.Count(runs, "\n"), result.Runs)
		equal(t, "files in the working folder", len(snapshot(t, dir)), 2)
	})
}

func TestTuneFindsNothingInABinaryWithoutHooks(t *testing.T) {
	t.Parallel()
	dir := files{"input": "the same input"}.write(t)
	plain := built(t, "plain-tunable", "go", "build", "./testdata/tunable")
	o := shell(t, job{dir: dir, args: tuneByRate(t, "--recorder", plain, "--", "flat")}, `"$@" <input`)
	contains(t, o.stderr, "at most 60 times", "choosing the settings without a profile")
	contains(t, o.stdout, "No setting helps", "GOGC=400")
	runs := snapshot(t, dir)["runs"]
	equal(t, "runs that got the input", strings.Count(runs, "the same input"), strings.Count(runs, "\n"))
}

func TestTuneInterrupted(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"stuck", "stuck when profiled"} {
		dir := t.TempDir()
		interrupt := func(p *os.Process) {
			eventually(t, "a run that hangs", func() bool {
				pids, _ := os.ReadFile(filepath.Join(dir, "pids"))
				return len(pids) > 0
			})
			check(t, p.Signal(os.Interrupt))
		}
		args := tuneByRate(t, "--recorder", tunable(t), "--", mode)
		o := job{dir: dir, args: args, started: interrupt, status: 130}.run(t)
		contains(t, o.stdout, "Tuning was stopped", "baseline")
		wantGone(t, dir)
	}
}

func TestTuneBenchmark(t *testing.T) {
	t.Parallel()
	dir := files{"go.mod": appMod, "app_test.go": `package app

import ("runtime"; "testing")

func TestIsLeftOut(t *testing.T) { t.Fail() }

func BenchmarkProcs(b *testing.B) { b.ReportMetric(float64(10*runtime.GOMAXPROCS(0)), "ns/op") }
`}.write(t)
	args := []string{command(t), "tune", "--recorder", ".", "--", "-bench", "Procs", "-benchtime=1x"}
	o := job{dir: dir, args: args, env: []string{"GOMAXPROCS=2"}}.run(t)
	contains(t, o.stdout, "2.00 times as fast", "ns/op", "export GOMAXPROCS=1")
}

func TestTuneRefuses(t *testing.T) {
	t.Parallel()
	for want, args := range map[string][]string{
		"failed (exit status 3); its output ends with: oh": {"sh", "--", "-c", "echo oh; exit 3"},
		"printed nothing that matches":                     {"--metric=rate", "true"},
		"did not end within the --budget":                  {"--budget=100ms", "sleep", "--", "100"},
		"outgrew 64.0 MiB; raise --max-memory":             {"--max-memory=64MiB", "sh", "--", "-c", `"$0" grow; :`, tunable(t)},
		"want a size":                                      {"--max-memory=4G", "true"},
		"missing closing )":                                {"--metric=(", "true"},
		"--higher-is-better needs --metric":                {"--higher-is-better", "true"},
	} {
		o := job{args: slices.Concat([]string{command(t), "tune", "--recorder"}, args), status: 2}.run(t)
		contains(t, o.stderr, want)
		equal(t, "stdout", o.stdout, "")
	}
}

func TestProfilePointsToTune(t *testing.T) {
	t.Parallel()
	args := tool{}.profileArgs(t, example(t, "planted"), "--", "-cause=limit", "-steps=200")
	contains(t, job{args: args}.run(t).stderr, "gonvtx tune --recorder ", "planted -- -cause=limit -steps=200")
}
