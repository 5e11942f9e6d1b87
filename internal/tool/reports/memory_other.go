//go:build !linux

package reports

// addressSpace returns 0, for no limit: only Linux says how much of one is in use.
func addressSpace() uint64 { return 0 }
