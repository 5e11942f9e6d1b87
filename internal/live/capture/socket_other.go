//go:build !linux && !darwin

package capture

import (
	"errors"
	"os"
	"syscall"
)

func dial(string) *os.File { return nil }

// AskForWindow fails here, where the hooks have no link.
func AskForWindow(syscall.RawConn, Window) error { return errors.ErrUnsupported }
