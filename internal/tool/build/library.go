package build

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	libraryPath = "github.com/gonvtx/gonvtx"
	libraryGo   = "1.26.0"
)

// libraryNeeds are the modules that the library imports. The others in its
// go.mod are the tests', and must not raise a user's versions.
var libraryNeeds = []string{"github.com/felixge/fgprof", "github.com/google/pprof", "golang.org/x/exp", "golang.org/x/sys"}

// unpackLibrary returns a folder that holds the library. It is the same folder
// each time if it can be, since go's build cache goes by the path.
func (j *job) unpackLibrary() (string, error) {
	hash := sha256.New()
	err := fs.WalkDir(j.Library, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(j.Library, path)
		fmt.Fprintf(hash, "%s %d %s", path, len(content), content)
		return err
	})
	if err != nil {
		return "", err
	}
	if cache, err := os.UserCacheDir(); err == nil {
		dir := filepath.Join(cache, "gonvtx", "library", fmt.Sprintf("%.8x", hash.Sum(nil)))
		if unpackOnce(j.Library, dir) {
			return dir, nil
		}
	}
	dir := filepath.Join(j.scratch, "gonvtx")
	return dir, os.CopyFS(dir, j.Library)
}

// unpackOnce is safe against other builds doing the same: the folder appears whole.
func unpackOnce(library fs.FS, dir string) bool {
	exists := func() bool {
		_, err := os.Stat(filepath.Join(dir, "go.mod"))
		return err == nil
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
	return os.CopyFS(partial, library) == nil && (os.Rename(partial, dir) == nil || exists())
}

// libraryGoMod returns a go.mod with the library's needs and the given modules.
func (j *job) libraryGoMod(more []vendored) ([]byte, error) {
	original, err := fs.ReadFile(j.Library, "go.mod")
	text := fmt.Appendf(nil, "module %s\ngo %s\n", libraryPath, libraryGo)
	for line := range strings.Lines(string(original)) {
		if words := strings.Fields(line); len(words) >= 2 && slices.Contains(libraryNeeds, words[0]) {
			text = fmt.Appendf(text, "require %s %s\n", words[0], words[1])
		}
	}
	for _, m := range more {
		if m.path != libraryPath {
			text = fmt.Appendf(text, "require %q %s\n", m.path, m.version)
		}
	}
	return text, err
}
