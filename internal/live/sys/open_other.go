//go:build !linux && !darwin

package sys

import "os"

// openUnlessLocked takes no lock here: only the environment protects a parent's file.
func openUnlessLocked(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
}
