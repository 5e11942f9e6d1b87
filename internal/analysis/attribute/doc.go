// Package attribute finds the gaps in a device's work, and gives each nanosecond of them one cause and a stack.
// [Analyze] takes a report and returns a profile. It writes no prose.
//
// A gap is a time when a device runs nothing. Its launcher is the goroutine that launched the work after it. A waker
// is a goroutine that ended another's wait. The culprit is the goroutine at the end of the chain of wakers.
//
// # Steps
//
// A run can be too long for memory, so it is read a stretch at a time, in four steps:
//
//  1. The survey learns the few facts that hold for the whole run, such as what each goroutine was started with
//     (process.go, goroutines.go, device.go).
//  2. Going forward in time, the calls, ranges and gaps get their owners (owners.go, calls.go, ranges.go, gaps.go).
//     Where a thread of C's launches, guess.go infers the goroutine that asked for it.
//  3. Each stretch of the gaps and ranges is explained by the events around it, and gives totals (totals.go).
//     No stretch needs another, and their totals add up.
//  4. What each goroutine did is summed too, whether or not a gap was its doing (runtime.go, own.go).
//
// The cuts between the stretches never change the result; reach and partLength say why. Stacks, names, totals,
// GC cycles and a few bytes for each goroutine stay in memory throughout. Only a [Timeline] reads all events at once.
//
// # Explaining a gap
//
// A window holds the events around a stretch, and states.go flattens each goroutine's into states that do not
// overlap. An explainer goes through the launcher's states up to the end of the launch. The time goes:
//
//   - to the goroutine itself, while it ran or did the collector's work;
//   - to its waker, by these same rules and to any depth, while it waited for a goroutine (chain.go);
//   - to the goroutine that started it, while it did not exist yet;
//   - to itself as blocked, while it waited for a timer or for the world outside (outside.go);
//   - to the goroutines that had the CPUs, while it waited long for one;
//   - to the goroutine that stopped the world, or that was slow to stop, while a pause held it (pauses.go).
//
// locks.go, selects.go and sleep.go have the cases in which the end of a wait does not show what held it up.
// A time with no event counts as running only if the hooks would have seen anything else. Otherwise it is
// unknown or, further along a chain, the chain breaks off there.
//
// The explainer gives [Piece]s, which a tally sums by [Place]. Time with no stack of its own is shared out by CPU
// samples (pools.go, native.go). Last, sample.go turns each place into a sample of the profile.
package attribute
