// Package trace is the source that follows goroutines through the runtime's execution trace, and so has exact times
// and stacks. Go has no callback for the collector, and no Go code runs while the world is stopped, so the trace is
// the only way to see those. Package wire has the trace's format.
//
// The trace takes this way, a generation at a time:
//
//   - A recorder gets it from the runtime: from the flight recorder (recorder.go), or from a patched tracer
//     (diverted.go). The feed shares it among sources.
//   - A [Source] asks for it, and checks it against the runtime's own count of cycles (deliver.go). A [Replay] takes
//     the place of a Source for a saved trace.
//   - The decoder keeps the state of every goroutine, thread and P, and turns changes of state into spans.
//   - There are more spans than a report can hold. So the merger sums short ones, the trail finds those that the GPU
//     was waiting for, and the budget sums the rest. ranks.go says which goroutines matter most.
//   - What is left goes to an outlet as events.
//
// The trace does not show all that holds a thread up. throttle.go, paging.go and suspend.go find the rest in the
// kernel's counts. The files named sampler have the runtime put CPU samples into the trace.
//
// A Source belongs to one goroutine. Instants go out in order of time, and spans in no order. Each nanosecond of a
// capture is in an event of kind Decoded or Dropped. A decoder that falls behind loses generations, and never
// holds the program up. It reuses its memory from one event to the next, for the reasons that package sys gives.
package trace
