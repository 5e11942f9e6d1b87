package run

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// The endings of the files that a run writes.
const (
	NsysExt     = ".nsys-rep"
	RecorderExt = ".json"
	wallExt     = ".wall.pprof"
)

// A Report is a name that one run has reserved. Its family is the file of that
// name and those numbered after it: other processes' recordings, or nsys's
// repeated captures.
type Report struct {
	stem, ext string // the stem is absolute
	wd        string
	reserved  time.Time
	unlock    func()
	created   []string // empty files that hold the names
	aside     Aside
	older     map[string]time.Time // files of the family from before the run
}

// A Naming says what a report may be called.
type Naming struct {
	Asked     string // by the user; if empty or a folder with its slash, the first free name for Program is taken
	Program   string
	Ext       string
	Wall      bool // a wall profile goes beside it
	Overwrite bool
}

// A takenError means that another name might do.
type takenError struct {
	path    string
	running bool
}

func (e takenError) Error() string {
	if e.running {
		return fmt.Sprintf("another gonvtx is writing %s; choose another name with -o", e.path)
	}
	return e.path + " exists; choose another name with -o, or pass --force to overwrite it"
}

// Reserve settles where a report goes. No other run takes the name, even with
// Overwrite, until Release. It empties no file.
func Reserve(n Naming) (*Report, error) {
	first := strings.TrimSuffix(strings.TrimSuffix(n.Asked, NsysExt), RecorderExt)
	if _, name := filepath.Split(first); name == "" {
		first, n.Asked = first+"gonvtx-"+n.Program, ""
	}
	for stem, number := first, 2; ; stem, number = fmt.Sprintf("%s-%d", first, number), number+1 {
		r, err := reserve(stem, n)
		if _, taken := errors.AsType[takenError](err); err != nil && !taken {
			return nil, fmt.Errorf("cannot write %s: %w", stem+n.Ext, cmp.Or(errors.Unwrap(err), err))
		} else if err == nil || n.Asked != "" {
			return r, err
		}
	}
}

func reserve(stem string, n Naming) (_ *Report, err error) {
	r := &Report{ext: n.Ext, reserved: time.Now(), older: map[string]time.Time{}, aside: Aside{}}
	if r.wd, err = os.Getwd(); err != nil {
		return nil, err
	}
	path, err := filepath.Abs(stem + n.Ext)
	if err != nil {
		return nil, err
	}
	r.stem = strings.TrimSuffix(path, n.Ext)
	// The lock is on a file of its own: the library locks the recording, and nsys replaces its report.
	if r.unlock, err = lock(lockPath(r.stem)); errors.Is(err, errLocked) {
		return nil, takenError{stem + n.Ext, true}
	} else if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			r.Release()
		}
	}()
	// Of two runs that each create their file and then look for the other's, at least one gives way.
	exts := []string{n.Ext}
	if n.Wall {
		exts = append(exts, wallExt)
	}
	for _, ext := range exts {
		if file, err := os.OpenFile(r.stem+ext, os.O_WRONLY|os.O_CREATE|os.O_EXCL, sys.OwnerOnly); err == nil {
			file.Close()
			r.created = append(r.created, r.stem+ext)
		} else if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		for _, path := range family(r.stem + ext) {
			other := strings.TrimSuffix(path, n.Ext)
			switch info, err := os.Stat(path); {
			case slices.Contains(r.created, path):
			case other != r.stem && isLocked(lockPath(other)):
				return nil, takenError{r.display(path), true}
			case !n.Overwrite:
				return nil, takenError{r.display(path), false}
			case err == nil && info.IsDir() && path == r.stem+ext:
				return nil, errors.New(r.display(path) + " is a folder")
			case err == nil:
				r.older[path] = info.ModTime()
			}
		}
	}
	// A numbered default name is in no family, so the search for a free one ends.
	if suffix := filepath.Ext(r.stem); n.Asked != "" && numbered.MatchString(suffix) {
		if head := strings.TrimSuffix(r.stem, suffix); isLocked(lockPath(head)) {
			return nil, takenError{r.display(head+n.Ext) + " and the files numbered after it", true}
		}
	}
	return r, nil
}

var errLocked = errors.New("locked")

func lockPath(stem string) string {
	dir, name := filepath.Split(stem)
	return dir + "." + name + ".lock"
}

// Release gives the name up, and removes what only held it. A file that was to be
// overwritten comes back if the run wrote nothing in its place. It is safe twice.
func (r *Report) Release() {
	for _, path := range r.created {
		if info, err := os.Lstat(path); err == nil && info.Size() == 0 {
			os.Remove(path)
		}
	}
	r.aside.Settle(func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.Size() > 0
	})
	r.unlock()
	r.created, r.unlock = nil, func() {}
}

func (r *Report) path() string     { return r.stem + r.ext }
func (r *Report) wallPath() string { return r.stem + wallExt }

// clear puts an empty file in the place of one that is to be overwritten, since
// the library takes one with anything in it for another process's.
func (r *Report) clear(path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil
	}
	delete(r.older, path)
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		err = r.aside.Add(target)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(target, nil, sys.OwnerOnly)
}

// written returns the files of path's family that this run wrote, as the user would name them.
func (r *Report) written(path string) (paths []string) {
	for _, path := range family(path) {
		if info, err := os.Stat(path); err == nil && info.Size() > 0 && !info.ModTime().Equal(r.older[path]) {
			paths = append(paths, r.display(path))
		}
	}
	return paths
}

// makePrivate lets only their owner read the files that this run wrote. nsys creates them
// for everyone to read, although they tell much about the program and its machine.
func (r *Report) makePrivate() {
	// nsys leaves a raw capture if it cannot import it, and an export if --nsys-flag asks for one.
	for _, ext := range []string{r.ext, wallExt, ".qdstrm", ".sqlite"} {
		for _, path := range family(r.stem + ext) {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && r.isNew(info) {
				os.Chmod(path, sys.OwnerOnly)
			}
		}
	}
}

func (r *Report) isNew(info fs.FileInfo) bool {
	const lag = 50 * time.Millisecond // of a file system's clock, which moves once in several ms
	return info.ModTime().After(r.reserved.Add(-lag))
}

// display shortens a path in the working folder, unless that has changed.
func (r *Report) display(path string) string {
	if wd, _ := os.Getwd(); wd != r.wd {
		return path
	}
	return strings.TrimPrefix(path, r.wd+string(filepath.Separator))
}

// family returns the file at path, if it exists, and then the numbered ones in order.
func family(path string) (paths []string) {
	dir, name := filepath.Split(path)
	ext := filepath.Ext(name)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry.Name(), strings.TrimSuffix(name, ext)); ok && strings.HasSuffix(rest, ext) && numbered.MatchString(strings.TrimSuffix(rest, ext)) {
			paths = append(paths, dir+entry.Name())
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return len(a) - len(b) })
	if _, err := os.Lstat(path); err == nil {
		paths = slices.Insert(paths, 0, path)
	}
	return paths
}

var numbered = regexp.MustCompile(`^\.[0-9]+(-[0-9]+)?$`)
