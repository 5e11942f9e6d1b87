//go:build !linux

package tune

import (
	"context"
	"errors"
	"os/exec"
)

var errNeedsLinux = errors.New("gonvtx tune needs Linux, where it can hold a program to a limit on its memory")

func availableMemory() (uint64, error) { return 0, errNeedsLinux }

func runWithin(context.Context, *exec.Cmd, uint64) (limits, error) { return limits{}, errNeedsLinux }

func killMarked(string) {}
