//go:build !linux && !darwin

package sys

import (
	"errors"
	"os"
)

// openUnlessTaken takes no lock here, so a child needs %p in the name.
func (o Output) openUnlessTaken(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, OwnerOnly)
	if err == nil && o.isKept(file) {
		return nil, file.Close()
	}
	return file, err
}

// There is no exec here.

func openForGood(string) (fd int, err error) { return 0, errors.ErrUnsupported }
func wroteBeforeExec(string) bool            { return false }

func writeStderr(stderr *os.File, line string) { stderr.WriteString(line) }
