//go:build linux && cgo

package e2e

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/testenv"
	"github.com/gonvtx/gonvtx/internal/tool/nsys"
)

var (
	long   = flag.Bool("long", false, "run the load tests at full size, and the ten-minute ones")
	binDir string
	builds sync.Map // name to func() error
)

func TestMain(m *testing.M) {
	// nsys spends most of a short run waiting.
	flag.Set("test.parallel", "4")
	// Each test here builds programs and runs them.
	if flag.Parse(); testing.Short() {
		return
	}
	// Under nohup, or in a shell's background, the programs that tests start would inherit
	// these signals as ignored. A signal that has a handler here has its default in them.
	for _, ignored := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(ignored) {
			signal.Notify(make(chan os.Signal, 1), ignored)
		}
	}
	var err error
	if binDir, err = os.MkdirTemp("", "gonvtx-e2e-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir)
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "GO_NVTX_") || strings.HasPrefix(name, "NVTX_") {
			os.Unsetenv(name)
		}
	}
	os.Setenv("GONVTX_CACHE", filepath.Join(binDir, "exports"))
	m.Run()
}

// built runs a compiler once for each name, and returns the path of its output.
func built(t *testing.T, name string, command ...string) string {
	t.Helper()
	path := filepath.Join(binDir, name)
	build, _ := builds.LoadOrStore(name, sync.OnceValue(func() error {
		args := slices.Insert(slices.Clone(command[1:]), len(command)-2, "-o", path)
		if out, err := exec.Command(command[0], args...).CombinedOutput(); err != nil {
			return fmt.Errorf("building %s: %v\n%s", name, err, out)
		}
		return nil
	}))
	if err := build.(func() error)(); err != nil {
		t.Fatal(err)
	}
	return path
}

// scenario is built with the race detector if the tests are.
func scenario(t *testing.T) string {
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	return built(t, "scenario", "go", "build", fmt.Sprint("-race=", race), "./testdata/scenario")
}

// command builds one program with the command before it returns it. Otherwise
// parallel tests would each compile the patched standard library.
func command(t *testing.T) string {
	path := built(t, "gonvtx", "go", "build", "../cmd/gonvtx")
	built(t, "first", path, "build", "./testdata/pacing")
	return path
}

func example(t *testing.T, name string) string {
	return built(t, name, "go", "build", "../examples/"+name)
}

func neighbourLibrary(t *testing.T) string {
	return built(t, "neighbour.so", "gcc", "-shared", "-fPIC", "-I"+testenv.Headers(t), "testdata/neighbour.c")
}

// A tool records a run: a version of nsys, or the recorder.
type tool struct{ nsys *nsys.Tool }

const recorder = "recorder"

func (b tool) isRecorder() bool { return b.nsys == nil }

// exact reports whether it takes deferred events.
func (b tool) exact() bool { return b.isRecorder() || b.nsys.Version() >= "2025.2" }

// stylesDeferred reports whether deferred events keep their colour and category.
func (b tool) stylesDeferred() bool { return b.isRecorder() || b.nsys.Version() >= "2025.4" }

// Sets of tools to test under.
var (
	everyNsys  = testenv.AllVersions
	everyTool  = func() []string { return append(everyNsys(), recorder) }
	exactTools = func() []string { return slices.DeleteFunc(everyTool(), func(v string) bool { return v < "2025.2" }) }
	bothKinds  = func() []string { return []string{"2026.1", recorder} }
)

// under runs test under each of the tools, in parallel.
func under(t *testing.T, names []string, test func(*testing.T, tool)) {
	t.Parallel()
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, toolNamed(t, name))
		})
	}
}

func toolNamed(t *testing.T, name string) tool {
	if name == recorder {
		return tool{}
	}
	return tool{new(testenv.Nsys(t, name))}
}

// A job is a program to run.
type job struct {
	dir            string
	args, env      []string
	nsysFlags      []string
	stdin          string
	status         int // that it must end with; -1 for any
	started        func(*os.Process)
	stdoutProgress *watchedBuffer
}

// An outcome is what a job did.
type outcome struct {
	t              *testing.T
	stdout, stderr string
	status         int
	report         string // the path, if it was profiled
	timeline
}

// A watchedBuffer can be read while a process writes to it.
type watchedBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *watchedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *watchedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}

// tempDir keeps the versions of nsys apart. When different ones run at once with
// one temporary folder, some runs record nothing, from C programs too.
func (j job) tempDir(t *testing.T) string {
	version := testenv.Versions[len(testenv.Versions)-1]
	if match := versionInPath.FindStringSubmatch(strings.Join(j.args, " ")); match != nil {
		version = match[1]
	}
	dir := filepath.Join(binDir, "tmp-"+version)
	check(t, os.MkdirAll(dir, 0o777))
	return dir
}

var versionInPath = regexp.MustCompile(`(20\d\d\.\d)\S*/nsys\b`)

