//go:build !linux

package child

import (
	"context"
	"errors"
	"os/exec"
)

var errNeedsLinux = errors.New("this command needs Linux, where it can hold a program to a limit on its memory")

// AvailableMemory fails here.
func AvailableMemory() (uint64, error) { return 0, errNeedsLinux }

// Measure fails here.
func Measure(context.Context, *exec.Cmd, uint64) (Exit, uint64, error) {
	return Exit{}, 0, errNeedsLinux
}

// KillMarked does nothing here.
func KillMarked(string) {}
