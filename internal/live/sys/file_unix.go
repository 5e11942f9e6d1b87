//go:build linux || darwin

package sys

import (
	"os"
	"syscall"
)

// openUnlessLocked returns nil if another process is writing the file.
func openUnlessLocked(path string, inherited bool) (*os.File, error) {
	// Without O_NONBLOCK, a FIFO that nobody reads would hang the program.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|syscall.O_NONBLOCK, OwnerOnly)
	if err != nil || !IsRegular(file) {
		return file, err
	}
	locked := int(file.Fd())
	if inherited {
		// This descriptor is never closed, not even by exec, so the lock lasts
		// until the last of this process and its descendants has ended.
		if fd, err := syscall.Open(path, syscall.O_RDONLY, 0); err == nil {
			locked = fd
		}
	}
	if syscall.Flock(locked, syscall.LOCK_EX|syscall.LOCK_NB) == syscall.EWOULDBLOCK {
		if locked != int(file.Fd()) {
			syscall.Close(locked)
		}
		return nil, file.Close()
	}
	return file, nil
}

// writeStderr goes past package os, which ends the program if stderr is a broken pipe.
func writeStderr(stderr *os.File, line string) {
	if raw, err := stderr.SyscallConn(); err == nil {
		raw.Control(func(fd uintptr) { syscall.Write(int(fd), []byte(line)) })
	}
}
