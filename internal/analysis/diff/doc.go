// Package diff answers one question about two sides, each one or more runs of a program: did the change help?
//
// side.go reads amounts from a [Side]'s profiles, and delta.go tells two amounts apart. work.go finds out whether
// the sides did the same work. diff.go and ranges.go compare each part of the time, and then judge the whole.
// verdict.go puts that into sentences, and text.go and json.go only format it.
//
// # What is compared
//
// The verdict goes by the clock, from a run's first event to its last. If the sides did different amounts of work,
// it goes by the time for each step or piece of work, which leaves out the time before and after the work. If nothing
// shows how much they did, only shares of time are compared. A server's load sets the length of its run, so there the
// lengths of its ranges can decide.
//
// Idle time is that of the average device, and the collector's is that of the worst. Causes and ranges are matched
// by name, and sites by [runs.SiteKey]. So lines may move, but a renamed function is one site gone and another come.
//
// # Several runs a side
//
// Each figure is a median. A difference is a change if its confidence interval leaves out 0 and it is over leastChange.
// Causes and sites are many, so their times need [samples.Strict] confidence, and leastShare of the working time.
// The interval assumes that the machine did not change between the sides; bench/diff.md has what a busy one does.
//
// # One run a side
//
// One run cannot show how runs vary. So the larger of a cause's two times loses all that the machine could have added:
//
//   - its time in the longest gaps or ranges, which a slow disk could explain (hiccups);
//   - the factor by which a machine can run everything slower (cpuDrift, steadyDrift);
//   - the factor by which the system kept the program off the CPU (stretch), unless a witness rules that out.
//
// The cause has changed if the rest still exceeds the smaller time by leastShare of the working time, and the two
// differ by leastLoneChange of it. A whole time has changed only if parts that changed account for half of its growth.
// If only one side has several runs, a change must also exceed their distance from their median.
//
// A change of throttled, profiler, other_process or unknown time says nothing of the program, and so is [Unknown].
package diff
