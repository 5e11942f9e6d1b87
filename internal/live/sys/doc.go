// Package sys is what the library needs of the runtime and the operating
// system: the clock, threads, its own goroutines, output files and stderr.
package sys
