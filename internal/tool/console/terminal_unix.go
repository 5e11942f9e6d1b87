//go:build linux || darwin

package console

import (
	"os"
	"os/exec"
	"syscall"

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

// Detach gives cmd a session of its own, so that Ctrl-C reaches only us. Unlike
// a background process group, another session may still read the terminal.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
