package sys

import (
	"os"
	"time"
)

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
type ThreadTimes struct {
	CPU, RunQueue int64
	Faults        ThreadFaults
}

// ThreadFaults counts a thread's page faults. A major one reads the disk.
// System is the nanoseconds for which it has run in the kernel, for any reason.
type ThreadFaults struct{ Minor, Major, System int64 }

// ClockTick is the unit in which Linux gives System, on every architecture that Go supports.
const ClockTick = 10 * time.Millisecond

// Since returns what was added after an earlier reading.
func (t ThreadTimes) Since(before ThreadTimes) ThreadTimes {
	return ThreadTimes{
		CPU: t.CPU - before.CPU, RunQueue: t.RunQueue - before.RunQueue,
		Faults: ThreadFaults{
			Minor:  max(t.Faults.Minor-before.Faults.Minor, 0),
			Major:  max(t.Faults.Major-before.Faults.Major, 0),
			System: max(t.Faults.System-before.Faults.System, 0),
		},
	}
}

// TracedThreadIDName is how TracedThreadID appears in a stack.
const TracedThreadIDName = "github.com/gonvtx/gonvtx/internal/live/sys.TracedThreadID"
