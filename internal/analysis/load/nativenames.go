package load

import (
	"cmp"
	"debug/elf"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/gonvtx/gonvtx/internal/event"
)

// cgoWrapper matches the start of the symbol of a function that cgo writes for each C function that Go calls.
var cgoWrapper = regexp.MustCompile(`^_cgo_[0-9a-f]+_C2?func_`)

func isCgoWrapper(symbol string) bool { return cgoWrapper.MatchString(symbol) }

// nameOf returns what a programmer calls the function with that symbol, which may be empty.
func (l *library) nameOf(symbol string, offset uint64) string {
	switch {
	case symbol == "" && l.ID == "": // the code has no file, so an offset would say nothing
		return l.Name
	case symbol == "":
		return fmt.Sprintf("%s+%#x", l.Name, offset)
	}
	// A version follows an @. A compiler calls the pieces of a function name.cold, name.part.0 and the like.
	name, _, _ := strings.Cut(symbol, "@")
	if !strings.HasPrefix(name, "_Z") {
		name, _, _ = strings.Cut(name, ".")
	}
	const maxNameBits = 9 // a short symbol can stand for a name of any length
	name = demangle.Filter(name, demangle.NoParams, demangle.NoTemplateParams, demangle.NoClones, demangle.MaxLength(maxNameBits))
	return cmp.Or(cgoWrapper.ReplaceAllString(name, ""), symbol)
}

// debugFolder is where distributions install the symbols that they strip from libraries, by build id.
const debugFolder = "/usr/lib/debug/.build-id"

// findDebugSymbols gives symbols to the functions that have none, if this machine has them for the very same build.
func (l *library) findDebugSymbols(folder string) {
	if id, err := hex.DecodeString(l.ID); err != nil || len(id) < 2 {
		return
	}
	file, err := elf.Open(filepath.Join(folder, l.ID[:2], l.ID[2:]+".debug"))
	if err != nil {
		return
	}
	defer file.Close()
	symbols, _ := file.Symbols()
	for _, s := range symbols {
		if f := l.functions[s.Value]; f != nil && f.symbol == "" && elf.ST_TYPE(s.Info) == elf.STT_FUNC {
			f.symbol = s.Name
		}
	}
}

// systemCallName takes a number of Linux on amd64.
func systemCallName(number int) string {
	const mostCalls = 1024 // Linux has under 500
	switch {
	case number == event.NoSystemCall:
		return "page fault"
	case number < 0 || number >= mostCalls:
		return "unknown"
	}
	return cmp.Or(waitingCalls[number], fmt.Sprint("system call ", number))
}

// waitingCalls has the system calls in which a thread is apt to wait.
var waitingCalls = map[int]string{
	0: "read", 1: "write", 2: "open", 3: "close", 4: "stat", 5: "fstat", 6: "lstat", 7: "poll", 9: "mmap",
	10: "mprotect", 11: "munmap", 12: "brk", 16: "ioctl", 17: "pread64", 18: "pwrite64", 19: "readv",
	20: "writev", 21: "access", 23: "select", 24: "sched_yield", 25: "mremap", 26: "msync", 28: "madvise",
	34: "pause", 35: "nanosleep", 40: "sendfile", 42: "connect", 43: "accept", 44: "sendto", 45: "recvfrom",
	46: "sendmsg", 47: "recvmsg", 56: "clone", 57: "fork", 58: "vfork", 61: "wait4", 65: "semop", 69: "msgsnd",
	70: "msgrcv", 72: "fcntl", 73: "flock", 74: "fsync", 75: "fdatasync", 77: "ftruncate", 82: "rename",
	83: "mkdir", 87: "unlink", 128: "rt_sigtimedwait", 130: "rt_sigsuspend", 149: "mlock", 162: "sync",
	202: "futex", 208: "io_getevents", 209: "io_submit", 217: "getdents64", 219: "restart_syscall",
	220: "semtimedop", 230: "clock_nanosleep", 232: "epoll_wait", 242: "mq_timedsend", 243: "mq_timedreceive",
	247: "waitid", 257: "openat", 262: "newfstatat", 263: "unlinkat", 264: "renameat", 270: "pselect6",
	271: "ppoll", 275: "splice", 277: "sync_file_range", 281: "epoll_pwait", 285: "fallocate", 288: "accept4",
	295: "preadv", 296: "pwritev", 299: "recvmmsg", 307: "sendmmsg", 318: "getrandom", 326: "copy_file_range",
	327: "preadv2", 328: "pwritev2", 332: "statx", 426: "io_uring_enter", 435: "clone3", 441: "epoll_pwait2",
	449: "futex_waitv",
}
