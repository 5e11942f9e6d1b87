// Package sys is what the library needs of the runtime and the operating
// system: the clock, threads, its own goroutines, output files and stderr.
//
// It has no cgo. In the library, only packages inject, gpu and native have any.
//
//   - [Now] is the clock of every event.
//   - [Go] and [GoOnThread] start the library's goroutines, under a name by which the trace source knows them.
//     [OutsideBubble] keeps them out of a bubble of testing/synctest.
//   - [ThreadLister] and [Container] read /proc and the control groups. Off Linux they find nothing.
//   - [Output] creates a file that no other process is writing, and [Warn] is the only way to stderr from Go.
//
// # The library's memory
//
// The library shares a heap with the program whose collections it measures. Three rules follow from that:
//
//   - Its allocations must not set the collector's pace. [SetOwn] marks them for the patched runtime, as
//     internal/tool/build/inserts/runtime.go.txt explains. Without the patch, package ballast adjusts GOGC.
//     Large buffers are [Block] values, which on Linux are off the heap.
//   - Every cycle marks what the library keeps. So a table that grows must have few objects and few pointers,
//     or be [Unscanned].
//   - With GOGC=off, nothing collects the library's garbage. So code that runs for each event or generation
//     must reuse its memory, and a [Spare] passes memory on to the next capture.
package sys
