// Package native samples C code: under cgo calls, and on the threads that C
// libraries start. A sample says where a thread was, and whether it ran or waited.
//
// The work is split so that next to nothing happens on the program's threads:
//
//   - poller.c is a thread that looks at all others in /proc, about 200 times a
//     second. That samples the threads which wait, and sends them nothing.
//   - ticks.c samples the threads which run, with a signal. Its handler only copies
//     the registers and the stack.
//   - records.c holds those copies until a Source's goroutine reads them.
//   - That goroutine has package unwind turn each copy into functions, and writes
//     them out as an event.NativeBatch. Whoever reads the report makes names of the symbols.
//
// Nothing here uses runtime.SetCgoTraceback, the CPU profiler or the loader's lock.
package native

import "github.com/gonvtx/gonvtx/internal/event"

// An Output takes a batch, which is good until it returns. One goroutine at a time calls it.
type Output func(*event.NativeBatch)
