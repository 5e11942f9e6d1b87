package build

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

// A vendored is a module in a vendor folder.
type vendored struct {
	path, version, goVersion string
	hasPackages              bool
}

// parseVendor returns the modules in a modules.txt.
func parseVendor(text string) (modules []vendored) {
	var current *vendored
	for line := range strings.Lines(text) {
		switch words := strings.Fields(strings.ReplaceAll(line, ";", " ")); {
		case len(words) == 0:
		case words[0] == "#":
			// A line without a version only records a replacement.
			if current = nil; len(words) >= 3 && strings.HasPrefix(words[2], "v") {
				modules = append(modules, vendored{path: words[1], version: words[2]})
				current = &modules[len(modules)-1]
			}
		case current == nil:
		case words[0] != "##":
			current.hasPackages = true
		default:
			if i := slices.Index(words, "go"); i > 0 && i+1 < len(words) {
				current.goVersion = words[i+1]
			}
		}
	}
	return modules
}

// useVendor makes each vendored module a replacement, where it lies: the copy
// may be patched, or the only one to be had. Vendor folders hold only the
// packages in use, so the modules that the library needs are fetched whole.
func (j *job) useVendor(work *modfile.WorkFile, dir string, modules []vendored, needs []module.Version) error {
	for _, m := range modules {
		if m.path == libraryPath || slices.ContainsFunc(needs, func(need module.Version) bool { return need.Path == m.path }) {
			if m.hasPackages {
				j.Console.Say("gonvtx needs all of %s, so this build does not use your vendored copy", m.path)
			}
			continue
		}
		to := filepath.Join(dir, filepath.FromSlash(m.path))
		if !m.hasPackages {
			to = filepath.Join(j.scratch, "unused", filepath.FromSlash(m.path))
		}
		goMod, err := formatModule(m.path, cmp.Or(m.goVersion, defaultModuleGo), nil)
		if err == nil {
			err = cmp.Or(replace(work, m.path, to), j.overlayFile(filepath.Join(to, "go.mod"), goMod))
		}
		if err != nil {
			return fmt.Errorf("vendored module %s: %w", m.path, err)
		}
	}
	return nil
}
