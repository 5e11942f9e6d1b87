//go:build linux && cgo

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

// These tests check that gonvtx build and gonvtx test keep what go build and go test give.

func TestEmbedGetsTheUsersFiles(t *testing.T) {
	t.Parallel()
	project := files{
		"go.mod":  appMod,
		"root.go": "package app\nimport \"embed\"\n//go:embed cmd\nvar Files embed.FS\n",
		"cmd/main.go": `package main
import ("embed"; "fmt"; "io/fs"; "runtime"; "example.com/app")
//go:embed *
var own embed.FS
func main() {
	runtime.GC()
	for _, files := range []embed.FS{own, app.Files} {
		fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
			if content, err := files.ReadFile(path); err == nil { fmt.Println(path, len(content)) }
			return err
		})
	}
}
`,
	}
	binary, _ := buildIn(t, project.write(t), nil, "./cmd")
	want := fmt.Sprintf("main.go %d\ncmd/main.go %[1]d\n", len(project["cmd/main.go"]))
	equal(t, "embedded files", wantHooked(t, tool{}, 0, binary).stdout, want)
}

func TestBuildLoadsAnOrdinaryPlugin(t *testing.T) {
	t.Parallel()
	dir := files{
		"go.mod":           appMod,
		"shared/shared.go": "package shared\nimport _ \"runtime/pprof\"\nimport _ \"runtime/trace\"\nvar Text string\n",
		"extra/extra.go": "package main\nimport \"example.com/app/shared\"\n" +
			"func init() { shared.Text = \"loaded\" }\n",
		"main.go": appStart + `import ("os"; "plugin"; "example.com/app/shared")
func main() { runtime.GC(); _, err := plugin.Open(os.Args[1]); fmt.Println(shared.Text, err) }
`,
	}.write(t)
	extra := filepath.Join(t.TempDir(), "extra.so")
	testenv.Run(t, dir, "go", "build", "-buildmode=plugin", "-o", extra, "./extra")
	binary, _ := buildIn(t, dir, nil)
	equal(t, "output", wantHooked(t, tool{}, 0, binary, extra).stdout, "loaded <nil>\n")
}

func TestBuildWithUnknownExitHooks(t *testing.T) {
	t.Parallel()
	root := goEnv(t, "GOROOT")
	if strings.HasPrefix(root, goEnv(t, "GOMODCACHE")) {
		t.Skip("go allows no overlay of this GOROOT")
	}
	if !*long {
		t.Skip("it compiles the standard library once more; run it with -long")
	}
	path := filepath.Join(root, "src", "internal", "runtime", "exithook", "hooks.go")
	original, err := os.ReadFile(path)
	check(t, err)
	dir := files{
		"go.mod":       appMod,
		"main.go":      appStart + "func main() { runtime.GC(); fmt.Print() }\n",
		"hooks.txt":    strings.Replace(string(original), "type Hook struct {", "type Hook struct { Name string;", 1),
		"overlay.json": `{"Replace": {"` + path + `": "hooks.txt"}}`,
	}.write(t)
	binary, stderr := buildIn(t, dir, nil, "-overlay=overlay.json")
	contains(t, stderr, "does not know this Go's exit hooks")
	wantHooked(t, tool{}, 0, binary)
}

func TestGoTestPassesWhatGoTestPasses(t *testing.T) {
	t.Parallel()
	report := filepath.Join(t.TempDir(), "run.json")
	args := []string{command(t), "test", "--recorder", "--callbacks=all,wall", "-o", report}
	args = append(args, "./testdata/guarded", "--", "-count=1")
	o := job{dir: ".", args: args, env: []string{"GOFLAGS=-short -v -count=3"}}.run(t)
	equal(t, "tests that passed", strings.Count(o.stdout, "--- PASS"), 4)
	wantWhole(t, report, 1)
}

func TestBubbleInAPlainBuild(t *testing.T) {
	t.Parallel()
	tests := built(t, "guarded.test", "go", "test", "-c", "./testdata/guarded")
	wantWhole(t, tool{}.withHooks(t, tests, "-test.run=Bubble|Shutdown").report, 1)
}
