//go:build linux || darwin

package capture

import (
	"os"
	"syscall"
)

// dial avoids package net, which would make every program larger.
func dial(path string) *os.File {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil
	}
	syscall.CloseOnExec(fd)
	if syscall.SetNonblock(fd, true) != nil || syscall.Connect(fd, &syscall.SockaddrUnix{Name: path}) != nil {
		syscall.Close(fd)
		return nil
	}
	return os.NewFile(uintptr(fd), path)
}
