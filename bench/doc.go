// Package bench holds the benchmarks that compare whole programs: gonvtx
// against C and Python, and runs with hooks against runs without. Each reports
// ratios of medians from interleaved runs. scripts/bench runs them.
package bench
