package build

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

// What go assumes of a file with no go line.
const (
	defaultModuleGo    = "1.16"
	defaultWorkspaceGo = "1.18"
)

// formatModule returns a go.mod.
func formatModule(path, goVersion string, requires []module.Version) ([]byte, error) {
	f := new(modfile.File)
	if err := cmp.Or(f.AddModuleStmt(path), f.AddGoStmt(goVersion)); err != nil {
		return nil, err
	}
	for _, m := range requires {
		f.AddNewRequire(m.Path, m.Version, false)
	}
	return f.Format()
}

// replace takes the module from dir, whatever else replaces it.
func replace(work *modfile.WorkFile, path, dir string) error {
	return work.AddReplace(path, "", dir, "")
}

// readWorkspace returns the user's workspace, or their module as one, and its folder.
func (j *job) readWorkspace() (work *modfile.WorkFile, root string, err error) {
	work = &modfile.WorkFile{Syntax: new(modfile.FileSyntax)}
	switch workPath, modPath := j.settings.GOWORK, j.settings.GOMOD; {
	case workPath != "" && workPath != "off":
		return work, filepath.Dir(workPath), j.copyWorkspace(work, workPath)
	case modPath != "" && modPath != os.DevNull:
		if other := j.flagValue("modfile"); other != "" { // refused in a workspace
			j.overlay[modPath] = other
		}
		root = filepath.Dir(modPath)
		work.AddNewUse(root, "")
		if j.remote { // as with go run, the package's own module sets the defaults
			modPath = j.pkg.Module.GoMod
		}
		return work, root, j.copyModuleSettings(work, modPath)
	}
	return work, "", nil
}

// copyWorkspace copies the go.work at path into work, with absolute paths.
func (j *job) copyWorkspace(work *modfile.WorkFile, path string) error {
	content, err := j.readFile(path)
	if err != nil {
		return err
	}
	theirs, err := modfile.ParseWork(path, content, nil)
	if err != nil {
		return err
	}
	resolve := func(dir string) string {
		if filepath.IsAbs(dir) {
			return dir
		}
		return filepath.Join(filepath.Dir(path), dir)
	}
	for _, use := range theirs.Use {
		work.AddNewUse(resolve(use.Path), "")
	}
	// Those of all versions go first, since adding one drops those of single versions.
	slices.SortStableFunc(theirs.Replace, func(a, b *modfile.Replace) int { return cmp.Compare(a.Old.Version, b.Old.Version) })
	for _, r := range theirs.Replace {
		if r.New.Version == "" {
			r.New.Path = resolve(r.New.Path)
		}
		err = errors.Join(err, work.AddReplace(r.Old.Path, r.Old.Version, r.New.Path, r.New.Version))
	}
	return errors.Join(err, copySettings(work, cmp.Or(theirs.Go, &modfile.Go{Version: defaultWorkspaceGo}), theirs.Toolchain, theirs.Godebug))
}

// copyModuleSettings copies the lines of a go.mod that a workspace would override.
func (j *job) copyModuleSettings(work *modfile.WorkFile, path string) error {
	content, err := j.readFile(path)
	if err != nil {
		return err
	}
	theirs, err := parseSettings(path, content)
	if err != nil {
		return err
	}
	if j.remote {
		theirs.Toolchain = nil
	}
	return copySettings(work, cmp.Or(theirs.Go, &modfile.Go{Version: defaultModuleGo}), theirs.Toolchain, theirs.Godebug)
}

