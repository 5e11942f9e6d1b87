//go:build linux && cgo

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	vocabulary "github.com/gonvtx/gonvtx/internal/event"
)

func unruly(t *testing.T) string { return built(t, "unruly", "go", "build", "./testdata/unruly") }

func TestDeepRegionsAreKept(t *testing.T) {
	under(t, exactTools(), func(t *testing.T, b tool) {
		o := b.withHooks(t, unruly(t), "nest")
		o.wantCount("outer", 1)
		o.wantCount("level", 3000)
		notes := strings.Join(stalls(t, 0, o.report).Notes, " ")
		if strings.Contains(notes, "nsys warns") {
			t.Errorf("got the notes %q, want no warning of nsys's", notes)
		}
	})
}

func TestLeakedTasksAreCounted(t *testing.T) {
	t.Parallel()
	o := tool{}.withHooks(t, unruly(t), "leak")
	o.wantCount("request", 100)
	var lost uint64
	for _, e := range (tool{}).runtimeEvents(t, o.report) {
		if e.Kind == vocabulary.Dropped && e.Reason == vocabulary.DroppedAnnotations {
			lost += e.Events
		}
	}
	equal(t, "leaked tasks, written or counted", len(o.named("leaked"))+int(lost), 140_000)
	equal(t, "complete", stalls(t, 0, o.report).Complete, false)
}

func TestStoppedProcessIsNoGCStall(t *testing.T) {
	t.Parallel()
	o := tool{}.withHooks(t, unruly(t), "stop")
	found := stalls(t, 0, o.report)
	contains(t, strings.Join(found.Notes, " "), "was stopped")
	// The stop is inside a kernel now and then, and is no gap.
	const stop = int64(1400 * time.Millisecond)
	var known int64
	for cause, ns := range found.Totals {
		if cause != "unknown" {
			known += ns
		}
	}
	if awake := o.fact("length") - stop; known > awake {
		t.Errorf("got %v of known causes in %v, want no more than the %v for which it ran",
			time.Duration(known), found.Totals, time.Duration(awake))
	}
}

func TestFormatFollowsTheOutput(t *testing.T) {
	t.Parallel()
	report := fixture("gcstall")
	for _, c := range []struct {
		args          []string
		output, start string
	}{
		{[]string{"stalls", report}, "page.HTML", "<!doctype html"},
		{[]string{"stalls", report}, "found.json", "{"},
		{[]string{"stalls", report}, "idle.pprof", "\x1f\x8b"},
		{[]string{"stalls", report}, "found.txt", "the gpu"},
		{[]string{"stalls", "--format=json", report}, "page.html", "{"},
		{[]string{"diff", report, report}, "diff.json", "{"},
	} {
		path := filepath.Join(t.TempDir(), c.output)
		job{args: append(append([]string{command(t)}, c.args...), "-o", path)}.run(t)
		content, err := os.ReadFile(path)
		check(t, err)
		if start := string(content[:len(c.start)]); !strings.EqualFold(start, c.start) {
			t.Errorf("%v -o %s: got a file that starts with %q, want %q", c.args, c.output, start, c.start)
		}
	}
}

func TestExecGoesOnInTheSameReport(t *testing.T) {
	t.Parallel()
	// In the last script, the program's output has been taken by an earlier one.
	for script, wantKernels := range map[string]string{
		`"$0" exec`:            "[50]",
		`"$0" exec early`:      "[50 2]",
		`"$0" exec; "$0" exec`: "[50 50]",
	} {
		dir := t.TempDir()
		job{dir: dir, args: tool{}.profileArgs(t, anyShare, "sh", "--", "-c", script, unruly(t))}.run(t)
		others, err := filepath.Glob(filepath.Join(dir, "run.*.json"))
		check(t, err)
		var kernels []int
		for _, report := range append([]string{tool{}.reportIn(dir)}, others...) {
			kernels = append(kernels, len(tool{}.read(t, report).named("kernel")))
		}
		equal(t, script+": kernels in each report", fmt.Sprint(kernels), wantKernels)
	}
}
