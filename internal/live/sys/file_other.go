//go:build !linux && !darwin

package sys

import "os"

// openUnlessLocked takes no lock here, so a child needs %p in the name.
func openUnlessLocked(path string, _ bool) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE, OwnerOnly)
}

func writeStderr(stderr *os.File, line string) { stderr.WriteString(line) }
