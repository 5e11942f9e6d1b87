//go:build !linux

package trace

import "time"

// Here there are samples only while the program's own CPU profile runs.

// SamplesAreSafe reports whether no C code of the program can be harmed by CPU samples.
func SamplesAreSafe() bool { return true }

func useSampler(bool)             {}
func deleteLeftTimers()           {}
func samplePeriod() time.Duration { return 0 }

// MayRunC reports whether the program is known to have C code. Only on Linux is that looked into.
func MayRunC() bool { return false }
