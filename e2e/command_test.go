//go:build linux && cgo

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

type findings struct {
	Verdict  string
	Version  int
	Source   string
	Complete bool
	Notes    []string
	Cycles   int `json:"gc_cycles"`
	Totals   map[string]int64
	Gaps     []struct {
		Duration int64 `json:"duration_ns"`
		Causes   map[string]int64
	}
}

// top returns the largest cause other than those given.
func (f findings) top(except ...string) (top string) {
	for cause, ns := range f.Totals {
		if ns > f.Totals[top] && !slices.Contains(except, cause) {
			top = cause
		}
	}
	return top
}

func stalls(t *testing.T, status int, args ...string) (f findings) {
	t.Helper()
	o := job{args: append([]string{command(t), "stalls", "--format", "json"}, args...), status: status}.run(t)
	check(t, json.Unmarshal([]byte(o.stdout), &f))
	equal(t, "version", f.Version, 1)
	for _, gap := range f.Gaps {
		left := gap.Duration
		for _, ns := range gap.Causes {
			left -= ns
		}
		equal(t, "time with no cause", left, 0)
	}
	return f
}

// profileArgs returns the command line that profiles with b into the report "run".
func (b tool) profileArgs(t *testing.T, args ...string) []string {
	choice := "--recorder"
	if !b.isRecorder() {
		choice = "--nsys=" + b.nsys.Path
	}
	return append([]string{command(t), "profile", choice, "-o", "run"}, args...)
}

func (b tool) reportIn(dir string) string {
	return filepath.Join(dir, map[bool]string{true: "run.json", false: "run.nsys-rep"}[b.isRecorder()])
}

// withoutNsys is an environment in which the command finds no nsys, unless the machine has one in /opt or /usr.
func withoutNsys(t *testing.T) []string { return []string{"GONVTX_NSYS_DIR=" + t.TempDir()} }

func TestQuickStart(t *testing.T) {
	t.Parallel()
	run := func(t *testing.T, env []string) *outcome {
		args := []string{"go", "run", "./cmd/gonvtx", "profile", "-o", filepath.Join(t.TempDir(), "run"), "./examples/gcstall", "--", "-steps=300"}
		o := job{dir: testenv.Root(), args: args, env: env}.run(t)
		contains(t, o.stdout, "300 kernels in")
		contains(t, o.stderr, "Idle time by cause", "Reuse the memory", "main.newBatch", "gonvtx: wrote")
		return o
	}
	t.Run("nsys", func(t *testing.T) {
		testenv.Newest(t)
		contains(t, run(t, nil).stderr, "profiling with nsys")
	})
	t.Run("recorder", func(t *testing.T) {
		if o := run(t, withoutNsys(t)); !strings.Contains(o.stderr, "profiling with nsys") {
			contains(t, o.stderr, "built-in recorder", "no nsys was found")
		}
	})
}

func TestProfileIsTransparent(t *testing.T) {
	under(t, everyTool(), func(t *testing.T, b tool) {
		binary := built(t, "echo", command(t), "build", "./testdata/echo")
		dir := filepath.Join(t.TempDir(), "100%p of it")
		check(t, os.Mkdir(dir, 0o777))
		args := []string{"a b", "", "$HOME", "'\"", "%p", "--help", "*", "\\n"}
		j := job{dir: dir, args: b.profileArgs(t, append([]string{binary, "--"}, args...)...), stdin: "from stdin\x00", status: 7}
		o := j.run(t)
		equal(t, "stdout", o.stdout, fmt.Sprintf("%q\nfrom stdin\x00", args))
		contains(t, o.stderr, "to stderr", "no GPU work", "wrote run.")
		equal(t, "complete", stalls(t, 0, b.reportIn(dir)).Complete, true)

		before := snapshot(t, dir)
		equal(t, "files left", len(before), 1)
		j.status = 2
		contains(t, j.run(t).stderr, "exists", "--force")
		wantUnchanged(t, dir, before)
	})
}

