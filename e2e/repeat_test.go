//go:build linux && cgo

package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// Under each tool, since nsys makes its own files.
func TestProfileCountWritesPrivateReports(t *testing.T) {
	under(t, bothKinds(), func(t *testing.T, b tool) {
		dir := t.TempDir()
		o := job{dir: dir, args: b.profileArgs(t, "--count=2", "-o=runs/", stepper(t), "--", "10")}.run(t)
		contains(t, o.stderr, "run 1 of 2", "run 2 of 2", "runs/ holds 2 runs")
		entries, err := os.ReadDir(filepath.Join(dir, "runs"))
		check(t, err)
		equal(t, "files", len(entries), 2)
		for _, entry := range entries {
			info, err := entry.Info()
			check(t, err)
			equal(t, "the mode of "+entry.Name(), info.Mode(), fs.FileMode(0o600))
		}
	})
}

func TestProfileCountLeavesNoOlderRuns(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	profile := func(status int, args ...string) string {
		args = slices.Concat([]string{"-o=runs"}, args, []string{stepper(t), "--", "1"})
		return job{dir: dir, args: tool{}.profileArgs(t, args...), status: status}.run(t).stderr
	}
	profile(0, "--count=2")
	contains(t, profile(2, "--count=1"), "holds runs already")
	profile(0, "--count=1", "--force")
	equal(t, "files", len(snapshot(t, dir)), 1)
	check(t, os.WriteFile(filepath.Join(dir, "runs", "mine.json"), nil, 0o666))
	contains(t, profile(2, "--count=1", "--force"), "mine.json")
	contains(t, profile(2, "--count=0"), "want a number of runs")
}

func TestForceKeepsTheOlderReportsOfARunThatFails(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, flags := range [][]string{{"-o=one"}, {"-o=runs", "--count=2"}} {
		profile := func(status int, script string) {
			args := slices.Concat(flags, []string{"--force", "sh", "--", "-c", script, stepper(t)})
			job{dir: dir, args: tool{}.profileArgs(t, args...), status: status}.run(t)
		}
		profile(0, `"$0" 1`)
		before := snapshot(t, dir)
		profile(7, "exit 7")
		wantUnchanged(t, dir, before)
		profile(0, `"$0" 2`)
		equal(t, "files after a run that succeeds", len(snapshot(t, dir)), len(before))
	}
}

func TestProfileCountStopsAtAFailure(t *testing.T) {
	t.Parallel()
	args := tool{}.profileArgs(t, "--count=3", "sh", "--", "-c", `"$0" 1; exit 7`, stepper(t))
	contains(t, job{args: args, status: 7}.run(t).stderr, "stopped at run 1 of 3")
}
