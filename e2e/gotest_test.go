//go:build linux && cgo

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// engine is a package whose tests know nothing of gonvtx. Its language version is older than generics.
var engine = files{
	"go.mod":                    "module example.com/app\ngo 1.16\n",
	"engine/engine.go":          "package engine\nimport \"runtime\"\nfunc Infer() { runtime.GC() }\n",
	"engine/testdata/input.txt": "from testdata",
	"engine/engine_test.go": `package engine
import ("flag"; "log"; "os"; "testing"; "time")
var how = flag.String("how", "pass", "")
func TestEnds(t *testing.T) {
	Infer()
	switch *how {
	case "fail": t.Fatal("planned")
	case "fatal": log.Fatal("planned")
	case "exit": os.Exit(0)
	case "panic": panic("planned")
	case "subtest": t.Run("a", func(t *testing.T) { t.Parallel(); t.Run("b", func(*testing.T) { panic("planned") }) })
	case "goroutine": go func() { panic("planned") }(); time.Sleep(time.Hour)
	case "timeout": time.Sleep(time.Hour)
	case "recovered": func() { defer func() { recover() }(); t.Run("a", func(*testing.T) {}); panic("planned") }(); Infer(); Infer()
	}
}
func BenchmarkInfer(b *testing.B) { for i := 0; i < b.N; i++ { Infer() } }
func BenchmarkNothing(b *testing.B) { b.ReportAllocs() }
func BenchmarkPanics(b *testing.B) { b.Run("a", func(b *testing.B) { Infer(); panic("planned") }) }
`,
	"engine/outside_test.go": `package engine_test
import ("fmt"; "os"; "testing"; "example.com/app/engine")
func TestReads(t *testing.T) { engine.Infer(); text, err := os.ReadFile("testdata/input.txt"); fmt.Println(string(text), err) }
`,
	"owner/main_test.go": `package owner_test
import ("os"; "runtime"; "testing")
func TestMain(m *testing.M) { m.Run(); runtime.GC(); os.Exit(3) }
func TestIt(*testing.T) {}
`,
	"bare/bare.go": "package bare",
}

// goTest runs gonvtx test in dir, and returns the path of the report too.
func (b tool) goTest(t *testing.T, dir string, status int, args ...string) (*outcome, string) {
	t.Helper()
	before, out := snapshot(t, dir), t.TempDir()
	line := b.profileArgs(t, append([]string{"-o", filepath.Join(out, "run")}, args...)...)
	line[1] = "test"
	o := job{dir: dir, args: line, status: status}.run(t)
	wantUnchanged(t, dir, before)
	return o, b.reportIn(out)
}

func wantWhole(t *testing.T, report string, cycles int) {
	t.Helper()
	found := stalls(t, 0, report)
	equal(t, "complete", found.Complete, true)
	atLeast(t, "cycles", found.Cycles, cycles)
}

func TestGoTest(t *testing.T) {
	dir := engine.write(t)
	under(t, bothKinds(), func(t *testing.T, b tool) {
		o, report := b.goTest(t, dir, 0, "./engine", "--", "-bench", "Infer|Nothing", "-benchtime=5x", "-run", "Reads", "-v", "-count", "2")
		equal(t, "runs of the test", strings.Count(o.stdout, "from testdata <nil>\n--- PASS: TestReads"), 2)
		contains(t, o.stdout, "BenchmarkInfer", " 0 B/op 0 allocs/op", "PASS")
		equal(t, "lines of ours on stdout", strings.Count(o.stdout, "gonvtx"), 0)
		wantWhole(t, report, 12)

		o, report = b.goTest(t, dir, 2, "./engine", "--", "-run=Ends", "-how", "subtest")
		contains(t, o.stderr, "panic: planned", "engine_test.go:11")
		wantWhole(t, report, 1)
	})
}

func TestGoTestEndings(t *testing.T) {
	t.Parallel()
	dir := engine.write(t)
	for _, c := range []struct {
		args           string
		status, cycles int
		prints         string
	}{
		{"./engine -- -how=fail", 1, 1, "--- FAIL: TestEnds"},
		{"./engine -- -how=fatal", 1, 1, "planned"},
		{"./engine -- -how=exit", 2, 1, "unexpected call to os.Exit(0)"},
		{"./engine -- -args -how=panic", 2, 1, "panic: planned"},
		{"./engine -- -how=goroutine", 2, 1, "panic: planned"},
		{"./engine -- -how=recovered -run Ends -cover", 0, 3, "coverage: 100.0%"},
		{"./engine -- -how=timeout -timeout 4s", 2, 1, "test timed out"},
		{"./engine -- -run ^$ -bench Panics", 2, 1, "panic: planned"},
		{"./owner", 3, 1, "PASS"},
		{"engine/engine.go engine/engine_test.go", 0, 1, "PASS"},
	} {
		o, report := tool{}.goTest(t, dir, c.status, strings.Fields(c.args)...)
		contains(t, o.stdout+o.stderr, c.prints)
		wantWhole(t, report, c.cycles)
	}
	for args, want := range map[string]string{
		"./bare": "no test files", "./...": "name one", "./engine -bench .": "go after --", "./engine -- -fuzz=X": "does not apply", "./engine -- -run": "needs a value",
	} {
		o, _ := tool{}.goTest(t, dir, 2, strings.Fields(args)...)
		contains(t, o.stderr, want)
	}
}

// gonvtx imports this package, so its tests cannot import gonvtx.
func TestGoTestOfADependencyOfOurs(t *testing.T) {
	t.Parallel()
	o, report := tool{}.goTest(t, t.TempDir(), 0, "text/tabwriter", "--", "-run=^Test$", "-v")
	contains(t, o.stdout, "--- PASS: Test")
	wantWhole(t, report, 0)
}

// With no package it takes the working folder's, and the tests' own profiles still work.
func TestGoTestDefaults(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(engine.write(t), "engine")
	o := job{dir: dir, args: []string{command(t), "test", "--recorder", "--", "-cpuprofile", "cpu.out", "-trace=trace.out"}}.run(t)
	contains(t, o.stderr, "wrote gonvtx-engine.test.json")
	wantWhole(t, filepath.Join(dir, "gonvtx-engine.test.json"), 2)
	for _, name := range []string{"cpu.out", "trace.out"} {
		info, err := os.Stat(filepath.Join(dir, name))
		check(t, err)
		above(t, "size of "+name, info.Size(), 0)
	}
}
