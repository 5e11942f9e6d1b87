package sys

import (
	"bytes"
	"encoding/binary"
	"runtime"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ThreadID returns the id of the calling thread.
func ThreadID() uint32 { return uint32(unix.Gettid()) }

// TracedThreadID is ThreadID by way of the scheduler's system call path, which leaves an
// event in the execution trace that ties this goroutine to the thread.
//
//go:noinline
func TracedThreadID() uint32 {
	tid, _, _ := syscall.Syscall(unix.SYS_GETTID, 0, 0, 0)
	return uint32(tid)
}

// ThreadAlive reports whether the thread still exists.
func ThreadAlive(tid uint32) bool { return unix.Tgkill(pid, int(tid), 0) != unix.ESRCH }

// A ThreadLister reads /proc without allocating, so that watching threads does not
// feed the garbage collector that is being profiled.
type ThreadLister struct {
	dirents [4096]byte
	path    [64]byte
	content [256]byte
}

// List appends the ids of all threads to tids, oldest first.
func (l *ThreadLister) List(tids []uint32) []uint32 {
	fd, ok := open(append(l.path[:0], "/proc/self/task\x00"...))
	if !ok {
		return tids
	}
	defer unix.Close(fd)
	const lengthAt, nameAt = unsafe.Offsetof(unix.Dirent{}.Reclen), unsafe.Offsetof(unix.Dirent{}.Name)
	for {
		n, err := unix.Getdents(fd, l.dirents[:])
		if err != nil || n <= 0 {
			return tids
		}
		for b := l.dirents[:n]; len(b) > 0; b = b[binary.NativeEndian.Uint16(b[lengthAt:]):] {
			var tid uint32
			for i := nameAt; b[i] >= '0' && b[i] <= '9'; i++ {
				tid = tid*10 + uint32(b[i]-'0')
			}
			if tid != 0 {
				tids = append(tids, tid)
			}
		}
	}
}

// Name returns the kernel's name for a thread, or false if it has ended.
func (l *ThreadLister) Name(tid uint32) (name ThreadName, ok bool) {
	b := l.read(tid, "comm")
	copy(name[:], bytes.TrimSuffix(b, []byte("\n")))
	return name, len(b) > 0
}

// WaitsInGo reports whether the thread is in a system call made by Go code,
// which proves that it is a Go thread.
func (l *ThreadLister) WaitsInGo(tid uint32) bool {
	b := bytes.TrimSpace(l.read(tid, "syscall"))
	i := bytes.LastIndex(b, []byte("0x")) // the last field is the program counter
	if i < 0 {
		return false
	}
	pc, err := strconv.ParseUint(string(b[i+2:]), 16, 64)
	return err == nil && runtime.FuncForPC(uintptr(pc)) != nil
}

func (l *ThreadLister) read(tid uint32, file string) []byte {
	path := strconv.AppendUint(append(l.path[:0], "/proc/self/task/"...), uint64(tid), 10)
	fd, ok := open(append(append(append(path, '/'), file...), 0))
	if !ok {
		return nil
	}
	defer unix.Close(fd)
	n, _ := unix.Read(fd, l.content[:])
	return l.content[:max(n, 0)]
}

// open takes a NUL-terminated path, which unix.Open would copy to the heap.
func open(path []byte) (int, bool) {
	cwd := unix.AT_FDCWD
	fd, _, errno := syscall.Syscall(unix.SYS_OPENAT, uintptr(cwd), uintptr(unsafe.Pointer(&path[0])), unix.O_RDONLY|unix.O_CLOEXEC)
	return int(fd), errno == 0
}

// ProgramName returns the name that threads inherit unless they are given one.
func (l *ThreadLister) ProgramName() ThreadName {
	// Any one thread may have been renamed by now, so Go's threads vote.
	counts := map[ThreadName]int{}
	var most ThreadName
	for _, tid := range l.List(nil) {
		if name, ok := l.Name(tid); ok && (IsMainThread(tid) || l.WaitsInGo(tid)) {
			if counts[name]++; counts[name] > counts[most] {
				most = name
			}
		}
	}
	return most
}

// Times returns false if the thread has ended, or the kernel does not count.
func (l *ThreadLister) Times(tid uint32) (t ThreadTimes, ok bool) {
	cpu, rest, _ := bytes.Cut(l.read(tid, "schedstat"), []byte(" "))
	waited, _, ok := bytes.Cut(rest, []byte(" "))
	if ok {
		t.CPU, _ = strconv.ParseInt(string(cpu), 10, 64)
		t.RunQueue, _ = strconv.ParseInt(string(waited), 10, 64)
		t.Faults = l.faults(tid)
	}
	return t, ok && t.CPU > 0
}

// Resident returns the bytes of the whole process that are in memory, or 0 if that is unknown.
func (l *ThreadLister) Resident() uint64 {
	_, rest, _ := bytes.Cut(l.read(ThreadID(), "statm"), []byte(" "))
	number, _, _ := bytes.Cut(rest, []byte(" "))
	if len(number) == 0 {
		return 0
	}
	pages, _ := strconv.ParseUint(string(number), 10, 64)
	return pages * uint64(syscall.Getpagesize())
}

// ThreadCPU returns the nanoseconds for which the calling thread has run.
func ThreadCPU() int64 {
	var t unix.Timespec
	unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t)
	return t.Nano()
}

// ProcessCPU returns the nanoseconds for which all of the process's threads have run.
func ProcessCPU() int64 {
	var t unix.Timespec
	unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &t)
	return t.Nano()
}
