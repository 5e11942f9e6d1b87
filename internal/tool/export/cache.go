package export

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

const (
	// defaultLimit holds the exports of about five million kernels.
	defaultLimit = 4 << 30
	// maxAge lets go of exports that nobody comes back to.
	maxAge = 14 * 24 * time.Hour
)

// A Cache keeps exports, since making one takes many times as long as reading it.
//
// An entry is a folder named by the hash of the report's content, whose time of
// modification is that of its last use. The export inside is named by its own
// size and time, so one that is unfinished or was edited is not found.
// Processes may share a cache. Whatever fails in it costs only a new export.
type Cache struct {
	Dir   string
	Limit int64 // in bytes, for all entries together
}

// UserCache returns the cache that GONVTX_CACHE names, which may be "off", or
// else the one in the user's cache folder.
func UserCache() Cache {
	switch dir := os.Getenv("GONVTX_CACHE"); dir {
	case "off":
	case "":
		if base, err := os.UserCacheDir(); err == nil {
			return Cache{filepath.Join(base, "gonvtx", "exports"), defaultLimit}
		}
	default:
		return Cache{dir, defaultLimit}
	}
	return Cache{}
}

// entryName tells entries from whatever else the user keeps in the folder.
var entryName = regexp.MustCompile(`^[0-9a-f]{64}-\d+\.\d+$`)

func stamp(export fs.FileInfo) string {
	return fmt.Sprintf("%d-%d.sqlite", export.Size(), export.ModTime().UnixNano())
}

// files returns what the entry holds.
func (c Cache) files(key string) (files []fs.FileInfo) {
	entries, _ := os.ReadDir(filepath.Join(c.Dir, key))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	return files
}

func (c Cache) find(key string) (path string, ok bool) {
	if c.Dir == "" {
		return "", false
	}
	for _, file := range c.files(key) {
		if file.Mode().IsRegular() && file.Name() == stamp(file) {
			os.Chtimes(filepath.Join(c.Dir, key), time.Now(), time.Now())
			return filepath.Join(c.Dir, key, file.Name()), true
		}
	}
	return "", false
}

// keep moves the export at path into the cache.
func (c Cache) keep(key, path string) {
	info, err := os.Stat(path)
	if c.Dir == "" || err != nil || info.Size() > c.Limit {
		return
	}
	entry := filepath.Join(c.Dir, key)
	os.RemoveAll(entry)
	c.trim(c.Limit - info.Size())
	// A report can hold the program's environment, so it is for this user alone.
	if os.MkdirAll(entry, 0o700) != nil {
		return
	}
	unfinished := filepath.Join(entry, fmt.Sprint("unfinished-", os.Getpid()))
	defer os.Remove(unfinished)
	if move(path, unfinished) != nil {
		return
	}
	if info, err := os.Stat(unfinished); err == nil {
		os.Rename(unfinished, filepath.Join(entry, stamp(info)))
	}
}

// move works between file systems too.
func move(from, to string) error {
	if os.Rename(from, to) == nil {
		return nil
	}
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	return save(to, file)
}

// trim removes old entries, and then the least recently used until the rest fit in room.
func (c Cache) trim(room int64) {
	entries := slices.DeleteFunc(c.files(""), func(e fs.FileInfo) bool { return !e.IsDir() || !entryName.MatchString(e.Name()) })
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, entry := range entries {
		for _, file := range c.files(entry.Name()) {
			room -= file.Size()
		}
		if room < 0 || time.Since(entry.ModTime()) > maxAge {
			os.RemoveAll(filepath.Join(c.Dir, entry.Name()))
		}
	}
}
