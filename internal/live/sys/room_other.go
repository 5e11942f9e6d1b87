//go:build !linux

package sys

// AddressSpace returns 0, for no limit: only Linux says how much of one is in use.
func AddressSpace() uint64 { return 0 }
