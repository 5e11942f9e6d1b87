// Package gonvtx puts a Go program's runtime on the timeline of NVIDIA Nsight
// Systems, beside its CUDA kernels. Add one line to main:
//
//	defer gonvtx.Shutdown()
//
// and choose the runtime's events when you profile:
//
//	nsys profile --env-var='GO_NVTX_CALLBACKS=gc|alloc|free|sched' -o run ./app
//	gonvtx stalls run.nsys-rep
//
// A program can also record a part of its run by itself, with [Start]. With no
// profiler, no GO_NVTX_OUTPUT and no Start, the package starts no goroutine and
// opens no file. Annotations of your own are in package nvtx.
//
// # Under nsys and Nsight Compute
//
// nsys can open and close a capture of its own. A late start, by --delay or "nsys start", loses nothing. With
// --capture-range=nvtx, gonvtx flushes just before the range ends, which lengthens it a little. With --duration,
// "nsys stop" or cudaProfilerStop, the runtime's events since the last [Flush] are lost, and so are waits that are
// still open. The report calls that time unknown.
//
// nsys's domain filters work, but "gonvtx stalls" needs the domain "Go". Child processes, C libraries that use
// NVTX, -buildmode=pie and stripped binaries need no special care. A c-shared library must export a function that
// calls [Shutdown].
//
// Nsight Compute's --nvtx-include finds both pushed and start/end ranges. Under it, the hooks use the metrics source.
package gonvtx