func (j job) run(t *testing.T) *outcome {
	t.Helper()
	o := j.runOnce(t)
	// On a busy machine nsys can lose a race with its own launcher. gonvtx profile starts it again too.
	for try := 1; try < nsys.StartTries && j.neverBegan(o); try++ {
		t.Logf("nsys gave up before the program began, and is started again: %s", o.stderr)
		o = j.runOnce(t)
	}
	if o.status != j.status && j.status >= 0 {
		t.Fatalf("%s: exit status %d, want %d\n%.3000s\n%.6000s", strings.Join(j.args, " "), o.status, j.status, o.stdout, o.stderr)
	}
	return o
}

// neverBegan reports whether the job is an nsys profile that captured nothing. Once it has
// run the program, nsys names its files on stdout, however the program ended.
func (j job) neverBegan(o *outcome) bool {
	return filepath.Base(j.args[0]) == "nsys" && j.args[1] == "profile" && o.stdout == ""
}

func (j job) runOnce(t *testing.T) *outcome {
	t.Helper()
	// The limit is for a job that hangs. One that builds the standard library can take minutes.
	limit := 10 * time.Minute
	if *long {
		limit = 20 * time.Minute
	}
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, j.args[0], j.args[1:]...)
	stdout, stderr := cmp.Or(j.stdoutProgress, new(watchedBuffer)), new(watchedBuffer)
	cmd.Dir, cmd.WaitDelay = cmp.Or(j.dir, t.TempDir()), time.Second
	cmd.Env = append(append(cmd.Environ(), "TMPDIR="+j.tempDir(t)), j.env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(j.stdin), stdout, stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if j.started != nil {
		j.started(cmd.Process)
	}
	cmd.Wait()
	o := &outcome{t: t, stdout: stdout.String(), stderr: stderr.String(), status: cmd.ProcessState.ExitCode()}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		o.status = 128 + int(status.Signal())
	}
	return o
}

func (b tool) profile(t *testing.T, j job) *outcome {
	t.Helper()
	report := filepath.Join(t.TempDir(), "run")
	if b.isRecorder() {
		report += ".json"
		j.env = append(j.env, "GO_NVTX_OUTPUT="+report)
	} else {
		report += ".nsys-rep"
		flags := j.nsysFlags
		if !slices.ContainsFunc(flags, func(f string) bool { return strings.HasPrefix(f, "--trace") || f == defaultTraceSet }) {
			flags = append(flags, "--trace=nvtx", "--sample=none", "--cpuctxsw=none")
		}
		j.args = slices.Concat([]string{b.nsys.Path, "profile", "--output=" + report}, flags, j.args)
	}
	o := j.run(t)
	if _, err := os.Stat(report); err != nil || strings.Contains(o.stdout+o.stderr, "Errors occurred while processing") {
		t.Fatalf("the report is missing or could not be imported:\n%s\n%s", o.stdout, o.stderr)
	}
	o.report, o.timeline = report, b.read(t, report)
	return o
}

// defaultTraceSet is a harmless flag that makes profile leave nsys's defaults alone.
const defaultTraceSet = "--stats=false"

// play profiles a scenario that must succeed.
func (b tool) play(t *testing.T, callbacks string, args ...string) *outcome {
	t.Helper()
	return b.profile(t, job{args: append([]string{scenario(t)}, args...), env: []string{"GO_NVTX_CALLBACKS=" + callbacks}})
}

func (o *outcome) facts() map[string]int64 {
	facts := map[string]int64{}
	for line := range strings.Lines(o.stdout) {
		if _, rest, ok := strings.Cut(line, "fact "); ok {
			name, value, _ := strings.Cut(strings.TrimSpace(rest), " ")
			facts[name], _ = strconv.ParseInt(value, 10, 64)
		}
	}
	return facts
}

func (o *outcome) fact(name string) int64 {
	o.t.Helper()
	value, ok := o.facts()[name]
	if !ok {
		o.t.Fatalf("the program did not report %s:\n%s\n%s", name, o.stdout, o.stderr)
	}
	return value
}

func (o *outcome) wantFacts(want map[string]int64) {
	o.t.Helper()
	for name, value := range want {
		equal(o.t, name, o.fact(name), value)
	}
}

// wantWarnings checks that the library printed just these lines, given by a part of each.
func (o *outcome) wantWarnings(parts ...string) {
	o.t.Helper()
	var lines []string
	for line := range strings.Lines(o.stderr) {
		if strings.HasPrefix(line, "gonvtx: ") {
			lines = append(lines, line)
		}
	}
	if !slices.EqualFunc(lines, parts, strings.Contains) {
		o.t.Errorf("warnings %q, want ones with %q", lines, parts)
	}
}

// one returns the only event with that message.
func (o *outcome) one(message string) event {
	o.t.Helper()
	found := o.named(message)
	if len(found) != 1 {
		o.t.Fatalf("%d events named %.60q, want 1\n%s", len(found), message, o.stderr)
	}
	return found[0]
}

func (o *outcome) wantCount(message string, want int) {
	o.t.Helper()
	equal(o.t, fmt.Sprintf("events named %q", message), len(o.named(message)), want)
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
