//go:build linux && cgo

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

// TestPatchedStandardLibrary tests the Go that runs it, wherever that is installed.
func TestPatchedStandardLibrary(t *testing.T) {
	t.Parallel()
	source, err := os.ReadFile("testdata/sharer/main.go")
	check(t, err)
	dir := files{"go.mod": appMod, "main.go": string(source)}.write(t)

	binary, stderr := buildIn(t, dir, nil)
	equal(t, "messages", stderr, "")
	o := tool{}.profile(t, job{dir: dir, args: []string{binary}, env: []string{"GO_NVTX_CALLBACKS=gc|sched", steadyCycles}})
	equal(t, "output", o.stdout, `goroutines 1 1 1
second profile refused true
flight recorded true true
second trace refused true
trace written true 1
the tracer's memory counts true
`)
	contains(t, testenv.Run(t, dir, "go", "tool", "pprof", "-raw", "cpu.pprof"), "Period: 2000000 Time")
}

func TestUnknownStandardLibraryIsLeftAlone(t *testing.T) {
	t.Parallel()
	root := goEnv(t, "GOROOT")
	if strings.HasPrefix(root, goEnv(t, "GOMODCACHE")) {
		t.Skip("the user can give no overlay of this GOROOT")
	}
	path := filepath.Join(root, "src", "runtime", "trace", "subscribe.go")
	original, err := os.ReadFile(path)
	check(t, err)
	changed := strings.Replace(string(original), "t.subscribers++", "t.subscribers += 1", 1)
	dir := files{
		"go.mod": appMod, "main.go": appStart + "func main() { runtime.GC(); fmt.Print() }\n", "subscribe.txt": changed,
		"overlay.json": `{"Replace": {"` + path + `": "subscribe.txt"}}`,
	}.write(t)
	binary, stderr := buildIn(t, dir, nil, "-overlay=overlay.json")
	contains(t, stderr, "patches of Go's standard library are left out (trace), because runtime/trace/subscribe.go is not the one")
	equal(t, "lines of messages", strings.Count(stderr, "\n"), 1)
	wantHooked(t, tool{}, 0, binary)
}

// A new release of Go may fit none of the patches. The README's first run must then come to the same verdict.
func TestVerdictStandsWithoutPatches(t *testing.T) {
	t.Parallel()
	report := filepath.Join(t.TempDir(), "run.json")
	args := []string{command(t), "profile", "--recorder", "-o", report, "./examples/gcstall", "--", "-steps=300"}
	o := job{dir: testenv.Root(), args: args, env: []string{"GO_NVTX_PATCHES=off"}}.run(t)
	contains(t, o.stderr, "patches of Go's standard library are left out", "Reuse the memory")
	d := diagnose(t, report)
	equal(t, "complete", d.Complete, true)
	contains(t, d.Verdict, "main.newBatch")
	wantSite(t, d.Sites, "assist", "main.newBatch", 0.9)
}

func TestBuildOfflineWithoutTheWallCallbacksModules(t *testing.T) {
	t.Parallel()
	// A module cache that has only what the library itself imports, and that nobody may write.
	cache := t.TempDir()
	version := testenv.Run(t, testenv.Root(), "go", "list", "-m", "-f", "{{.Path}}@{{.Version}}", "golang.org/x/sys")
	fill := []string{"GOMODCACHE=" + cache, "GOPROXY=file://" + goEnv(t, "GOMODCACHE") + "/cache/download", "GONOSUMDB=*"}
	job{args: []string{"go", "mod", "download", strings.TrimSpace(version)}, env: fill}.run(t)
	testenv.Run(t, "", "chmod", "-R", "a-w", cache)
	t.Cleanup(func() { testenv.Run(t, "", "chmod", "-R", "u+w", cache) })

	dir := files{"go.mod": appMod, "main.go": appStart + "func main() { runtime.GC(); fmt.Print() }\n"}.write(t)
	offline := []string{"GOMODCACHE=" + cache, "GOPROXY=off", "GOTOOLCHAIN=local", "PATH=" + goEnv(t, "GOROOT") + "/bin:" + os.Getenv("PATH")}
	binary, stderr := buildIn(t, dir, offline)
	contains(t, stderr, "left the wall callback out")
	wantHooked(t, tool{}, 0, binary)
}
