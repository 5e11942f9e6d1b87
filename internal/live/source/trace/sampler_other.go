//go:build !linux

package trace

import "time"

// Here there are samples only while the program's own CPU profile runs.

func useSampler(int)              {}
func samplePeriod() time.Duration { return 0 }
