package sys

import "golang.org/x/sys/windows"

// ThreadID returns the id of the calling thread.
func ThreadID() uint32 { return windows.GetCurrentThreadId() }
