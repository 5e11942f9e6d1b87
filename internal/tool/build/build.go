package build

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/tool/console"
)

// A Build says what to build.
type Build struct {
	Targets []string // one package, perhaps with @VERSION, or its .go files
	Flags   []string // for go build, each as -name or -name=value
	Output  string   // empty for go build's default
	Tests   bool     // build the package's test binary
	Cgo     bool     // use cgo, although the environment turns it off

	NoWall  bool // leave the wall callback out, and so net/http, which takes most of a first build
	Console *console.Console
	Log     io.Writer // gets the go command's output; nil for Console
}

// A Result says where a build's input was.
type Result struct {
	Dir    string // the package's folder
	GOROOT string
}

// A job is a Build under way.
type job struct {
	Build
	goCommand
	scratch  string
	overlay  map[string]string
	overlays int // files written for it
	pkg      goPackage
	plan     toolPlan
	library  unpackedLibrary
	copied   string // where its module has been copied to, if it has
	remote   bool   // it was named with a version
}

// Run builds the program.
func (b Build) Run(ctx context.Context) (Result, error) {
	defer b.Console.Step("building")()
	scratch, err := os.MkdirTemp("", "gonvtx-build-")
	if err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(scratch)
	if scratch, err = filepath.Abs(scratch); err != nil { // go may run in another folder
		return Result{}, err
	}
	j := &job{Build: b, goCommand: goCommand{ctx: ctx, tests: b.Tests}, scratch: scratch, overlay: map[string]string{}}
	if len(j.Targets) == 0 {
		j.Targets = []string{"."}
	}
	if j.Log == nil {
		j.Log = j.Console
	}
	err = j.run()
	return Result{j.pkg.Dir, j.settings.GOROOT}, err
}

func (j *job) run() error {
	if err := j.findPackage(); err != nil {
		return err
	}
	before, err := j.dependencies(j.Targets)
	if err != nil {
		return err
	}
	var swapped []string
	if j.Cgo {
		if swapped, err = j.swappedByCgo(before); err != nil {
			return err
		}
	}
	j.findLibrary()
	usersOverlay := maps.Clone(j.overlay)
	patch := func() error { return j.patchStandardLibrary(before) }
	wrap := func() error { return j.wrapTools(before, usersOverlay) }
	for _, step := range []func() error{j.makeOverlayable, j.addHooks, patch, wrap} {
		if err := step(); err != nil {
			return err
		}
	}
	if err := j.enterWorkspace(modulesOf(before)); err != nil {
		return err
	}
	after, err := j.dependencies(j.Targets)
	if err != nil {
		return fmt.Errorf("adding gonvtx and its dependencies: %w", err)
	}
	j.noteRaised(modulesOf(before), modulesOf(after))
	j.nameAddedPackages(before, after)

	args := []string{"build"}
	if j.Tests {
		args = []string{"test", "-c", "-vet=off"}
	}
	if j.Output != "" {
		args = append(args, "-o="+j.Output)
	}
	cmd := j.command(slices.Concat(args, j.flags, j.Targets)...)
	cmd.Stdout, cmd.Stderr = j.Log, j.Log
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("go %s failed: %w", args[0], err)
	}
	if len(swapped) > 0 {
		j.Console.Say("with cgo on, these packages are built from other files: %s", strings.Join(swapped, ", "))
	}
	return nil
}

// findPackage settles the folder that go runs in, its flags, and the package.
func (j *job) findPackage() error {
	wd, err := os.Getwd()
	if err != nil {
		return err
	}
	wd += string(filepath.Separator)
	if j.Output != "" && !filepath.IsAbs(j.Output) {
		j.Output = wd + j.Output // not Join: a final slash matters
	}
	if _, _, ok := CutVersion(j.Targets[0]); ok {
		err = j.fetch()
	} else if err = j.listPackage(); err == nil {
		return nil
	} else if info, statErr := os.Stat(j.Targets[0]); statErr == nil && info.IsDir() && len(j.Targets) == 1 && j.pkg.Name == "" {
		// go only builds folders of the module that it runs in, and takes "cmd/app"
		// for an import path. Users mean the folder.
		j.dir, j.Targets, err = j.Targets[0], []string{"."}, nil
	}
	if err != nil {
		return err
	}
	if j.Output == "" {
		j.Output = wd
	}
	return j.listPackage()
}

func (j *job) listPackage() error {
	if err := j.readSettings(); err != nil {
		return err
	}
	packages, err := list[goPackage](&j.goCommand, "-json=Name,Dir,ImportPath,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,Module", j.Targets)
	switch {
	case err != nil:
		return err
	case len(packages) != 1 && j.Tests:
		return fmt.Errorf("%s is %d packages; name one, as for go test -cpuprofile", strings.Join(j.Targets, " "), len(packages))
	case len(packages) != 1:
		return fmt.Errorf("%s is %d packages; name one main package", strings.Join(j.Targets, " "), len(packages))
	}
	switch j.pkg = packages[0]; {
	case j.Tests && len(j.pkg.TestGoFiles)+len(j.pkg.XTestGoFiles) == 0:
		return fmt.Errorf("%s has no test files", j.pkg.ImportPath)
	case !j.Tests && j.pkg.Name != "main":
		return fmt.Errorf("%s is package %s; name a main package", j.pkg.ImportPath, j.pkg.Name)
	case j.pkg.ImportPath == libraryPath+"/cmd/gonvtx":
		return errors.New("the gonvtx command cannot be profiled with itself")
	}
	return nil
}

// scratchFile writes a file that lasts for this build.
func (j *job) scratchFile(name string, content []byte) (string, error) {
	path := filepath.Join(j.scratch, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, content, 0o666)
}

// overlayFile makes the build see content at path.
func (j *job) overlayFile(path string, content []byte) (err error) {
	j.overlays++
	j.overlay[path], err = j.scratchFile(fmt.Sprint(j.overlays, "-", filepath.Base(path)), content)
	return err
}

// readFile returns what the build sees at path.
func (j *job) readFile(path string) ([]byte, error) {
	if other, ok := j.overlay[path]; ok {
		path = other
	}
	return os.ReadFile(path)
}
