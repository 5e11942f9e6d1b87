//go:build linux && cgo

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

func stepper(t *testing.T) string {
	return built(t, "stepper", command(t), "build", "./testdata/stepper")
}

func TestProfilesAtOnce(t *testing.T) {
	under(t, bothKinds(), func(t *testing.T, b tool) {
		dir, release := t.TempDir(), filepath.Join(t.TempDir(), "release")
		stdouts, outcomes := [2]watchedBuffer{}, [2]*outcome{}
		var wg sync.WaitGroup
		for i, steps := range []string{"10", "200"} {
			args := b.profileArgs(t, "-o=", "--force", stepper(t), "--", steps, release)
			wg.Go(func() { outcomes[i] = job{dir: dir, args: args, stdoutProgress: &stdouts[i], status: -1}.run(t) })
		}
		eventually(t, "both programs", func() bool { return stdouts[0].String() != "" && stdouts[1].String() != "" })
		contains(t, job{dir: dir, args: b.profileArgs(t, "-o=gonvtx-stepper", "--force", stepper(t)), status: 2}.run(t).stderr, "another gonvtx is writing")
		check(t, os.WriteFile(release, nil, 0o666))
		wg.Wait()
		var cycles [2]int
		for i, o := range outcomes {
			equal(t, "status", o.status, 0)
			cycles[i] = stalls(t, 0, filepath.Join(dir, wrote(t, o)[0])).Cycles
		}
		within(t, "cycles in the first report", cycles[0], 10, 199)
		atLeast(t, "cycles in the second", cycles[1], 200)
		equal(t, "files", len(snapshot(t, dir)), 2)
	})
}

// wrote returns the reports that the command announced.
func wrote(t *testing.T, o *outcome) []string {
	t.Helper()
	match := regexp.MustCompile(`(?m)^gonvtx: wrote (.*)$`).FindStringSubmatch(o.stderr)
	if match == nil {
		t.Fatalf("got no report, want one:\n%s", o.stderr)
	}
	return strings.Split(match[1], ", ")
}

func TestProfileScript(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, force := range []string{"--force=false", "--force"} {
		o := job{dir: dir, args: tool{}.profileArgs(t, force, "sh", "--", "-c", `"$0" 10; "$0" 200`, stepper(t))}.run(t)
		reports := wrote(t, o)
		if len(reports) != 2 {
			t.Fatalf("%s: got the reports %q, want two", force, reports)
		}
		equal(t, "the first report", reports[0], "run.json")
		within(t, "its cycles", stalls(t, 0, filepath.Join(dir, reports[0])).Cycles, 10, 199)
		atLeast(t, "cycles in the second", stalls(t, 0, filepath.Join(dir, reports[1])).Cycles, 200)
		contains(t, o.stderr, "== "+reports[0], "== "+reports[1], "== all 2 together")
	}
	o := job{args: tool{}.profileArgs(t, "--between=step", "sh", "--", "-c", `"$0" 0; "$0" 10`, stepper(t))}.run(t)
	contains(t, o.stderr, ".html "+wrote(t, o)[1]) // the page that is suggested is of the one with work
}

func TestProfileGate(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		script, budget string
		status         int
		says           string
	}{
		{`"$0" 20`, "100%", 0, "wrote"},
		{`"$0" 20`, "0.1%", 1, "over the budget"},
		{`"$0" 20; exit 7`, "0.1%", 7, "over the budget"},
		{`true`, "100%", 2, "no report to check"},
	} {
		args := tool{}.profileArgs(t, "--between=step", "--fail-over", c.budget, "sh", "--", "-c", c.script, stepper(t))
		contains(t, job{args: args, status: c.status}.run(t).stderr, c.says)
	}
}

// The commands that profile suggests are run as they are printed.
func TestProfileNextSteps(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	o := job{dir: dir, args: tool{}.profileArgs(t, "-o", "-it's", "--between=step", "--callbacks=all,wall", stepper(t), "--", "50")}.run(t)
	commands := regexp.MustCompile(`(?m)(?:^  |open it with: )((?:gonvtx stalls|go tool pprof) .*)$`).FindAllStringSubmatch(o.stderr, -1)
	equal(t, "suggested commands", len(commands), 3)
	for _, c := range commands {
		line := strings.ReplaceAll(c[1], "-http=:", "-top")
		out := job{dir: dir, args: []string{"sh", "-c", line}, env: []string{"PATH=" + filepath.Dir(command(t)) + ":" + os.Getenv("PATH")}}.run(t).stdout
		if strings.Contains(line, "pprof") {
			contains(t, out, "main.main") // in the idle time too, as --between is remembered
		}
	}
	for _, ext := range []string{".json", ".html", ".pprof", ".wall.pprof"} {
		above(t, "size of "+ext, len(snapshot(t, dir)["-it's"+ext]), 0)
	}
}

