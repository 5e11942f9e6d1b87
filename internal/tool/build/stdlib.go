package build

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"slices"
)

// A patch changes one file of the standard library, and keeps its line numbers.
// It applies only where the code that it relies on is exactly what it was
// written for. Without it a program still works, as one built by go build does.
type patch struct {
	file   string // under GOROOT/src
	relies []reliance
	edits  [][2]string // a text that occurs once, and its replacement
	insert string      // goes at the end
}

// A reliance is some functions of a file, with their fingerprint.
type reliance struct {
	file        string
	functions   []string // nil for all
	fingerprint string
}

var patches = append([]patch{{
	file: "runtime/trace/trace.go",
	relies: []reliance{
		{"runtime/trace/trace.go", nil, "d9869668ab81efd4"},
		{"runtime/trace/subscribe.go", nil, "852c4edfd4713cdd"},
	},
	edits: [][2]string{
		{"\npackage trace", "\npackage trace; import (\"sync\"; \"sync/atomic\")"},
		{"tracing.subscribeTraceStartWriter(w)", "gonvtxStart(w)"},
		{"tracing.unsubscribeTraceStartWriter()", "gonvtxStop()"},
	},
	insert: "trace",
}, {
	file:   "runtime/pprof/pprof.go",
	relies: []reliance{{"runtime/pprof/pprof.go", []string{"StartCPUProfile", "StopCPUProfile", "profileWriter"}, "9ddebca1bf39dfb8"}},
	edits: [][2]string{
		{"\t\"unsafe\"", "\t\"unsafe\""}, // go:linkname needs it
		{"\truntime.SetCPUProfileRate(hz)", "\tgonvtxTell(true); runtime.SetCPUProfileRate(hz)"},
		{"\t<-cpu.done", "\t<-cpu.done; gonvtxTell(false)"},
	},
	insert: "pprof",
}}, samplerPatches...)

func (j *job) patchStandardLibrary() error {
	for _, p := range patches {
		if patched, err := p.apply(j.settings, j.readFile); err == nil {
			if err := j.overlayFile(j.settings.standardFile(p.file), patched); err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckPatches says why builds here leave the standard library as it is, or returns nil.
func CheckPatches(ctx context.Context) error {
	settings, err := queryOne[goSettings](&goCommand{ctx: ctx}, "env", "-json", "GOROOT", "GOMODCACHE")
	for _, p := range patches {
		if err == nil {
			_, err = p.apply(settings, os.ReadFile)
		}
	}
	return err
}

// ErrRootInCache means that go downloaded the toolchain in use.
var ErrRootInCache = errors.New("GOROOT is in the module cache, where go allows no overlay")

func (s goSettings) standardFile(name string) string {
	return filepath.Join(s.GOROOT, "src", filepath.FromSlash(name))
}

// apply returns the patched file.
func (p patch) apply(settings goSettings, readFile func(string) ([]byte, error)) ([]byte, error) {
	if settings.inModuleCache(settings.GOROOT) {
		return nil, ErrRootInCache
	}
	for _, r := range p.relies {
		source, err := readFile(settings.standardFile(r.file))
		if err != nil {
			return nil, err
		}
		if got := fingerprint(source, r.functions); got != r.fingerprint {
			return nil, fmt.Errorf("%s is not the one that gonvtx knows (its fingerprint is %s)", r.file, got)
		}
	}
	source, err := readFile(settings.standardFile(p.file))
	if err != nil {
		return nil, err
	}
	for _, edit := range p.edits {
		if n := bytes.Count(source, []byte(edit[0])); n != 1 {
			return nil, fmt.Errorf("%s has %q %d times, not once", p.file, edit[0], n)
		}
		source = bytes.Replace(source, []byte(edit[0]), []byte(edit[1]), 1)
	}
	return append(source, insert(p.insert)...), nil
}

// fingerprint sums up the code of the named functions, less comments and spacing.
func fingerprint(source []byte, names []string) string {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", source, parser.SkipObjectResolution)
	if err != nil {
		return "none"
	}
	var tokens []byte
	for _, decl := range file.Decls {
		f, ok := decl.(*ast.FuncDecl)
		if !ok || f.Body == nil || names != nil && !slices.Contains(names, f.Name.Name) {
			continue
		}
		code := source[files.Position(f.Pos()).Offset:files.Position(f.End()).Offset]
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile("", -1, len(code)), code, nil, 0)
		for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
			tokens = fmt.Appendln(tokens, kind, text)
		}
	}
	return shortHash(tokens)
}

func shortHash(content []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(content)) }
