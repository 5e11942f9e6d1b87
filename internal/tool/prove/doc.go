// Package prove says whether a change made a program faster, on a machine that need not be quiet.
//
// There are two sides: the base, and the new one. [Job.Run] takes these steps:
//
//  1. It finds the sides, and builds them with no hooks (sides.go). The base is a binary, or a
//     commit that git.go reads and mirror.go lays out in a temporary folder.
//  2. It has package trial run them in turns, until the interval is narrow or the budget is spent (prove.go).
//     With a gate, the runs also go on while the interval holds the gate's limit.
//  3. It words the [Result] (result.go). The speedup comes only from those runs, which have no profiler.
//  4. It profiles each side once, and sets the two profiles side by side in an [Explanation] (explain.go).
//
// A commit is built with its own tracked files, vendor folder and submodules. It gets the present version of what
// git ignores, and of all that is outside the repository. Of the untracked files, it gets only a go.work and nested
// repositories. So a replace directive leads to the commit's code only if it stays in the repository.
//
// The user's working tree, index and stash stay as they are, however the command ends.
// If a run of either side fails, nothing is claimed.
package prove