func TestProfileOutlivesItsStderr(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	closed, stderr, err := os.Pipe()
	check(t, err)
	closed.Close()
	defer stderr.Close()
	args := tool{}.profileArgs(t, stepper(t), "--", "1")
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Stderr = dir, stderr
	check(t, cmd.Run())
	equal(t, "files", len(snapshot(t, dir)), 1)
	wantWhole(t, tool{}.reportIn(dir), 1)
}

func TestProfileMaxSize(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	o := job{dir: dir, args: tool{}.profileArgs(t, "--max-size=128KiB", stepper(t), "--", "1000")}.run(t)
	within(t, "the recording's size", len(snapshot(t, dir)["run.json"]), 1, 128<<10)
	contains(t, o.stderr, "limit")
}

func TestProfileWithoutCgo(t *testing.T) {
	t.Parallel()
	testenv.Newest(t)
	source := files{"go.mod": appMod, "pure/main.go": appPrinting("", `"pure"`), "both/main.go": appPrinting("", "says"),
		"both/pure.go": "//go:build !cgo\npackage main\nconst says = 1", "both/c.go": "package main\nimport \"C\"\nconst says = 2",
		"broken/main.go": appPrinting("", `"broken"`), "broken/c.go": "package main\n// #include <missing.h>\nimport \"C\"",
	}
	dir, off := source.write(t), []string{"CGO_ENABLED=0"}
	binary, _ := buildIn(t, dir, off, "./pure")
	for _, c := range []struct {
		target, env, prints, ext string
		says                     []string
	}{
		{"./both", "", "2", ".nsys-rep", []string{"in a build with CGO_ENABLED=1", "built from other files: example.com/app/both"}},
		{"./broken", "", "broken", ".json", []string{"sees no GPU work", "does not build", "missing.h"}},
		{"./pure", "CC=no-such-cc", "pure", ".json", []string{"sees no GPU work", `no C compiler ("no-such-cc"`}},
		{binary, "", "pure", ".json", []string{"sees no GPU work", "was built with CGO_ENABLED=0", "give gonvtx profile its package"}},
	} {
		out := t.TempDir()
		o := job{dir: dir, env: append(strings.Fields(c.env), off...), args: []string{command(t), "profile", "-o", filepath.Join(out, "run"), c.target}}.run(t)
		equal(t, "output", o.stdout, c.prints+"\n")
		contains(t, o.stderr, c.says...)
		wantWhole(t, filepath.Join(out, "run"+c.ext), 1)
		equal(t, "files", len(snapshot(t, out)), 1)
	}
}

func TestDoctorPassesOver(t *testing.T) {
	t.Parallel()
	script := func(version string) string {
		return fmt.Sprintf("#!/bin/sh\necho NVIDIA Nsight Systems version %s.1\n", version)
	}
	const host = "/nsight-compute-1/host/"
	source := files{
		"bin/nsys":                             script("2030.2"),
		"old" + host + "target-linux-x64/nsys": script("2030.1"), "old" + host + "desktop/QdstrmImporter": "#!/bin/sh\n",
		"new" + host + "target-linux-x64/nsys": script("2030.3"), "new" + host + "desktop/QdstrmImporter": "#!/bin/sh\n",
		"raw" + host + "target-linux-x64/nsys": script("2030.4"),
		"lib" + host + "target-linux-x64/nsys": script("2030.5"), "lib" + host + "desktop/QdstrmImporter": "#!/bin/sh\necho libdw.so.1 not found; exit 127\n",
		"bad" + host + "target-linux-x64/nsys": "#!/bin/sh\necho wrong machine; exit 1\n",
	}
	dir := source.write(t)
	for name := range source {
		check(t, os.Chmod(filepath.Join(dir, name), 0o777))
	}
	out := job{args: []string{command(t), "doctor"}, env: []string{"GONVTX_NSYS_DIR=" + dir, "PATH=" + filepath.Join(dir, "bin")}}.run(t).stdout
	contains(t, out, "ok nsys 2030.2", "ok passed over 2030.1", "which is older", "!! passed over 2030.3", "the one on PATH comes first",
		"2030.4 at", "QdstrmImporter is missing", "does not start: libdw.so.1 not found", `is not a working nsys: --version gave "wrong machine"`)
}
