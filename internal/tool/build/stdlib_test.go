package build

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func thisGo(t *testing.T) goSettings {
	settings, err := queryOne[goSettings](&goCommand{ctx: t.Context()}, "env", "-json", "GOROOT", "GOVERSION")
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

var otherRoot = flag.String("goroot", "", "the Go that TestPatchesFit checks")

// TestPatchesFit is what scripts/check-patches runs. It passes over knownVersions, so that it can try a new release.
func TestPatchesFit(t *testing.T) {
	if *otherRoot == "" {
		t.Skip("it compiles the standard library; run scripts/check-patches")
	}
	// go allows no overlay in the module cache, where it keeps the toolchains that it downloads.
	root := filepath.Join(t.TempDir(), "go")
	if err := os.Symlink(*otherRoot, root); err != nil {
		t.Fatal(err)
	}
	j := &job{scratch: t.TempDir(), overlay: map[string]string{}}
	j.settings.GOROOT = root
	for _, p := range patches {
		t.Run(p.name, func(t *testing.T) {
			files, misfits := p.fit(j.settings, j.readFile)
			for _, misfit := range misfits {
				t.Error(misfit)
				if changed, ok := misfit.(*changedSource); ok {
					t.Log("\tread what has changed in", cmp.Or(strings.Join(changed.functions, ", "), "the whole file"))
				}
			}
			for name, content := range files {
				if !t.Failed() && j.overlayFile(j.settings.standardFile(name), content) != nil {
					t.Fatal("cannot write the overlay")
				}
			}
		})
	}
	t.Run("exit hooks", func(t *testing.T) {
		source, err := os.ReadFile(j.settings.standardFile(exitHookFile))
		if err = cmp.Or(err, checkExitHookLayout(source)); err != nil {
			t.Error(err)
		}
	})
	t.Run("those that fit compile", func(t *testing.T) {
		overlay, _ := json.Marshal(overlayFile{j.overlay})
		path, err := j.scratchFile("overlay.json", overlay)
		if err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command(filepath.Join(root, "bin", "go"), "build", "-trimpath", "-overlay="+path, "runtime/trace", "testing")
		cmd.Dir, cmd.Env = j.scratch, append(os.Environ(), "GOROOT="+root, "GOTOOLCHAIN=local")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
	})
}

func TestPatchesKeepLineNumbers(t *testing.T) {
	settings := thisGo(t)
	lines := func(text []byte) int { return bytes.Count(text, []byte("\n")) }
	for _, p := range patches {
		files, err := p.apply(settings, os.ReadFile)
		if err != nil {
			t.Error(err)
			continue
		}
		for _, c := range p.changes {
			original, _ := os.ReadFile(settings.standardFile(c.file))
			got := lines(files[c.file])
			if c.insert != "" {
				got -= lines(insert(c.insert))
			}
			if got != lines(original) {
				t.Errorf("%s: got %d lines before the insert, want %d", c.file, got, lines(original))
			}
		}
	}
}

func TestPatchesCheckTheSource(t *testing.T) {
	settings := thisGo(t)
	for _, c := range []struct {
		name, old, new string
		refused        []string // the patches that must be left out
	}{
		{"another comment", "// Double-check.", "// Check again.", nil},
		{"another function", "func CPUProfile(", "func OldProfile(", nil},
		{"another rate", "if hz > 1000000 {", "if hz > 1000 {", []string{"samples"}},
		{"another count of subscribers", "t.subscribers--", "t.subscribers -= 2", []string{"trace"}},
		{"another pacer", "const minRunway = 64 << 10", "const minRunway = 1 << 20", []string{"memory"}},
		{"another goroutine", "valgrindStackID uintptr", "stackID uintptr", []string{"memory"}},
		{"not Go", "package testing\n", "package testing (\n", []string{"testing"}},
	} {
		read := func(path string) ([]byte, error) {
			source, err := os.ReadFile(path)
			return bytes.ReplaceAll(source, []byte(c.old), []byte(c.new)), err
		}
		var refused []string
		for _, p := range patches {
			if files, _ := p.apply(settings, read); files == nil {
				refused = append(refused, p.name)
			}
		}
		if !slices.Equal(refused, c.refused) {
			t.Errorf("%s: left out the patches of %q, want %q", c.name, refused, c.refused)
		}
	}
}

func TestPatchesKnowTheirVersions(t *testing.T) {
	settings := thisGo(t)
	for version, want := range map[string]bool{
		"go1.26.0": true, "go1.27rc1": true, "go1.26.8 X:nogreenteagc": true, "go1.26.8-X:jsonv2": true,
		"go1.28.0": false, "devel +abcdef": false,
	} {
		settings.GOVERSION = version
		if _, err := ownMemory.apply(settings, os.ReadFile); (err == nil) != want {
			t.Errorf("%s: got error %v, want it to apply: %v", version, err, want)
		}
	}
}

func TestCoveredStandardPackages(t *testing.T) {
	for patterns, want := range map[string]bool{
		"": false, "./...": false, "runtime": false, "example.com/app/...": false,
		"all": true, "./...,std": true, "runtime/...": true, "runtime/trace": true,
	} {
		if got := coversStandardPackage(patterns, "runtime/trace"); got != want {
			t.Errorf("-coverpkg=%s: got %v, want %v", patterns, got, want)
		}
	}
}
