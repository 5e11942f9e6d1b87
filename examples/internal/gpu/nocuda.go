//go:build !(cgo && linux)

package gpu

import (
	"errors"
	"time"
)

const waitsIn = "in Go"

var errNoCgo = errors.New("built without cgo, or not for Linux")

func open() (string, error)                  { return "", errNoCgo }
func launch(int, time.Duration) error        { return errNoCgo }
func alloc(int) (uint64, error)              { return 0, errNoCgo }
func free(uint64) error                      { return errNoCgo }
func queueHostWork(int, time.Duration) error { return errNoCgo }
func synchronize() error                     { return errNoCgo }

func wait(length time.Duration) {
	for end := time.Now().Add(length); time.Now().Before(end); {
	}
}

func marshal() {}
