// Package outfile writes a command's output so that a failure leaves the old file as it was.
// The output goes to a hidden file beside its target, which takes the target's name once it is whole.
package outfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// A File is an output that is being written. End it with Keep or Discard.
type File struct {
	*os.File
	target string // the name that Keep gives it, or empty if it is written in place
}

// descriptor matches the names of open files. Whoever opened one would not see a file that took its place.
var descriptor = regexp.MustCompile(`^/dev/(stdout|stderr|fd/\d+)$|^/proc/[^/]+/fd/\d+$`)

// maxLinks is the most links in a row that Linux follows.
const maxLinks = 40

// Create starts the output for path. A new file gets mode, and one that exists keeps its own.
// A pipe or a device is written in place, and opening a pipe waits for its reader.
func Create(path string, mode fs.FileMode) (*File, error) {
	// This also shows whether the user may change the file, which a rename would not ask.
	old, err := os.OpenFile(path, os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return createBeside(path, mode)
	} else if err != nil {
		return nil, err
	}
	info, err := old.Stat()
	switch {
	case err != nil:
		old.Close()
		return nil, err
	case !info.Mode().IsRegular():
		return &File{File: old}, nil
	case descriptor.MatchString(path):
		return &File{File: old}, old.Truncate(0)
	}
	old.Close()
	f, err := createBeside(path, info.Mode().Perm())
	if err == nil {
		f.Chmod(info.Mode().Perm()) // the umask may have taken bits away, and some file systems have none
	}
	return f, err
}

func createBeside(path string, mode fs.FileMode) (*File, error) {
	target := followLinks(path)
	folder, _ := filepath.Split(target)
	file, err := os.OpenFile(folder+".gonvtx-"+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, &fs.PathError{Op: "create a file beside", Path: target, Err: errors.Unwrap(err)}
	}
	return &File{file, target}, nil
}

// followLinks is filepath.EvalSymlinks for a last file that need not exist yet.
func followLinks(path string) string {
	for range maxLinks {
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		if folder, _ := filepath.Split(path); !filepath.IsAbs(next) {
			next = folder + next // not Join, which would take ".." back through a linked folder
		}
		path = next
	}
	return path
}

// Keep closes the file, and puts it in its target's place.
func (f *File) Keep() error {
	if f.target == "" {
		return f.Close()
	}
	// Without Sync, a full disk may show only after the old file is gone.
	err := cmp.Or(f.Sync(), f.Close())
	if err == nil {
		err = os.Rename(f.Name(), f.target)
	}
	return err
}

// Discard removes what was written. It does nothing after a Keep that succeeded, so it can be deferred.
func (f *File) Discard() {
	f.Close()
	if f.target != "" {
		os.Remove(f.Name())
	}
}
