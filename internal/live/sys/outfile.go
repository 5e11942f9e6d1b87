package sys

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// TakenVariable lists the files that this process's ancestors write, if they
// were built with a release that takes no lock for its descendants.
const TakenVariable = "GO_NVTX_OUTPUT_TAKEN"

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
}

// Create opens the file and empties it. If an ancestor or a running process
// writes there, it takes a new name with the process id before the extension.
func (o Output) Create() (*os.File, error) {
	pid := strconv.Itoa(os.Getpid())
	path, err := filepath.Abs(strings.NewReplacer("%%", "%", "%p", pid).Replace(o.Pattern))
	if err != nil {
		return nil, err
	}
	var file *os.File
	if !slices.Contains(filepath.SplitList(os.Getenv(TakenVariable)), strings.ReplaceAll(path, string(os.PathListSeparator), "%")) {
		if file, err = openUnlessLocked(path, o.Inherited); err != nil {
			return nil, err
		}
	}
	if file != nil && o.Keep {
		if info, err := file.Stat(); err == nil && info.Size() > 0 {
			file.Close()
			file = nil
		}
	}
	ext := filepath.Ext(path)
	for suffix, n := pid, 2; file == nil; suffix, n = pid+"-"+strconv.Itoa(n), n+1 {
		file, err = os.OpenFile(strings.TrimSuffix(path, ext)+"."+suffix+ext, os.O_WRONLY|os.O_CREATE|os.O_EXCL, OwnerOnly)
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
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

// IsRegular reports whether file is a plain file, and not a pipe or a device.
func IsRegular(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}