func TestProfileNamesReports(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, c := range [][2]string{{"--force=false", "gonvtx-threads.json"}, {"--force=false", "gonvtx-threads-2.json"}, {"--force", "gonvtx-threads.json"}} {
		contains(t, job{dir: dir, args: []string{command(t), "profile", "--recorder", c[0], example(t, "threads")}}.run(t).stderr, "wrote "+c[1])
	}
}

func TestProfileSignals(t *testing.T) {
	under(t, []string{"2024.3", "2026.1", recorder}, func(t *testing.T, b tool) {
		hooked := built(t, "server", command(t), "build", "./testdata/server")
		plain := built(t, "plain-server", "go", "build", "./testdata/server")
		for _, c := range []struct {
			binary, mode string
			signal       syscall.Signal
			status       int
		}{
			{hooked, "graceful", syscall.SIGINT, 5},
			{hooked, "abrupt", syscall.SIGTERM, 143},
			{plain, "graceful", syscall.SIGTERM, 5},
		} {
			dir, stdout := t.TempDir(), new(watchedBuffer)
			o := job{dir: dir, args: b.profileArgs(t, c.binary, "--", c.mode), status: c.status, stdoutProgress: stdout, started: func(p *os.Process) {
				defer p.Signal(c.signal)
				eventually(t, "the server", func() bool { return strings.Contains(stdout.String(), "\n") })
				response, err := http.Get(strings.TrimSpace(stdout.String()))
				check(t, err)
				response.Body.Close()
			}}.run(t)
			equal(t, "its own shutdown ran", strings.Contains(o.stdout, "goodbye"), c.mode == "graceful")
			if c.binary == plain {
				contains(t, o.stderr, "no gonvtx hooks", "gonvtx build")
				_, err := os.Stat(b.reportIn(dir))
				equal(t, "has a report", err == nil, !b.isRecorder())
			} else if found := stalls(t, 0, b.reportIn(dir)); !found.Complete || found.Cycles == 0 {
				t.Errorf("%s on %v: %+v", c.mode, c.signal, found)
			}
		}
	})
}

func TestProfileGofmt(t *testing.T) {
	under(t, bothKinds(), func(t *testing.T, b tool) {
		dir, goroot := t.TempDir(), strings.TrimSpace(testenv.Run(t, "", "go", "env", "GOROOT"))
		o := job{dir: dir, args: b.profileArgs(t, "cmd/gofmt", "--", "-l", filepath.Join(goroot, "src", "net"))}.run(t)
		contains(t, o.stderr, "by goroutine")
		if found := stalls(t, 0, b.reportIn(dir)); !found.Complete || found.Source != "trace" || found.Cycles < 3 {
			t.Errorf("%+v", found)
		}
	})
}

func TestProfileNsysFlags(t *testing.T) {
	under(t, []string{"2026.1"}, func(t *testing.T, b tool) {
		dir := t.TempDir()
		job{dir: dir, args: b.profileArgs(t, "--nsys-flag=--duration=2", "--nsys-flag=--kill=sigterm", "--nsys-flag=-t", "--nsys-flag=nvtx", scenario(t), "--", "steady", "never"), status: -1}.run(t)
		above(t, "cycles", stalls(t, 0, b.reportIn(dir)).Cycles, 0)
		contains(t, job{args: b.profileArgs(t, "--nsys-flag=--bogus", scenario(t)), status: 2}.run(t).stderr, "nsys did not start the program", "bogus")
	})
}

