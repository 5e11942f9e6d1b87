// Package capture is the library's life cycle. A Capture is one stretch of
// recording: it owns a sink, and the parts that feed it. There is at most one
// at a time. What outlives it is here too: the domains and messages that the
// program has declared, and the tool, which can only be attached once.
//
// The program starts a capture with [Start]. Anyone else opens a [Window]: the
// environment does as the process starts, the command over a link, and hooks/web
// for a request.
//
// A capture goes through these steps:
//
//   - config.go turns the user's [Variables] into a [Config], and open.go picks the sink: the tool or the recorder.
//   - Each package that has called [Register] starts its [Part]. So this package imports none of them.
//   - An annotation checks [Active], takes its text from the cache in messages.go, and goes to the sink of
//     [Current]. ranges.go keeps the start/end ranges that are open, and pushed.go holds a goroutine to its thread.
//   - [Capture.Stop] ends the annotations, stops the parts in reverse order, and closes the sink.
//   - [Shutdown] also detaches the tool and makes nsys save its buffers. No capture can follow it.
//
// Any goroutine may call this package. Starts and stops share one lock, which annotations never take. An annotation
// that races with a stop is harmless, because a sink can still be called after it is closed.
package capture
