package build

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/version"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A workspace is a go.work, as go work edit -json prints it. go mod edit
// -json prints the same members.
type workspace struct {
	Go, Toolchain string
	GoDebug       []goDebug
	Use           []use
	Replace       []replacement
}

type (
	goDebug     struct{ Key, Value string }
	use         struct{ DiskPath string }
	module      struct{ Path, Version string }
	replacement struct{ Old, New module }
)

// replace overrides any other replacement of the module.
func (w *workspace) replace(old, with module) {
	w.Replace = append(slices.DeleteFunc(w.Replace, func(r replacement) bool { return r.Old.Path == old.Path }), replacement{old, with})
}

func (w *workspace) text() []byte {
	text := fmt.Appendf(nil, "go %s\n", w.Go)
	if w.Toolchain != "" {
		text = fmt.Appendf(text, "toolchain %s\n", w.Toolchain)
	}
	for _, d := range w.GoDebug {
		text = fmt.Appendf(text, "godebug %s=%s\n", d.Key, d.Value)
	}
	for _, u := range w.Use {
		text = fmt.Appendf(text, "use %q\n", u.DiskPath)
	}
	for _, r := range w.Replace {
		text = fmt.Appendf(text, "replace %q %s => %q %s\n", r.Old.Path, r.Old.Version, r.New.Path, r.New.Version)
	}
	return text
}

// readWorkspace returns the user's workspace, or their module as one, and its folder.
func (j *job) readWorkspace() (w workspace, root string, err error) {
	switch work, mod := j.settings.GOWORK, j.settings.GOMOD; {
	case work != "" && work != "off":
		root = filepath.Dir(work)
		w, err = queryOne[workspace](&j.goCommand, "work", "edit", "-json", work)
		resolve := func(path *string) {
			if !filepath.IsAbs(*path) {
				*path = filepath.Join(root, *path)
			}
		}
		for i := range w.Use {
			resolve(&w.Use[i].DiskPath)
		}
		for i := range w.Replace {
			if w.Replace[i].New.Version == "" {
				resolve(&w.Replace[i].New.Path)
			}
		}
		w.Go = cmp.Or(w.Go, "1.18")
	case mod != "" && mod != os.DevNull:
		root = filepath.Dir(mod)
		if other := j.flagValue("modfile"); other != "" { // refused in a workspace
			j.overlay[mod], mod = other, other
		}
		w, err = queryOne[workspace](&j.goCommand, "mod", "edit", "-json", mod)
		w.Go, w.Use, w.Replace = cmp.Or(w.Go, "1.16"), []use{{root}}, nil
	}
	return w, root, err
}

// enterWorkspace makes go commands from here on see the library and the overlay.
func (j *job) enterWorkspace(modules map[string]goModule) error {
	w, root, err := j.readWorkspace()
	if err != nil {
		return err
	}
	if version.Compare("go"+w.Go, "go"+libraryGo) < 0 {
		// The workspace's version sets the GODEBUG defaults, which must stay the program's.
		if w.Go != "" && !slices.ContainsFunc(w.GoDebug, func(d goDebug) bool { return d.Key == "default" }) {
			w.GoDebug = append(w.GoDebug, goDebug{"default", version.Lang("go" + w.Go)})
		}
		w.Go = libraryGo
	}
	// In vendor mode, go gives no folder for a dependency.
	var vendor []vendored
	if slices.ContainsFunc(slices.Collect(maps.Values(modules)), func(m goModule) bool { return !m.Main && m.Dir == "" }) || j.flagValue("mod") == "vendor" {
		text, _ := os.ReadFile(filepath.Join(root, "vendor", "modules.txt"))
		vendor = parseVendor(string(text))
		if err := j.useVendor(&w, filepath.Join(root, "vendor"), vendor); err != nil {
			return err
		}
	}
	if j.copied != "" {
		w.replace(module{Path: j.pkg.Module.Path}, module{Path: j.copied})
	}
	if err := j.useLibrary(&w, modules, vendor); err != nil {
		return err
	}

	sums, err := fs.ReadFile(j.Library, "go.sum")
	if err != nil {
		return err
	}
	for _, path := range []string{j.settings.GOWORK + ".sum", strings.TrimSuffix(j.flagValue("modfile"), ".mod") + ".sum"} {
		if more, err := os.ReadFile(path); err == nil && filepath.IsAbs(path) {
			sums = slices.Concat(sums, []byte("\n"), more)
		}
	}
	overlay, _ := json.Marshal(overlayFile{j.overlay})
	overlayPath, overlayErr := j.scratchFile("overlay.json", overlay)
	workPath, workErr := j.scratchFile("go.work", w.text())
	_, sumErr := j.scratchFile("go.work.sum", sums)
	j.env = append(j.env, "GOWORK="+workPath)
	j.flags = append(slices.DeleteFunc(j.flags, func(flag string) bool {
		name, _ := splitFlag(flag)
		return name == "mod" || name == "modfile" || name == "overlay"
	}), "-overlay="+overlayPath)
	return cmp.Or(overlayErr, workErr, sumErr)
}

// useLibrary keeps the program's own gonvtx if it has a whole one, and
// otherwise adds the command's.
func (j *job) useLibrary(w *workspace, modules map[string]goModule, vendor []vendored) error {
	theirs, ok := modules[libraryPath]
	if !ok { // it may be required, and not imported by this package
		if found, _ := list[goModule](&j.goCommand, "-json", []string{"-m", libraryPath}); len(found) == 1 {
			theirs = found[0]
		}
	}
	if theirs.Dir != "" && (theirs.Main || vendor == nil) {
		return nil
	}
	dir, err := j.unpackLibrary()
	if err != nil {
		return err
	}
	w.Use = append(w.Use, use{dir})
	if theirs.Version != "" {
		w.replace(module{libraryPath, theirs.Version}, module{Path: dir})
	}
	goMod, err := j.libraryGoMod(vendor)
	if err != nil {
		return err
	}
	return j.overlayFile(filepath.Join(dir, "go.mod"), goMod)
}

func (j *job) noteRaised(before, after map[string]goModule) {
	for _, path := range slices.Sorted(maps.Keys(before)) {
		if was, now := before[path].Version, after[path].Version; was != now && was != "" && now != "" {
			j.Note(fmt.Sprintf("raised %s from %s to %s for this build, as gonvtx needs; your go.mod is unchanged", path, was, now))
		}
	}
}
