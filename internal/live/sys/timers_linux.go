package sys

import (
	"bytes"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// A TimerReaper deletes the CPU profiler's timers of threads that have ended.
// Once its buffer has grown, it allocates nothing.
type TimerReaper struct{ list []byte }

// Reap does nothing where the kernel does not list a process's timers.
func (r *TimerReaper) Reap() {
	var id uint64
	var isProfilers bool
	for line := range bytes.Lines(r.read()) {
		key, value, _ := bytes.Cut(bytes.TrimSpace(line), []byte(": "))
		switch string(key) {
		case "ID":
			id, _ = strconv.ParseUint(string(value), 10, 32)
		case "signal":
			isProfilers = bytes.HasPrefix(value, []byte("27/")) // SIGPROF
		case "notify":
			thread, isForThread := bytes.CutPrefix(value, []byte("signal/tid."))
			if !isProfilers || !isForThread {
				continue
			}
			tid, err := strconv.ParseUint(string(thread), 10, 32)
			if err == nil && !ThreadAlive(uint32(tid)) {
				unix.RawSyscall(unix.SYS_TIMER_DELETE, uintptr(id), 0, 0)
			}
		}
	}
}

func (r *TimerReaper) read() []byte {
	fd, ok := open(timersPath)
	if !ok {
		return nil
	}
	defer unix.Close(fd)
	const chunk = 4096
	r.list = r.list[:0]
	for {
		r.list = slices.Grow(r.list, chunk)
		n, _ := unix.Read(fd, r.list[len(r.list):cap(r.list)])
		if n <= 0 {
			return r.list
		}
		r.list = r.list[:len(r.list)+n]
	}
}

var timersPath = []byte("/proc/self/timers\x00")
