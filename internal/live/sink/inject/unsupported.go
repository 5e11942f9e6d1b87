//go:build !(cgo && linux && (amd64 || arm64))

package inject

import (
	"errors"
	"os"

	"github.com/gonvtx/gonvtx/internal/live/sink"
)

// Attach fails: this build cannot load a tool.
func Attach(string) (sink.Tool, error) {
	return nil, errors.New("attaching to a profiler needs a build with CGO_ENABLED=1 for Linux on amd64 or arm64")
}

// SaveNsys does nothing.
func SaveNsys() (found bool, err error) { return false, nil }

// Exit is os.Exit.
func Exit(code int) { os.Exit(code) }

// Offer does nothing.
func Offer() {}

// Guests has no use in this build.
type Guests struct{}

// Listen returns nil.
func Listen(sink.Recording) *Guests { return nil }

// Flush does nothing.
func (*Guests) Flush() {}

// Stop does nothing.
func (*Guests) Stop() error { return nil }
