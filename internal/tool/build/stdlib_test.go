package build

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestPatchesCheckTheSource(t *testing.T) {
	settings, err := queryOne[goSettings](&goCommand{ctx: t.Context()}, "env", "-json", "GOROOT")
	if err != nil {
		t.Fatal(err)
	}
	settings.GOMODCACHE = t.TempDir()
	for _, c := range []struct {
		name, old, new string
		want           [2]bool // whether each patch applies
	}{
		{"as it is", "", "", [2]bool{true, true}},
		{"another comment", "// Double-check.", "// Check again.", [2]bool{true, true}},
		{"another function", "func Lookup(", "func Find(", [2]bool{true, true}},
		{"another rate", "const hz = 100", "const hz = 250", [2]bool{true, false}},
		{"another count of subscribers", "t.subscribers--", "t.subscribers -= 2", [2]bool{false, true}},
		{"not Go", "\nimport (", "\nimport ((", [2]bool{false, false}},
	} {
		read := func(path string) ([]byte, error) {
			source, err := os.ReadFile(path)
			return bytes.ReplaceAll(source, []byte(c.old), []byte(c.new)), err
		}
		for i, p := range patches[:len(c.want)] {
			patched, err := p.apply(settings, read)
			if got := err == nil; got != c.want[i] {
				t.Errorf("%s, %s: applies is %v (%v), want %v", c.name, p.file, got, err, c.want[i])
			} else if original, _ := read(settings.standardFile(p.file)); got {
				lines := func(text []byte) int { return bytes.Count(text, []byte("\n")) }
				if got, want := lines(patched)-lines(insert(p.insert)), lines(original); got != want {
					t.Errorf("%s, %s: got %d lines before the insert, want %d", c.name, p.file, got, want)
				}
			}
		}
	}
	settings.GOMODCACHE = filepath.Dir(settings.GOROOT)
	for _, p := range patches {
		if _, err := p.apply(settings, os.ReadFile); !errors.Is(err, ErrRootInCache) {
			t.Errorf("%s in the module cache: got %v, want %v", p.file, err, ErrRootInCache)
		}
	}
}
