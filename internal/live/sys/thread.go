package sys

import "os"

// IsMainThread reports whether tid is the process's first thread. Only Linux can
// tell; elsewhere thread and process ids never coincide.
func IsMainThread(tid uint32) bool { return tid == uint32(pid) }

var pid = os.Getpid()

// A ThreadName is a thread's name as the kernel holds it, padded with NULs.
type ThreadName [16]byte

func (n ThreadName) String() string {
	for i, c := range n {
		if c == 0 {
			return string(n[:i])
		}
	}
	return string(n[:])
}

// ThreadTimes is how many nanoseconds a thread has run, and has waited for a CPU.
type ThreadTimes struct{ CPU, RunQueue int64 }

// TracedThreadIDName is how TracedThreadID appears in a stack.
const TracedThreadIDName = "github.com/gonvtx/gonvtx/internal/live/sys.TracedThreadID"
