//go:build linux || darwin

package run

import (
	"os"
	"syscall"
	"time"
)

// lock holds the file at path until unlock, which removes it, or the end of this process.
func lock(path string) (unlock func(), err error) {
	for {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
		if err != nil {
			return nil, err
		}
		if isHeld(file, syscall.LOCK_EX) {
			// It may have been only isLocked, looking.
			if time.Sleep(20 * time.Millisecond); isHeld(file, syscall.LOCK_EX) {
				file.Close()
				return nil, errLocked
			}
		}
		opened, err := file.Stat()
		if err != nil {
			file.Close()
			return nil, err
		}
		if named, err := os.Stat(path); err == nil && os.SameFile(opened, named) {
			return func() {
				os.Remove(path)
				file.Close()
			}, nil
		}
		file.Close() // its last holder has just removed it
	}
}

func isLocked(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return isHeld(file, syscall.LOCK_SH)
}

// isHeld tries to lock file. On a file system with no locks, nothing is ever held.
func isHeld(file *os.File, how int) bool {
	return syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB) == syscall.EWOULDBLOCK
}
