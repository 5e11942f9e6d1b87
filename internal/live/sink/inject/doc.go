// Package inject is both ends of NVTX's way of finding a tool.
//
// Most of it is the back end for a tool that injects itself through
// NVTX_INJECTION64_PATH, such as nsys. Where there is no tool, offer.c and the
// files named guests make gonvtx the tool of C libraries, for the recorder.
//
// gonvtx does what NVIDIA's headers would do, so building needs none of them. abi.h has the layouts.
//
//   - attach.c loads the tool, and hands it tables to fill with its functions.
//   - inject.go is the sink.Tool. It calls events.c for events that happen now, and deferred.c for counters and for
//     events with their own times. toolclock.go converts those times to the tool's clock.
//   - Every call into the tool passes the gate in gate.c, on the caller's own thread.
//   - At shutdown the gate closes for good, the calls under way drain, and save.c runs nsys's exit handlers.
//
// A C library's call never enters Go. guests.c notes it in a buffer, which the goroutine of a [Guests] reads.
// Only its name, domain, thread and time are kept. Without cgo, or off Linux, unsupported.go stands in for it all.
package inject

// OwnLibrary is what Offer sets NVTX_INJECTION64_PATH to. It means nothing in another process.
const OwnLibrary = "libgonvtx-recorder.so"