// parseSettings parses only the go, toolchain and godebug lines of a go.mod.
// The file may have directives that are newer than our x/mod.
// modfile.Parse would refuse those, and ParseLax alone would skip godebug too.
func parseSettings(path string, content []byte) (*modfile.File, error) {
	// go has accepted the file, so any spelling of a version will do.
	whole, err := modfile.ParseLax(path, content, func(modulePath, v string) (string, error) {
		_, major, _ := module.SplitPathVersion(modulePath)
		return cmp.Or(module.CanonicalVersion(v), cmp.Or(module.PathMajorPrefix(major), "v0")+".0.0"), nil
	})
	if err != nil {
		return nil, err
	}
	var settings modfile.FileSyntax
	for _, statement := range whole.Syntax.Stmt {
		var directive string
		switch s := statement.(type) {
		case *modfile.Line:
			directive = s.Token[0]
		case *modfile.LineBlock:
			directive = s.Token[0]
		}
		if directive == "go" || directive == "toolchain" || directive == "godebug" {
			settings.Stmt = append(settings.Stmt, statement)
		}
	}
	return modfile.Parse(path, modfile.Format(&settings), nil)
}

func copySettings(work *modfile.WorkFile, goLine *modfile.Go, toolchain *modfile.Toolchain, debug []*modfile.Godebug) error {
	err := work.AddGoStmt(goLine.Version)
	if toolchain != nil {
		err = errors.Join(err, work.AddToolchainStmt(toolchain.Name))
	}
	for _, d := range debug {
		err = errors.Join(err, work.AddGodebug(d.Key, d.Value))
	}
	return err
}

// raiseGo makes the workspace's version at least floor. That version sets the
// GODEBUG defaults, which must stay the program's.
func raiseGo(work *modfile.WorkFile, floor string) error {
	if work.Go == nil {
		return work.AddGoStmt(floor)
	}
	theirs := "go" + work.Go.Version
	if version.Compare(theirs, "go"+floor) >= 0 {
		return nil
	}
	if !slices.ContainsFunc(work.Godebug, func(d *modfile.Godebug) bool { return d.Key == "default" }) {
		if err := work.AddGodebug("default", version.Lang(theirs)); err != nil {
			return err
		}
	}
	return work.AddGoStmt(floor)
}

// enterWorkspace makes go commands from here on see the library and the overlay.
func (j *job) enterWorkspace(modules map[string]goModule) error {
	work, root, err := j.readWorkspace()
	if err != nil {
		return err
	}
	if err := raiseGo(work, libraryGo()); err != nil {
		return err
	}
	if j.copied != "" {
		if err := replace(work, j.pkg.Module.Path, j.copied); err != nil {
			return err
		}
	}
	// In vendor mode, go gives no folder for a dependency.
	var vendorDir string
	if slices.ContainsFunc(slices.Collect(maps.Values(modules)), func(m goModule) bool { return !m.Main && m.Dir == "" }) || j.flagValue("mod") == "vendor" {
		vendorDir = filepath.Join(root, "vendor")
	}
	if err := j.useLibrary(work, modules, vendorDir); err != nil {
		return err
	}

	sums, err := library.ReadFile("go.sum")
	if err != nil {
		return err
	}
	for _, path := range []string{j.settings.GOWORK + ".sum", strings.TrimSuffix(j.flagValue("modfile"), ".mod") + ".sum"} {
		if more, err := os.ReadFile(path); err == nil && filepath.IsAbs(path) {
			sums = slices.Concat(sums, []byte("\n"), more)
		}
	}
	work.Cleanup()
	overlay, _ := json.Marshal(overlayFile{j.overlay})
	overlayPath, overlayErr := j.scratchFile("overlay.json", overlay)
	workPath, workErr := j.scratchFile("go.work", modfile.Format(work.Syntax))
	_, sumErr := j.scratchFile("go.work.sum", sums)
	j.env = append(j.env, "GOWORK="+workPath)
	j.flags = append(withoutFlags(j.flags, "mod", "modfile", "overlay"), "-overlay="+overlayPath)
	return cmp.Or(overlayErr, workErr, sumErr)
}

func (j *job) noteRaised(before, after map[string]goModule) {
	for _, path := range slices.Sorted(maps.Keys(before)) {
		if was, now := before[path].Version, after[path].Version; was != now && was != "" && now != "" {
			note := fmt.Sprintf("raised %s from %s to %s for this build, as gonvtx needs", path, was, now)
			if !j.remote {
				note += "; your go.mod is unchanged"
			}
			j.Console.Say("%s", note)
		}
	}
}
