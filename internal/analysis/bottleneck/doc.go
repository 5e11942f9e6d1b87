// Package bottleneck says what bounds a program's speed, and predicts what a change would gain.
//
// A trace cannot be replayed: it has no identity for a channel, and no event for an operation that
// did not block. Bounds need neither. A [Stage] is the goroutines of one role on the way to the GPU.
// A run takes at least as long as each of these:
//
//   - the GPU's work, with all that takes turns with it;
//   - each stage that runs beside the GPU, divided by its workers;
//   - all CPU time, divided by the CPUs;
//   - a source that sets the pace.
//
// A move changes some of those times: [Model.Remove] takes time away, and [Model.Spread] gives work
// more goroutines. The largest bound before, over the largest after, is the speedup.
//
// [Of] makes a [Model] for each subject of a profile. stage.go finds its stages, and source.go a wait that sets the pace.
// bounds.go works out the bounds, without the profiler's own cost. moves.go gives each speedup as a [Range], from
// a change that works badly to one that works in full, and widens that for the noise of a run.
//
// The model cannot see whether a step needs the result of the one before, or whether workers fight over memory.
// bench/advice.md says how often its ranges hold.
package bottleneck
