// Package tune finds the GOGC, GOMEMLIMIT and GOMAXPROCS under which a program is fastest.
//
// A setting holds the variables that differ from the user's environment, and a candidate is a setting with its
// runs. Package trial makes all the runs, and only the second has a profiler. [Job.Run] takes these steps:
//
//  1. It runs the program as it is. That candidate is the baseline.
//  2. It profiles one run, for an observation (observe.go). If that fails, as it does for a binary
//     with no hooks, it guesses from the environment and the baseline's peak memory.
//  3. It makes a plan (choose.go). The plan has the settings that the report advises, larger heaps
//     if the program collects, and other values of GOMAXPROCS.
//  4. It tries the report's first advice (search.go). If that gains about half of the least that was predicted,
//     the model is trusted. Smaller heaps are then left out, and each other setting starts with one run, not two.
//  5. It races the heaps, and then each GOMAXPROCS on top of the best heap. A setting gets up to
//     three runs, while its best run beats the worst run of the fastest.
//  6. It picks the fastest, or an equally fast one that needs less memory (candidate.go).
//     Equally fast means within 2%, or within a twentieth of the best gain.
//  7. It runs that finalist and the baseline in fresh pairs, until a gain is proved or there seems to be none.
//
// The [Result] recommends a setting only if the fresh pairs alone prove its gain.
//
// A setting is dropped, and listed as such, if any of its runs fails, hangs or outgrows the limit on memory.
// That limit does not count the GPU's memory. The profiled run has none, since nsys needs hundreds of MiB of its own.
package tune
