package build

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
)

// A go:embed pattern such as * sees the overlay: the files that gonvtx adds to
// the package, and the ones that it edits. The compiler is told the originals.

// mayEmbedOverlay reports whether a package with embed patterns is in the target's folder, or above it.
func (j *job) mayEmbedOverlay(packages []goPackage) bool {
	return slices.ContainsFunc(packages, func(p goPackage) bool {
		if len(p.EmbedPatterns)+len(p.TestEmbedPatterns)+len(p.XTestEmbedPatterns) == 0 {
			return false
		}
		below, err := filepath.Rel(p.Dir, j.pkg.Dir)
		// The packages were listed before any copy of the module was made.
		return j.copied != "" || err == nil && filepath.IsLocal(below)
	})
}

// originals returns the toolPlan's map of that name.
func (j *job) originals(usersOverlay map[string]string) map[string]string {
	originals := map[string]string{}
	for path, ours := range j.overlay {
		if theirs, ok := usersOverlay[path]; ok {
			originals[ours] = theirs
		} else if _, err := os.Stat(path); err == nil {
			originals[ours] = path
		} else {
			originals[ours] = ""
		}
	}
	return originals
}

// An embedConfig is the file that go gives to the compiler as -embedcfg.
type embedConfig struct {
	Patterns map[string][]string // the names that each matches
	Files    map[string]string   // the path of each name
}

// embedOriginals rewrites the compiler's embedConfig, if args has one.
func (p toolPlan) embedOriginals(args []string) error {
	at := slices.Index(args, "-embedcfg") + 1
	if at == 0 || at == len(args) {
		return nil
	}
	var config embedConfig
	if err := readJSON(args[at], &config); err != nil {
		return err
	}
	for name, path := range config.Files {
		original, isOurs := p.Originals[path]
		if isOurs && original == "" {
			delete(config.Files, name)
		} else if isOurs {
			config.Files[name] = original
		}
	}
	for pattern, names := range config.Patterns {
		config.Patterns[pattern] = slices.DeleteFunc(names, func(name string) bool { return config.Files[name] == "" })
	}
	content, _ := json.Marshal(config)
	return os.WriteFile(args[at], content, 0o666)
}
