package gonvtx_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

// Every module in go.mod enters the module graph of a program that imports
// gonvtx, even one that only the command needs, and go then takes the higher of
// their version and ours. The command cannot have a go.mod of its own: go install
// refuses a replace directive, and the command embeds the library beside it. So
// go.mod requires the lowest version of each module that has what gonvtx needs.

// requirements returns the paths of the modules that go.mod names.
func requirements(t *testing.T) []string {
	var paths []string
	for line := range strings.Lines(testenv.Run(t, "", "go", "mod", "graph")) {
		requirement, isOurs := strings.CutPrefix(line, module+" ")
		path, _, _ := strings.Cut(requirement, "@")
		if isOurs && path != "go" && path != "toolchain" {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		t.Fatal("go mod graph shows no requirements")
	}
	return paths
}

// What our requirements require in turn must not reach a user's graph at all.
func TestUsersVersionsStay(t *testing.T) {
	theirs := []string{
		"github.com/google/pprof v0.0.0-20240227163752-401108e1b7e7",
		"golang.org/x/mod v0.27.0",
		"golang.org/x/sys v0.22.0",
	}
	dir := t.TempDir()
	goMod := fmt.Sprintf("module example.com/app\ngo 1.26.0\nrequire (\n%s\n)\n", strings.Join(theirs, "\n"))
	err := os.WriteFile(filepath.Join(dir, "go.mod"), []byte(goMod), 0o666)
	if err != nil {
		t.Fatal(err)
	}
	versions := func() map[string]string {
		found := map[string]string{}
		const format = "version {{.Path}} {{.Version}}"
		for line := range strings.Lines(testenv.Run(t, dir, "go", "list", "-mod=mod", "-m", "-f", format, "all")) {
			fields := strings.Fields(line)
			if len(fields) == 3 && fields[0] == "version" {
				found[fields[1]] = fields[2]
			}
		}
		return found
	}
	before := versions()
	testenv.Run(t, dir, "go", "mod", "edit", "-require="+module+"@v0.0.0", "-replace="+module+"="+testenv.Root())
	after := versions()

	for path, version := range before {
		if after[path] != version {
			t.Errorf("requiring gonvtx raises %s from %s to %s", path, version, after[path])
		}
	}
	ours := append(requirements(t), module)
	for path := range after {
		if before[path] == "" && !slices.Contains(ours, path) {
			t.Errorf("requiring gonvtx adds %s, which is not in its go.mod", path)
		}
	}
}
