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

// TakenVariable lists the files that this process's ancestors write.
const TakenVariable = "GO_NVTX_OUTPUT_TAKEN"

// CreateOutput opens the file that pattern names, with %p replaced by the process
// id and %% by %, and empties it. If an ancestor or a running process writes
// there, it takes a new name with the process id before the extension.
func CreateOutput(pattern string) (*os.File, error) {
	pid := strconv.Itoa(os.Getpid())
	path, err := filepath.Abs(strings.NewReplacer("%%", "%", "%p", pid).Replace(pattern))
	if err != nil {
		return nil, err
	}
	taken := filepath.SplitList(os.Getenv(TakenVariable))
	var file *os.File
	if !slices.Contains(taken, listItem(path)) {
		if file, err = openUnlessLocked(path); err != nil {
			return nil, err
		}
	}
	ext := filepath.Ext(path)
	for suffix, n := pid, 2; file == nil; suffix, n = pid+"-"+strconv.Itoa(n), n+1 {
		file, err = os.OpenFile(strings.TrimSuffix(path, ext)+"."+suffix+ext, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	os.Setenv(TakenVariable, strings.Join(append(taken, listItem(file.Name())), string(os.PathListSeparator)))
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

func listItem(path string) string {
	return strings.ReplaceAll(path, string(os.PathListSeparator), "%")
}
