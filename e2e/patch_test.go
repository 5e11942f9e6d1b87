//go:build linux && cgo

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestPatchedStandardLibrary tests the Go that runs it, wherever that is installed.
func TestPatchedStandardLibrary(t *testing.T) {
	t.Parallel()
	source, err := os.ReadFile("testdata/sharer/main.go")
	check(t, err)
	dir := files{"go.mod": appMod, "main.go": string(source)}.write(t)

	binary, stderr := buildIn(t, dir, nil)
	equal(t, "messages", stderr, "")
	equal(t, "output", job{dir: dir, args: []string{binary}}.run(t).stdout, `patched true
wanted true
second profile refused true
wanted false
profile written true
tracing after a stray Stop true
second trace refused true
tracing after two Stops true
`)
	written, err := os.ReadFile(filepath.Join(dir, "trace.out"))
	check(t, err)
	equal(t, "the trace's start", string(written[:min(5, len(written))]), "go 1.")
	equal(t, "headers in the trace", strings.Count(string(written), " trace\x00\x00\x00"), 1)
}

func TestUnknownStandardLibraryIsLeftAlone(t *testing.T) {
	t.Parallel()
	root := goEnv(t, "GOROOT")
	if strings.HasPrefix(root, goEnv(t, "GOMODCACHE")) {
		t.Skip("the user can give no overlay of this GOROOT")
	}
	path := filepath.Join(root, "src", "runtime", "pprof", "pprof.go")
	original, err := os.ReadFile(path)
	check(t, err)
	source, err := os.ReadFile("testdata/sharer/main.go")
	check(t, err)
	dir := files{
		"go.mod": appMod, "main.go": string(source), "pprof.txt": strings.Replace(string(original), "hz = 100", "hz = 200", 1),
		"overlay.json": `{"Replace": {"` + path + `": "pprof.txt"}}`,
	}.write(t)
	binary, stderr := buildIn(t, dir, nil, "-overlay=overlay.json")
	equal(t, "messages", stderr, "")
	equal(t, "output", job{args: []string{binary}}.run(t).stdout, "patched false\n")
}
