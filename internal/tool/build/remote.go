package build

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// CutVersion splits PKG@VERSION. A file or folder of that name is not one.
func CutVersion(target string) (path, version string, ok bool) {
	if _, err := os.Stat(target); err == nil || strings.HasPrefix(target, ".") || filepath.IsAbs(target) {
		return target, "", false
	}
	return strings.Cut(target, "@")
}

// fetch moves the build into an empty module that requires PKG@VERSION. As
// with go run, the module in the working folder plays no part.
func (j *job) fetch() error {
	target := j.Targets[0]
	if len(j.Targets) > 1 {
		return fmt.Errorf("name %s alone", target)
	}
	goMod, err := formatModule("gonvtx.invalid/remote", libraryGo(), nil)
	if err != nil {
		return err
	}
	goModPath, err := j.scratchFile(filepath.Join("remote", "go.mod"), goMod)
	if err != nil {
		return err
	}
	path, _, _ := CutVersion(target)
	j.remote, j.dir, j.Targets = true, filepath.Dir(goModPath), []string{path}
	if err := j.readSettings(); err != nil {
		return err
	}
	if _, err := query[struct{}](&j.goCommand, "get", fmt.Sprint("-t=", j.Tests), target); err != nil {
		return err
	}
	if err := j.listPackage(); err != nil {
		return err
	} else if j.pkg.Module == nil {
		return fmt.Errorf("%s is in the standard library; name it with no version", path)
	}
	return nil
}

// makeOverlayable copies the package's module out of the module cache, where go allows no overlay.
func (j *job) makeOverlayable() (err error) {
	m := j.pkg.Module
	if !j.settings.inModuleCache(j.pkg.Dir) {
		return nil
	} else if m == nil || m.Dir == "" {
		return fmt.Errorf("go lets nothing be added to %s, in the module cache; for the standard library's own programs and tests, use an installed Go", j.pkg.Dir)
	}
	name, err := filepath.Rel(j.settings.GOMODCACHE, m.Dir)
	if err != nil {
		return err
	}
	// The name holds the version, but two caches can disagree on what is in it.
	if j.copied, err = j.unpack(os.DirFS(m.Dir), filepath.Join("modules", shortHash([]byte(j.settings.GOMODCACHE)), name)); err != nil {
		return err
	}
	j.pkg.Dir = j.copied + strings.TrimPrefix(j.pkg.Dir, m.Dir)
	if _, err := os.Stat(filepath.Join(j.copied, "go.mod")); err == nil {
		return nil
	}
	goMod, err := formatModule(m.Path, defaultModuleGo, nil)
	if err != nil {
		return err
	}
	return j.overlayFile(filepath.Join(j.copied, "go.mod"), goMod)
}
