package osthread

import "golang.org/x/sys/windows"

// ID returns the id of the calling thread.
func ID() uint32 { return windows.GetCurrentThreadId() }
