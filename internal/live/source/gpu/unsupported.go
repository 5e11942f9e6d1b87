//go:build !(cgo && linux && (amd64 || arm64))

package gpu

import (
	"path/filepath"
	"strings"
	"sync"
)

// A Source of this build records nothing, and says so if the program uses CUDA all the same, as through purego.
type Source struct{ out Output }

// Start returns a source that only looks for the driver.
func Start(_ string, out Output) *Source { return &Source{out} }

// Flush does nothing.
func (*Source) Flush() {}

// writing keeps the promise that one goroutine at a time calls an Output.
var writing sync.Mutex

// Stop says why a program that has loaded the driver has no GPU work in its recording.
func (s *Source) Stop() error {
	writing.Lock()
	defer writing.Unlock()
	for path := range mappedFiles {
		if strings.HasPrefix(filepath.Base(path), driverPrefix) {
			giveUp(s.out, ErrNoCgo)
			break
		}
	}
	return nil
}

// Probe fails.
func Probe(string) (Library, error) { return Library{}, ErrNoCgo }
