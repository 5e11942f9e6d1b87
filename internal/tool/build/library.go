package build

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	_ "unsafe" // for go:linkname

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	_ "github.com/gonvtx/gonvtx" // defines library
)

const libraryPath = "github.com/gonvtx/gonvtx"

// library is gonvtx's source, less the command's.
//
//go:linkname library github.com/gonvtx/gonvtx.source
var library embed.FS

// libraryGo returns the oldest Go that the library builds with.
var libraryGo = sync.OnceValue(func() string {
	content, _ := library.ReadFile("go.mod")
	f, err := modfile.ParseLax("go.mod", content, nil)
	if err != nil {
		panic(err) // go has built this very program from it
	}
	return f.Go.Version
})

// useLibrary keeps the program's own gonvtx if it has a whole one, and
// otherwise adds the command's. vendorDir is empty unless the program vendors.
func (j *job) useLibrary(work *modfile.WorkFile, modules map[string]goModule, vendorDir string) error {
	theirs, ok := modules[libraryPath]
	if !ok { // it may be required, and not imported by this package
		if found, _ := list[goModule](&j.goCommand, "-json", []string{"-m", libraryPath}); len(found) == 1 {
			theirs = found[0]
		}
	}
	if theirs.Dir != "" && vendorDir == "" {
		return nil
	}
	if j.library.err != nil {
		return j.library.err
	}
	dir, needs := j.library.dir, j.library.needs
	var requires []module.Version
	if vendorDir != "" {
		text, _ := os.ReadFile(filepath.Join(vendorDir, "modules.txt"))
		vendor := parseVendor(string(text))
		if err := j.useVendor(work, vendorDir, vendor, needs); err != nil {
			return err
		}
		for _, m := range vendor {
			requires = append(requires, module.Version{Path: m.path, Version: m.version})
		}
	}
	if !theirs.Main {
		goMod, err := formatModule(libraryPath, libraryGo(), needs)
		if err == nil {
			err = cmp.Or(j.overlayFile(filepath.Join(dir, "go.mod"), goMod), replace(work, libraryPath, dir))
		}
		if err != nil {
			return err
		}
		requires = append(requires, module.Version{Path: libraryPath, Version: cmp.Or(theirs.Version, "v0.0.0")})
	}
	// An empty module requires the library. Were the library itself in the
	// workspace, it would be a main module, and -cover would count it.
	goMod, err := formatModule("gonvtx.invalid/requirements", libraryGo(), requires)
	if err != nil {
		return err
	}
	path, err := j.scratchFile(filepath.Join("requirements", "go.mod"), goMod)
	work.AddNewUse(filepath.Dir(path), "")
	return err
}

// An unpackedLibrary is the command's own gonvtx, or the reason why a build cannot have it.
type unpackedLibrary struct {
	dir   string
	needs []module.Version
	err   error
}

// findLibrary does without the wall callback if its modules cannot be had, as on a
// machine with no network. Only that callback imports more than the command itself does.
func (j *job) findLibrary() {
	l := &j.library
	if l.dir, l.err = j.unpackLibrary(); l.err != nil {
		return // the program may have a gonvtx of its own
	}
	if !j.NoWall {
		l.needs, l.err = j.libraryNeeds(l.dir, "./...")
		j.plan.HasWall = l.err == nil
	}
	if j.plan.HasWall {
		return
	}
	if l.needs, l.err = j.libraryNeeds(l.dir, "."); l.err != nil {
		l.err = fmt.Errorf("finding gonvtx's dependencies: %w", l.err)
		return
	}
	if !j.NoWall {
		j.Console.Say("left the wall callback out, because go could not get the module github.com/felixge/fgprof")
	}
}

// libraryNeeds returns the modules that some packages of the library in dir import. The
// others in its go.mod serve the tests and the command, and must not raise a user's versions.
func (j *job) libraryNeeds(dir, pattern string) (needs []module.Version, err error) {
	g := goCommand{ctx: j.ctx, program: j.program, dir: dir, env: append(slices.Clone(j.env), "GOWORK=off")}
	packages, err := g.dependencies([]string{pattern})
	modules := modulesOf(packages)
	for _, path := range slices.Sorted(maps.Keys(modules)) {
		if m := modules[path]; !m.Main {
			needs = append(needs, module.Version{Path: path, Version: m.Version})
		}
	}
	return needs, err
}

// unpackLibrary returns a folder that holds the library.
func (j *job) unpackLibrary() (string, error) {
	hash := sha256.New()
	err := fs.WalkDir(library, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := library.ReadFile(path)
		fmt.Fprintf(hash, "%s %d %s", path, len(content), content)
		return err
	})
	if err != nil {
		return "", err
	}
	return j.unpack(library, filepath.Join("library", fmt.Sprintf("%.8x", hash.Sum(nil))))
}

// unpack returns a folder that holds files, which never change under that name.
// It is the same folder each time if it can be, since go's build cache goes by
// the path, and a report names source files by theirs.
func (j *job) unpack(files fs.FS, name string) (string, error) {
	if cache, err := os.UserCacheDir(); err == nil {
		if dir := filepath.Join(cache, "gonvtx", name); unpackOnce(files, dir) {
			return dir, nil
		}
	}
	dir := filepath.Join(j.scratch, name)
	return dir, os.CopyFS(dir, files)
}

// unpackOnce is safe against other builds doing the same: the folder appears whole.
func unpackOnce(files fs.FS, dir string) bool {
	exists := func() bool {
		entries, _ := os.ReadDir(dir)
		return len(entries) > 0
	}
	if exists() {
		return true
	}
	os.MkdirAll(filepath.Dir(dir), 0o777)
	partial, err := os.MkdirTemp(filepath.Dir(dir), "partial-")
	if err != nil {
		return false
	}
	defer os.RemoveAll(partial)
	return os.CopyFS(partial, files) == nil && (os.Rename(partial, dir) == nil || exists())
}
