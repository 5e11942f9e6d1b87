//go:build linux || darwin

package sys

import (
	"os"
	"syscall"
)

// openUnlessLocked returns nil if another process has the file open. The lock
// protects a parent whose child was started with a fresh environment.
func openUnlessLocked(path string) (*os.File, error) {
	// Without O_NONBLOCK, a FIFO that nobody reads would hang the program.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|syscall.O_NONBLOCK, 0o666)
	if err != nil {
		return nil, err
	}
	if IsRegular(file) && syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == syscall.EWOULDBLOCK {
		return nil, file.Close()
	}
	return file, nil
}
