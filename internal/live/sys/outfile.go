package sys

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// OwnerOnly is the mode of a new report. A report tells much about a program and its machine.
const OwnerOnly = 0o600

// An Output names a file for the library to write.
type Output struct {
	// Pattern is a path, in which %p is the process id and %% is %.
	Pattern string
	// Inherited says that the name is in the environment, where children find it too.
	Inherited bool
	// Keep protects a file that is not empty, as one that is being written is protected.
	Keep bool
	// AfterExec, if not nil, gets what this process wrote to the file before it
	// replaced its program, and reports whether that is worth a file of its own.
	AfterExec func(earlier *os.File) bool
}

// Create opens the file and empties it. If an ancestor or a running process
// writes there, it takes a new name with the process id before the extension.
// After an exec, a process goes on with the name that it had.
func (o Output) Create() (*os.File, error) {
	pid := strconv.Itoa(os.Getpid())
	path, err := filepath.Abs(strings.NewReplacer("%%", "%", "%p", pid).Replace(o.Pattern))
	if err != nil {
		return nil, err
	}
	if o.Inherited {
		for _, own := range []string{path, numbered(path, pid)} {
			if wroteBeforeExec(own) {
				return o.takeBack(own, path)
			}
		}
	}
	file, err := o.openUnlessTaken(path)
	if err != nil {
		return nil, err
	}
	if file == nil {
		file, err = createNumbered(path)
		if err != nil {
			return nil, err
		}
		if o.Inherited {
			openForGood(file.Name())
		}
	}
	if IsRegular(file) {
		if err := file.Truncate(0); err != nil {
			file.Close()
			return nil, err
		}
	}
	return file, nil
}

// isKept reports whether Keep protects the file.
func (o Output) isKept(file *os.File) bool {
	info, err := file.Stat()
	return o.Keep && err == nil && info.Size() > 0
}

func numbered(path, number string) string {
	ext := filepath.Ext(path)
	return strings.TrimSuffix(path, ext) + "." + number + ext
}

// createNumbered creates a file beside path, with the process id in its name.
func createNumbered(path string) (*os.File, error) {
	pid := strconv.Itoa(os.Getpid())
	for number, n := pid, 2; ; number, n = pid+"-"+strconv.Itoa(n), n+1 {
		file, err := os.OpenFile(numbered(path, number), os.O_WRONLY|os.O_CREATE|os.O_EXCL, OwnerOnly)
		if !errors.Is(err, fs.ErrExist) {
			return file, err
		}
	}
}

// takeBack opens and empties own, which this process wrote before an exec.
// What is worth keeping of that moves to a new file beside path.
func (o Output) takeBack(own, path string) (*os.File, error) {
	file, err := os.OpenFile(own, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	if o.AfterExec != nil && o.AfterExec(file) {
		err = copyToNumbered(file, path)
	}
	if err == nil {
		err = file.Truncate(0)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func copyToNumbered(from *os.File, path string) error {
	to, err := createNumbered(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, io.NewSectionReader(from, 0, math.MaxInt64))
	return errors.Join(err, to.Close())
}

// IsRegular reports whether file is a plain file, and not a pipe or a device.
func IsRegular(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}
