//go:build !linux && !darwin && !windows

package sys

// ThreadID returns 0: this system's thread ids are not known.
func ThreadID() uint32 { return 0 }
