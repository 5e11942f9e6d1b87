//go:build linux || darwin

package console

import (
	"os"

	"golang.org/x/sys/unix"
)

// IsTerminal reports whether file is a terminal.
func IsTerminal(file *os.File) (is bool) {
	// Not file.Fd, which would put the file in blocking mode.
	if raw, err := file.SyscallConn(); err == nil {
		raw.Control(func(fd uintptr) {
			_, err := unix.IoctlGetWinsize(int(fd), unix.TIOCGWINSZ)
			is = err == nil
		})
	}
	return is
}
