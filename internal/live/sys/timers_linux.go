package sys

import (
	"bytes"
	"slices"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A TimerReaper deletes the CPU profiler's timers of threads that have ended.
// Once its buffer has grown, it allocates nothing.
type TimerReaper struct{ list, path []byte }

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
			if isProfilers && isForThread && r.hasEnded(thread) && !isRunning(id) {
				unix.RawSyscall(unix.SYS_TIMER_DELETE, uintptr(id), 0, 0)
			}
		}
	}
}

// hasEnded asks /proc, and not the kernel by the thread's id. In a PID namespace
// that has no /proc of its own, the ids in the list are the outer namespace's.
func (r *TimerReaper) hasEnded(thread []byte) bool {
	r.path = append(r.path[:0], "/proc/self/task/"...)
	r.path = append(append(r.path, thread...), 0)
	cwd := unix.AT_FDCWD
	_, _, errno := unix.Syscall(unix.SYS_FACCESSAT, uintptr(cwd), uintptr(unsafe.Pointer(&r.path[0])), unix.F_OK)
	return errno == unix.ENOENT
}

// isRunning is a second check, since the runtime crashes if it finds a living
// thread's timer gone. The timer of a thread that has ended has no time left.
func isRunning(timer uint64) bool {
	var state unix.ItimerSpec
	_, _, errno := unix.RawSyscall(unix.SYS_TIMER_GETTIME, uintptr(timer), uintptr(unsafe.Pointer(&state)), 0)
	return errno != 0 || state.Value.Nano() != 0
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