func TestUsage(t *testing.T) {
	t.Parallel()
	for _, args := range []string{"--help", "help stalls", "profile -h", "test --help", "build --help", "doctor --help"} {
		contains(t, job{args: append([]string{command(t)}, strings.Fields(args)...)}.run(t).stdout, "Usage:", "Examples:")
	}
	dir := files{"text": "hello", "empty": "", "other.json": `{"a": 1}`}.write(t)
	for args, want := range map[string]string{
		"": "Usage:", "stall": "unknown command", "stalls": "name one report", "stalls none": "no such file", "stalls .": "is a folder",
		"stalls text": "not an nsys report", "stalls empty": "is empty", "stalls other.json": "not a gonvtx recording",
		"stalls --format xml text": "text, json and html", "stalls --min-gap 5 text": "such as 100us", "stalls --fail-over 5 text": "such as 5%",
		"stalls -o text text": "would overwrite", "profile": "name a package", "profile . -port 80": "after --", "profile . extra": "after --",
		"profile text": "neither a package nor a program", "profile --nsys /bin/true /bin/true": "not a working nsys",
		"profile --recorder -o /none/run /bin/true": "cannot write", "profile --recorder --nsys-flag=-x /bin/true": "do not apply",
		"profile --delay soon .": "such as 500ms", "profile --duration=-1s .": "such as 500ms", "profile --max-size 1GB .": `--max-size="1GB" is not`,
	} {
		contains(t, job{dir: dir, args: append([]string{command(t)}, strings.Fields(args)...), status: 2}.run(t).stderr, want)
	}
}

func TestDoctor(t *testing.T) {
	under(t, everyNsys(), func(t *testing.T, b tool) {
		out := job{args: []string{command(t), "doctor", "--nsys", b.nsys.Path}}.run(t).stdout
		contains(t, out, "ok Go go1.", "ok cgo", "ok nsys "+b.nsys.Version(), "ok NVTX yes", "ok saved at exit yes", "GPU driver")
		contains(t, out, map[bool]string{true: "ok deferred events yes", false: "fix: install nsys 2025.2"}[b.exact()])
	})
	out := job{args: []string{command(t), "doctor", "--nsys=/none"}, env: []string{"PATH=/none"}}.run(t).stdout
	contains(t, out, "!! Go", "fix: install Go", "!! nsys")
	out = job{args: []string{command(t), "doctor", "--nsys=/none"}, env: []string{"CGO_ENABLED=0"}}.run(t).stdout
	contains(t, out, "ok Go", "!! cgo")
}

// TestStallsInputs reads what each tool writes, and what is left of it in lesser forms.
func TestStallsInputs(t *testing.T) {
	under(t, everyTool(), func(t *testing.T, b tool) {
		o := b.profile(t, job{args: []string{example(t, "planted"), "-cause=forced", "-steps=10"}, env: []string{"GO_NVTX_CALLBACKS=all"}})
		dir := filepath.Dir(o.report)
		renamed := filepath.Join(dir, "what is it? #1")
		check(t, os.Rename(o.report, renamed))
		before := snapshot(t, dir)
		// The command links the library, which must not start recording over its input.
		job{args: []string{command(t), "stalls", renamed}, env: []string{"GO_NVTX_OUTPUT=" + renamed}}.run(t)
		wantUnchanged(t, dir, before)
		if !b.exact() {
			found := stalls(t, 2, "--fail-over=5%", renamed)
			equal(t, "source and cause", found.Source+" "+found.top(), "metrics unknown")
			contains(t, strings.Join(found.Notes, " "), "nsys 2025.2")
			return
		}
		found := stalls(t, 1, "--fail-over=5%", renamed)
		equal(t, "source, cause and completeness", fmt.Sprint(found.Source, " ", found.top(), " ", found.Complete), "trace gc_wait true")
		// --min-gap hides the gaps from the reader, and not from the gate.
		equal(t, "gaps over an hour", len(stalls(t, 1, "--fail-over=5%", "--min-gap=1h", renamed).Gaps), 0)
		if b.isRecorder() {
			return
		}
		check(t, os.Rename(renamed, o.report))
		testenv.Run(t, dir, b.nsys.Path, "export", "--type=sqlite", "--output=bare.sqlite", o.report)
		bare := stalls(t, 0, filepath.Join(dir, "bare.sqlite"))
		equal(t, "gaps and cycles without payloads", [2]int{len(bare.Gaps), bare.Cycles}, [2]int{len(found.Gaps), found.Cycles})
		equal(t, "cause without payloads", bare.top(), "unknown")
		contains(t, strings.Join(bare.Notes, " "), "--include-json=true")
	})
}
