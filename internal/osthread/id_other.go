//go:build !linux && !darwin && !windows

package osthread

// ID returns 0: this system's thread ids are not known.
func ID() uint32 { return 0 }
