//go:build linux && cgo

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis"
	reader "github.com/gonvtx/gonvtx/internal/analysis/load"
	vocabulary "github.com/gonvtx/gonvtx/internal/event"
)

func analyzed(t *testing.T, path string) *analysis.Findings {
	report, err := reader.File(t.Context(), path, reader.Options{})
	check(t, err)
	t.Cleanup(func() { report.Store.Close() })
	return analysis.Analyze(report, analysis.Options{MinGap: analysis.DefaultMinGap})
}

// The program is built without cgo unless gonvtx turns that on, which it must for the GPU.
func TestProfileSeesTheGPUWithoutNsys(t *testing.T) {
	t.Parallel()
	report := filepath.Join(t.TempDir(), "run")
	here, _ := os.Getwd()
	args := []string{command(t), "profile", "--recorder", "-o", report, "./testdata/cuda", "--", "mixed"}
	o := job{dir: here, args: args, env: withFakeCUDA(t, "CGO_ENABLED=0")}.run(t)
	contains(t, o.stderr, "in a build with CGO_ENABLED=1", "The GPU was idle", "main.prepare", "spin")
	f := analyzed(t, report+".json")
	equal(t, "complete", f.Complete, true)
	equal(t, "pieces of work", f.Devices[0].WorkCount, 200)
	equal(t, "stream waits", f.Report.Processes[0].StreamWaits.Len(), 50)
}

func TestRunningServerShowsItsGPU(t *testing.T) {
	t.Parallel()
	args := cudaProgram(t, "serve")
	server := exec.CommandContext(t.Context(), args[0], args[1:]...)
	server.Env = append(server.Environ(), withFakeCUDA(t, "FAKE_CUDA_START_MS=0")...)
	stdin, _ := server.StdinPipe()
	stdout, _ := server.StdoutPipe()
	check(t, server.Start())
	defer server.Wait()
	defer stdin.Close()
	var port int
	_, err := fmt.Fscanf(stdout, "fact port %d", &port)
	check(t, err)
	for range 2 {
		response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/?seconds=1", port))
		check(t, err)
		recording, err := io.ReadAll(response.Body)
		response.Body.Close()
		check(t, err)
		path := filepath.Join(t.TempDir(), "live.json")
		check(t, os.WriteFile(path, recording, 0o666))
		f := analyzed(t, path)
		equal(t, "devices", len(f.Devices), 1)
		equal(t, "ranges that stand for the work", f.Between, "")
		above(t, "kernels", f.Devices[0].WorkCount, 3)
	}
}

// In each of these runs, the missing work leaves a hole that would pass for idle time.
func TestMissingWorkIsNeverIdleTime(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		scenario, fault, note string
		status                int
		leastUnseen           int64
	}{
		{scenario: "steady", fault: "drop", note: "CUPTI dropped at least 20 records", leastUnseen: 100e6},
		{scenario: "steady", fault: "untimed", note: "CUPTI dropped at least 10 records", leastUnseen: 100e6},
		{scenario: "steady", fault: "untraced", note: "CUPTI left out 15 kernels", leastUnseen: 400e6},
		{scenario: "steady", fault: "broken", note: "CUPTI dropped at least 1 record"},
		{scenario: "unfinished", note: "The capture ended before 2 pieces of GPU work had finished", leastUnseen: 90e6},
		{scenario: "killed", note: "ends before all of the GPU's work was written", status: 137, leastUnseen: 10e6},
	} {
		t.Run(c.scenario+" "+c.fault, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "run.json")
			env := withFakeCUDA(t, "FAKE_CUPTI_FAULT="+c.fault, "GO_NVTX_OUTPUT="+path)
			job{args: cudaProgram(t, c.scenario), env: env, status: c.status}.run(t)
			f := analyzed(t, path)
			contains(t, strings.Join(f.Verdict.Notes, " "), c.note)
			equal(t, "complete", f.Complete, false)
			atLeast(t, "unseen time", f.Devices[0].Unseen, c.leastUnseen)
			if c.scenario == "steady" {
				equal(t, "gaps", f.Devices[0].GapCount, 0)
			}
			if c.scenario == "unfinished" {
				lost := readGPU(t, path).of(vocabulary.GPULost)[0]
				for _, gap := range f.Worst {
					atMost(t, "end of a gap", gap.End, lost.Start)
				}
			}
		})
	}
}

func TestReportSaysWhyItHasNoGPU(t *testing.T) {
	t.Parallel()
	env := withFakeCUDA(t, "FAKE_CUPTI_FAULT=taken", neverAttaches)
	o := tool{}.profile(t, job{args: cudaProgram(t, "mixed"), env: env})
	f := analyzed(t, o.report)
	says := func(note string) bool { return strings.Contains(note, "was not recorded: another profiler") }
	equal(t, "a note that says why", slices.ContainsFunc(f.Verdict.Notes, says), true)
	equal(t, "complete", f.Complete, false)
}
