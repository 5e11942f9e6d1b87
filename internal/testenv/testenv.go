// Package testenv has what the tests of several packages share.
//
// It finds the outside programs that they need: nsys, CUPTI, sqlite3 and others. A test that lacks one is skipped,
// or fails on a machine that should have everything; see [Missing]. [FakeCUDA] stands in for a GPU, so no test needs
// one. [Export] unpacks the export of a real GPU run, and [SQL] reads or edits it. [Mutants] damages a parser's inputs.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/gonvtx/gonvtx/internal/tool/nsys"
)

// Missing skips the test, or fails it if GONVTX_TEST_ALL says that this
// machine has everything.
func Missing(t testing.TB, what, howToGet string) {
	t.Helper()
	if os.Getenv("GONVTX_TEST_ALL") != "" {
		t.Fatalf("%s is missing: %s", what, howToGet)
	}
	t.Skipf("needs %s: %s", what, howToGet)
}

// Program returns the path of a program that Debian has in a package of the same name.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name, "apt-get install "+name)
	}
	return path
}

// Versions are the releases of nsys that are always tested, oldest first.
var Versions = []string{"2024.3", "2025.3", "2026.1"}

var installed = sync.OnceValue(func() []nsys.Tool {
	tools, _ := nsys.All("")
	return tools
})

// AllVersions returns Versions, and any other that is installed.
func AllVersions() []string {
	versions := slices.Clone(Versions)
	for _, tool := range installed() {
		versions = append(versions, tool.Version())
	}
	slices.Sort(versions)
	return slices.Compact(versions)
}

// Nsys returns that release of nsys.
func Nsys(t testing.TB, version string) nsys.Tool {
	t.Helper()
	i := slices.IndexFunc(installed(), func(tool nsys.Tool) bool { return tool.Version() == version })
	if i < 0 {
		Missing(t, "nsys "+version, "run scripts/install-nsys "+version)
	}
	return installed()[i]
}

// Newest returns the last of Versions.
func Newest(t testing.TB) nsys.Tool {
	t.Helper()
	return Nsys(t, Versions[len(Versions)-1])
}

// Headers returns the include folder with NVIDIA's NVTX headers, which come with nsys.
func Headers(t testing.TB) string {
	t.Helper()
	return filepath.Join(filepath.Dir(Newest(t).Path), "nvtx", "include")
}

// Root returns the module's folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Run runs a command that must succeed, and returns its output.
func Run(t testing.TB, dir, name string, args ...string) string {
	t.Helper()
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}
