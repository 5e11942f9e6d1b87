// Package nvtx annotates a Go program for NVIDIA Nsight Systems and other NVTX
// tools, or for gonvtx's own recorder.
//
// The package attaches when it is initialised, if the environment names a tool
// or an output file. Otherwise each annotation costs one flag check. A program
// must also call gonvtx.Shutdown, or the end of its profile is lost.
//
// # Text
//
// Messages and names may be any UTF-8. Each NUL and each byte of invalid UTF-8
// is recorded as U+FFFD. Text over 4096 bytes is cut there and ends in "…".
//
// A message is registered with the tool when first used, as nsys
// --capture-range=nvtx requires, until 8192 messages or 2 MiB have been. Later
// ones are passed as text, unless [Domain.Register] has registered them.
// Under nsys, [Domain.MarkAt] and [Domain.RangeAt] cannot pass text, so they
// register each later message anew on every call.
//
// # Goroutines
//
// Everything here is safe for concurrent use. A range from [Domain.Start] may
// end on any goroutine. A range from [Domain.Push] must be popped by the same
// goroutine, which stays on its thread until then. With defer, both kinds also
// end on a panic and on runtime.Goexit.
//
// A range that is never ended keeps a little memory until the capture ends it.
// Under nsys, one that was pushed and never popped is an exception: only
// gonvtx.Shutdown ends it, and only if called by the goroutine that pushed it.
package nvtx

import "github.com/gonvtx/gonvtx/internal/live/capture"

// IsActive reports whether annotations are being recorded. Use it to skip the
// work of building a message.
func IsActive() bool { return capture.Active.Load() }

// Activate starts the environment's capture late: it attaches to the tool that NVTX_INJECTION64_PATH names by now, or
// else starts recording to GO_NVTX_OUTPUT. Domains, strings, categories and
// counters declared earlier work from then on. It returns nil if and only if
// annotations are being recorded.
func Activate() error { return capture.Activate() }

// Initialize makes the tool pay its start-up cost now, and not in the first
// annotation.
func Initialize() {
	if IsActive() {
		capture.Current().Sink.Initialize()
	}
}

// Mark is [Domain.Mark] in the default domain.
func Mark(msg string, attrs ...Attr) {
	if capture.Active.Load() {
		defaultDomain.mark(msg, attrs)
	}
}

// Start is [Domain.Start] in the default domain.
func Start(msg string, attrs ...Attr) (r Range) {
	if capture.Active.Load() {
		r = defaultDomain.start(msg, attrs)
	}
	return
}

// Func is [Domain.Func] in the default domain.
func Func(attrs ...Attr) (r Range) {
	if capture.Active.Load() {
		r = defaultDomain.startFunc(attrs)
	}
	return
}

// Push is [Domain.Push] in the default domain.
func Push(msg string, attrs ...Attr) int {
	if capture.Active.Load() {
		return defaultDomain.push(msg, attrs)
	}
	return -1
}

// Pop is [Domain.Pop] in the default domain.
func Pop() int {
	if capture.Attached.Load() {
		return defaultDomain.pop()
	}
	return -1
}

// NameCategory is [Domain.NameCategory] in the default domain.
func NameCategory(id uint32, name string) uint32 { return defaultDomain.NameCategory(id, name) }
