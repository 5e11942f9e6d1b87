package build

import (
	"os"
	"path/filepath"
)

// linkToolchain lets the standard library be overlaid when go has downloaded
// the toolchain into the module cache. No overlay may name a path there, so the
// build reaches the same toolchain through a symbolic link, as if it were
// installed. Nothing in the cache changes. The link stays in the user's cache
// folder, because the program's stacks name their files by it.
func (j *job) linkToolchain() {
	root := j.settings.GOROOT
	cache, err := os.UserCacheDir()
	if err != nil || !j.settings.inModuleCache(root) || !j.settings.hasPatches() {
		return
	}
	link := filepath.Join(cache, "gonvtx", "toolchains", shortHash([]byte(root)))
	// These fail if an earlier build has made the link, so only the result counts.
	os.MkdirAll(filepath.Dir(link), 0o777)
	os.Symlink(root, link)
	if target, _ := os.Readlink(link); target != root {
		return
	}
	j.settings.GOROOT, j.program = link, filepath.Join(link, "bin", "go")
	j.env = append(j.env, "GOROOT="+link, "GOTOOLCHAIN=local")
}
