// Package build builds a main package with the hooks in it, and changes
// none of the user's files. A generated go.work brings the library in, which
// leaves each module's go.mod and language version alone, and an overlay adds
// one file to the package.
package build

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A Build says what to build.
type Build struct {
	Library fs.FS    // gonvtx's source
	Targets []string // one package, or its .go files
	Flags   []string // for go build, each as -name or -name=value
	Output  string   // empty for go build's default

	Log  io.Writer // gets the go command's output
	Note func(text string)
}

// A job is a Build under way.
type job struct {
	Build
	goCommand
	scratch  string
	overlay  map[string]string
	overlays int // files written for it
	pkg      goPackage
	copied   string // where its module has been copied to, if it has
}

// Run builds the program.
func (b Build) Run(ctx context.Context) error {
	scratch, err := os.MkdirTemp("", "gonvtx-build-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	j := &job{Build: b, goCommand: goCommand{ctx: ctx}, scratch: scratch, overlay: map[string]string{}}
	if err := j.findPackage(); err != nil {
		return err
	}
	before, err := j.modulesOf(j.Targets)
	if err != nil {
		return err
	}
	if err := j.addHook(); err != nil {
		return err
	}
	if err := j.enterWorkspace(before); err != nil {
		return err
	}
	after, err := j.modulesOf(j.Targets)
	if err != nil {
		return fmt.Errorf("adding gonvtx and its dependencies: %w", err)
	}
	j.noteRaised(before, after)

	args := append([]string{"build"}, j.flags...)
	if j.Output != "" {
		args = append(args, "-o="+j.Output)
	}
	cmd := j.command(append(args, j.Targets...)...)
	cmd.Stdout, cmd.Stderr = b.Log, b.Log
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("go build failed: %w", err)
	}
	return nil
}

// findPackage settles the folder that go runs in, its flags, and the package.
func (j *job) findPackage() (err error) {
	if j.Output != "" && !filepath.IsAbs(j.Output) {
		wd, err := os.Getwd()
		if err != nil {
			return err
		}
		j.Output = wd + string(filepath.Separator) + j.Output // not Join: a final slash matters
	}
	if err = j.listPackage(); err == nil {
		return nil
	}
	// go only builds folders of the module that it runs in, and takes "cmd/app"
	// for an import path. Users mean the folder.
	if info, statErr := os.Stat(j.Targets[0]); statErr != nil || !info.IsDir() || len(j.Targets) > 1 || j.pkg.Name != "" {
		return err
	}
	if j.Output == "" {
		wd, _ := os.Getwd()
		j.Output = wd + string(filepath.Separator)
	}
	j.dir, j.Targets = j.Targets[0], []string{"."}
	return j.listPackage()
}

func (j *job) listPackage() error {
	j.flags, j.env = nil, nil
	if err := j.readSettings(); err != nil {
		return err
	}
	packages, err := list[goPackage](&j.goCommand, "-json=Name,Dir,ImportPath,GoFiles,CgoFiles,Module", j.Targets)
	switch {
	case err != nil:
		return err
	case len(packages) != 1:
		return fmt.Errorf("%s is %d packages; name one main package", strings.Join(j.Targets, " "), len(packages))
	}
	if j.pkg = packages[0]; j.pkg.Name != "main" {
		return fmt.Errorf("%s is package %s; name a main package", j.pkg.ImportPath, j.pkg.Name)
	}
	if j.pkg.ImportPath == libraryPath+"/cmd/gonvtx" {
		return errors.New("the gonvtx command cannot be profiled with itself")
	}
	return nil
}

// scratchFile writes a file that lasts for this build.
func (j *job) scratchFile(name string, content []byte) (string, error) {
	path := filepath.Join(j.scratch, name)
	return path, os.WriteFile(path, content, 0o666)
}

// overlayFile makes the build see content at path.
func (j *job) overlayFile(path string, content []byte) (err error) {
	j.overlays++
	j.overlay[path], err = j.scratchFile(fmt.Sprint(j.overlays, "-", filepath.Base(path)), content)
	return err
}
