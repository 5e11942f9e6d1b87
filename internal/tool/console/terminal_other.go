//go:build !linux && !darwin

package console

import (
	"os"
	"os/exec"
)

// IsTerminal reports whether file is a terminal, or here any other character device.
func IsTerminal(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

// Detach does nothing: here the console gives Ctrl-C to every process.
func Detach(*exec.Cmd) {}
