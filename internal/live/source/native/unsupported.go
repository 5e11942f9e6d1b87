//go:build !(cgo && linux && amd64)

package native

import "github.com/gonvtx/gonvtx/internal/event"

// A Source samples nothing in this build.
type Source struct{}

// Start only tells out why there are no samples.
func Start(out Output) *Source {
	out(&event.NativeBatch{Limit: "sampling C code needs a build with cgo for Linux on amd64"})
	return new(Source)
}

// Flush does nothing.
func (*Source) Flush() {}

// Stop does nothing.
func (*Source) Stop() {}
