// Package hooks puts the Go runtime's events on the profiler's timeline, in
// the domain "Go". GO_NVTX_CALLBACKS switches the hooks on for a whole capture;
// this package lets a program do so for a part of one.
//
// The functions may be called from any goroutine, any number of times. While
// nothing is recording they only note the state, which every later capture
// starts with, beside its own callbacks.
//
// # Sources
//
// The trace source decodes the runtime's execution trace, so its times are exact. Events reach the tool from the
// thread "Go runtime" about every 150 ms, and at once on gonvtx.Flush. With over 3,000 goroutines they come later.
// With over 20,000 they come a second or two late. Time whose events were lost has a "dropped" mark.
//
// While any hook is on, that source also records the regions, tasks and logs of package runtime/trace. The
// causes and launches of a task are those of the goroutine that began it.
//
// The metrics source polls runtime/metrics every 2 ms. It gives only cycles, large allocations, frees and the
// counters, each with one plain payload. Its totals are right, but its times are when the poller noticed, so a
// short cycle has no length.
//
// # What the program can see
//
// After "gonvtx build", GOGC and GOMEMLIMIT are never changed. The live heap and the goal in runtime/metrics are the
// program's own, but figures such as HeapAlloc and Sys include gonvtx's memory.
//
// After a plain go build, GOGC is adjusted while the trace source runs, unless the heap is about 100 MiB or more.
// debug.SetGCPercent still takes effect at once. It returns the adjusted value, and setting that again restores the
// program's own. In such a build, a trace.Stop with no trace running stops Go's tracer. The hooks start it again
// within 25 ms, and mark the loss.
//
// The sites of allocations come from the heap profile, so they follow runtime.MemProfileRate. Importing this package
// or gonvtx turns that profile on, even with no profiler. GODEBUG=memprofilerate=0 turns it off, and leaves no sites.
package hooks
