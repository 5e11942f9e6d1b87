//go:build !linux && !darwin

package console

import (
	"os"
)

// IsTerminal reports whether file is a terminal, or here any other character device.
func IsTerminal(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}
