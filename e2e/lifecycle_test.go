//go:build linux && cgo

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var allCallbacks = []string{"GO_NVTX_CALLBACKS=all"}

func TestCapturesUnderATool(t *testing.T) {
	const hide = `export LATE_TOOL="$NVTX_INJECTION64_PATH"; unset NVTX_INJECTION64_PATH; exec "$0" windows`
	under(t, everyNsys(), func(t *testing.T, b tool) {
		o := b.profile(t, job{args: []string{"/bin/sh", "-c", hide, scenario(t)}})
		o.wantFacts(map[string]int64{"last_pop": 0, "extra_pop": -1})
		for message, count := range map[string]int{"registered": 2, "cached": 2, "across": 2, "shutdown": 2, "between": 0} {
			o.wantCount(message, count)
		}
		equal(t, "category", o.named("registered")[1].categoryName, "seven")
		forced := 0
		for _, e := range o.named("GC") {
			if e.forced() {
				forced++
			}
		}
		equal(t, "forced cycles, which are those inside the captures", forced+len(o.named("GC was forced"))-len(o.named("GC was automatic")), 2)
	})
}

func TestActivateRacesShutdown(t *testing.T) {
	t.Parallel()
	for range 40 {
		equal(t, "output", job{args: []string{scenario(t), "activate-race"}, env: allCallbacks}.run(t).stdout, "still running: false false\n")
	}
}

func TestTraceRegions(t *testing.T) {
	under(t, exactTools(), func(t *testing.T, b tool) {
		o := b.play(t, "all", "regions")
		o.wantWarnings()
		o.wantCount("outer", 5)
		o.wantCount("inner", 5)
		task := o.one("request")
		equal(t, "the task's domain, and is_task", fmt.Sprint(task.domain, " ", task.field("is_task")), "runtime/trace 1")
		for i, inner := range o.named("inner") {
			equal(t, "goroutine", inner.field("goroutine"), o.fact("goroutine"))
			inside(t, "inner", inner, o.named("outer")[i])
			inside(t, "a log", o.one(fmt.Sprint("step: ", i)), task)
			inner.start, inner.end = inner.start-tolerance, inner.end+tolerance
			inside(t, "a live mark", o.named("within")[i], inner)
		}
		o.one("never ended")
		o.one("open at Shutdown")
		equal(t, "main cause between the regions", stalls(t, 0, "--between=outer", "--min-gap=0", o.report).top("profiler", "throttled", "runnable", "running"), "gc_wait")
	})
}

// These two are programs built without the patches of gonvtx build.

func TestStrayStopInALibraryBuild(t *testing.T) {
	under(t, bothKinds(), func(t *testing.T, b tool) {
		o := b.play(t, "all", "stray-stop")
		atLeast(t, "cycles after the stop", len(o.wantEveryCycle()), 20)
		equal(t, "reason", o.one("dropped").reason(), "the program stopped the tracer")
		equal(t, "complete", stalls(t, 0, o.report).Complete, false)
	})
}

func TestTraceIntoAPipeInALibraryBuild(t *testing.T) {
	t.Parallel()
	o := tool{}.play(t, "all", "trace-pipe")
	o.wantWarnings("trace.Start was waiting for its own writer")
	equal(t, "cycles after it", len(o.wantEveryCycle()), 1)
}

func TestWarningOnABrokenPipe(t *testing.T) {
	t.Parallel()
	r, w, err := os.Pipe()
	check(t, err)
	r.Close()
	defer w.Close()
	cmd := exec.Command(scenario(t), "ending", "return")
	cmd.Env, cmd.Stderr = append(cmd.Environ(), "GO_NVTX_OUTPUT=/no/such/folder/run.json"), w
	check(t, cmd.Run())
}

// The reader never stalls for long, and would take a quarter of an hour.
func TestSlowReaderDoesNotHoldShutdown(t *testing.T) {
	t.Parallel()
	r, w, err := os.Pipe()
	check(t, err)
	defer r.Close()
	go func() {
		for _, err := r.Read(make([]byte, 1)); err == nil; _, err = r.Read(make([]byte, 16)) {
			time.Sleep(100 * time.Millisecond)
		}
	}()
	cmd := exec.Command(scenario(t), "ending", "return")
	cmd.Env, cmd.ExtraFiles = append(cmd.Environ(), "GO_NVTX_OUTPUT=/dev/fd/3", "GO_NVTX_CALLBACKS=all"), []*os.File{w}
	out, err := cmd.CombinedOutput()
	w.Close()
	check(t, err)
	contains(t, string(out), "its reader is too slow")
}

func TestReportSaysWhyRecordingStopped(t *testing.T) {
	t.Parallel()
	for want, j := range map[string]job{
		"size limit of 4 MiB": {args: []string{scenario(t), "load-messages", "100000"}, env: []string{"GO_NVTX_OUTPUT_LIMIT=4MiB"}},
		"file too large":      {args: []string{"/bin/sh", "-c", `ulimit -f 2000; exec "$0" load-messages 100000`, scenario(t)}},
	} {
		j.env = append(j.env, allCallbacks...)
		o := tool{}.profile(t, j)
		o.wantWarnings(want)
		found := stalls(t, 0, o.report)
		notes := strings.Join(found.Notes, " ")
		if contains(t, notes, want); found.Complete || strings.Contains(notes, "gonvtx.Shutdown") {
			t.Errorf("got complete %v and %q, want false, and no word of Shutdown", found.Complete, notes)
		}
	}
}

func TestOrphanKeepsItsParentsRecording(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	job{dir: dir, args: []string{scenario(t), "orphan"}, env: []string{"GO_NVTX_OUTPUT=run.json"}}.run(t)
	eventually(t, "the child", func() bool {
		_, err := os.Stat(filepath.Join(dir, "done"))
		return err == nil
	})
	equal(t, "the parent's marks", len(tool{}.read(t, filepath.Join(dir, "run.json")).named("parent")), 1)
	own, _ := filepath.Glob(filepath.Join(dir, "run.*.json"))
	equal(t, "recordings of the child", len(own), 1)
}

func TestFuncTellsNamesakesApart(t *testing.T) {
	t.Parallel()
	o := tool{}.play(t, "", "namesakes")
	const root = "github.com/gonvtx/gonvtx/e2e/testdata/scenario/"
	for _, name := range []string{root + "a/util.Load", root + "b/util.Load", "util.Store"} {
		o.one(name)
	}
}
