package build

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/version"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A patch changes some files of one standard package, and keeps their line
// numbers. It applies whole or not at all, and only where the code that it
// relies on is exactly what it was written for. Each compiles without the others,
// and without any a program still works, as one built by go build does.
type patch struct {
	name    string
	relies  []reliance
	changes []change
}

// A reliance is some functions of a file, with their fingerprint.
type reliance struct {
	file        string   // under GOROOT/src
	functions   []string // nil for all
	fingerprint string
}

// A change is a patch's part in one file.
type change struct {
	file   string // under GOROOT/src
	edits  []edit
	insert string // the name of the code that goes at the end, if any
}

// An edit replaces a text that occurs once.
type edit struct{ old, new string }

func prefix(text, code string) edit { return edit{text, code + "; " + text} }
func suffix(text, code string) edit { return edit{text, text + "; " + code} }

// knownVersions are those of Go that the patches compile with. They use more of
// the runtime's names than fingerprints could cover.
var knownVersions = []string{"go1.26", "go1.27"}

func (s goSettings) hasPatches() bool {
	release, _, _ := strings.Cut(s.GOVERSION, " ") // experiments follow
	return slices.Contains(knownVersions, version.Lang(release))
}

// patchesVariable, if it is "off", leaves every patch out.
const patchesVariable = "GO_NVTX_PATCHES"

// patchStandardLibrary takes the packages that the program is built from.
func (j *job) patchStandardLibrary(packages []goPackage) error {
	var leftOut omissions
	for _, p := range patches {
		files, err := p.apply(j.settings, j.readFile)
		if err = cmp.Or(j.obstacleTo(p, packages), err); err != nil {
			leftOut.add(p, err)
			continue
		}
		for name, content := range files {
			if err := j.overlayFile(j.settings.standardFile(name), content); err != nil {
				return err
			}
		}
	}
	if leftOut.why == nil {
		return nil
	}
	effect := "in that respect the program is recorded as after a plain go build"
	if j.Tests && (leftOut.has(ownMemory) || leftOut.has(ownAllocations)) {
		effect = "-benchmem and testing.AllocsPerRun will count gonvtx's allocations too"
	}
	j.Console.Say("%v; %s", &leftOut, effect)
	return nil
}

// omissions are the patches that are left out, with the reason for the first.
type omissions struct {
	names []string
	why   error
}

func (o *omissions) add(p patch, why error) {
	o.names = append(o.names, p.name)
	o.why = cmp.Or(o.why, why)
}

func (o *omissions) has(p patch) bool { return slices.Contains(o.names, p.name) }

func (o *omissions) Error() string {
	return fmt.Sprintf("patches of Go's standard library are left out (%s), because %v", strings.Join(o.names, ", "), o.why)
}

// obstacleTo returns the reason why this build can have no such patch, if there is one.
func (j *job) obstacleTo(p patch, packages []goPackage) error {
	loadsPlugins := slices.ContainsFunc(packages, func(p goPackage) bool { return p.ImportPath == "plugin" })
	switch pkg := path.Dir(p.changes[0].file); {
	case os.Getenv(patchesVariable) == "off":
		return errors.New(patchesVariable + " is off")
	case loadsPlugins || j.flagValue("buildmode") == "plugin":
		return errors.New("a program and its plugins must share one standard library")
	case j.settings.inModuleCache(j.settings.GOROOT):
		return errors.New("GOROOT is in the module cache, and gonvtx could make no link to it")
	case coversStandardPackage(j.flagValue("coverpkg"), pkg):
		return errors.New("-coverpkg covers package " + pkg)
	}
	return nil
}

// nameAddedPackages tells the patched runtime which packages the program has
// only for gonvtx's sake. Without the patch, the linker ignores it.
func (j *job) nameAddedPackages(without, with []goPackage) {
	had := map[string]bool{}
	for _, p := range without {
		had[p.ImportPath] = true
	}
	var added strings.Builder
	for _, p := range with {
		// A name with a space is a package that is built again for a test.
		if !had[p.ImportPath] && !strings.Contains(p.ImportPath, " ") {
			added.WriteString(p.ImportPath + ",")
		}
	}
	for i, flag := range j.flags {
		if name, _ := splitFlag(flag); name == "ldflags" {
			j.flags[i] += " -X=runtime.gonvtxAdded=" + added.String()
		}
	}
}

// CheckPatches says why builds here leave a part of the standard library as it is, or returns nil.
func CheckPatches(ctx context.Context) error {
	settings, err := queryOne[goSettings](&goCommand{ctx: ctx}, "env", "-json", "GOROOT", "GOVERSION")
	if err != nil {
		return err
	}
	var leftOut omissions
	for _, p := range patches {
		if _, err := p.apply(settings, os.ReadFile); err != nil {
			leftOut.add(p, err)
		}
	}
	if leftOut.why == nil {
		return nil
	}
	return &leftOut
}

func (s goSettings) standardFile(name string) string {
	return filepath.Join(s.GOROOT, "src", filepath.FromSlash(name))
}

// apply returns the patched files, by their names under GOROOT/src.
func (p patch) apply(settings goSettings, readFile func(string) ([]byte, error)) (map[string][]byte, error) {
	if !settings.hasPatches() {
		return nil, fmt.Errorf("gonvtx has no patches for %s", settings.GOVERSION)
	}
	files, misfits := p.fit(settings, readFile)
	if len(misfits) > 0 {
		return nil, misfits[0]
	}
	return files, nil
}

// fit patches the files of any version of Go, and says all that is not as the patch expects.
func (p patch) fit(settings goSettings, readFile func(string) ([]byte, error)) (files map[string][]byte, misfits []error) {
	for _, r := range p.relies {
		source, err := readFile(settings.standardFile(r.file))
		if err != nil {
			misfits = append(misfits, err)
		} else if got := fingerprint(source, r.functions); got != r.fingerprint {
			misfits = append(misfits, &changedSource{r, got})
		}
	}
	files = map[string][]byte{}
	for _, c := range p.changes {
		source, err := readFile(settings.standardFile(c.file))
		if err != nil {
			misfits = append(misfits, err)
			continue
		}
		for _, e := range c.edits {
			if n := bytes.Count(source, []byte(e.old)); n != 1 {
				misfits = append(misfits, fmt.Errorf("%s has %q %d times, not once", c.file, e.old, n))
			}
			source = bytes.Replace(source, []byte(e.old), []byte(e.new), 1)
		}
		if c.insert != "" {
			source = append(source, insert(c.insert)...)
		}
		files[c.file] = source
	}
	return files, misfits
}

// A changedSource is a reliance whose functions have another fingerprint.
type changedSource struct {
	reliance
	got string
}

func (c *changedSource) Error() string {
	return fmt.Sprintf("%s is not the one that gonvtx knows (its fingerprint is %s)", c.file, c.got)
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
