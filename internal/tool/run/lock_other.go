//go:build !linux && !darwin

package run

import (
	"errors"
	"io/fs"
	"os"
)

// lock relies on Windows, which removes no file that a process has open.
func lock(path string) (unlock func(), err error) {
	os.Remove(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return nil, errLocked
	} else if err != nil {
		return nil, err
	}
	return func() {
		file.Close()
		os.Remove(path)
	}, nil
}

func isLocked(path string) bool {
	err := os.Remove(path)
	return err != nil && !errors.Is(err, fs.ErrNotExist)
}
