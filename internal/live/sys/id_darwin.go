package sys

import "syscall"

// ThreadID returns the id of the calling thread.
func ThreadID() uint32 {
	id, _, _ := syscall.RawSyscall(syscall.SYS_THREAD_SELFID, 0, 0, 0)
	return uint32(id)
}
