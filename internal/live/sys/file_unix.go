//go:build linux || darwin

package sys

import (
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// openUnlessTaken returns nil if another process is writing the file, or if Keep protects it.
func (o Output) openUnlessTaken(path string) (*os.File, error) {
	// Without O_NONBLOCK, a FIFO that nobody reads would hang the program.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|syscall.O_NONBLOCK, OwnerOnly)
	if err != nil || !IsRegular(file) {
		return file, err
	}
	locked := int(file.Fd())
	if o.Inherited {
		// So the lock lasts until the last of this process and its descendants has ended.
		if fd, err := openForGood(path); err == nil {
			locked = fd
		}
	}
	if syscall.Flock(locked, syscall.LOCK_EX|syscall.LOCK_NB) == syscall.EWOULDBLOCK || o.isKept(file) {
		if locked != int(file.Fd()) {
			syscall.Close(locked)
		}
		return nil, file.Close()
	}
	return file, nil
}

// openForGood returns a descriptor that is never closed, not even by exec. It has
// this process as its owner, by which wroteBeforeExec tells it from an ancestor's.
func openForGood(path string) (fd int, err error) {
	fd, err = syscall.Open(path, syscall.O_RDONLY, 0)
	if err == nil {
		unix.FcntlInt(uintptr(fd), unix.F_SETOWN, pid)
	}
	return fd, err
}

// wroteBeforeExec reports whether this process has called openForGood for a
// file, and no longer writes to it. An exec closes the descriptor that writes.
func wroteBeforeExec(path string) bool {
	var wanted unix.Stat_t
	if unix.Stat(path, &wanted) != nil {
		return false
	}
	descriptors, _ := os.ReadDir("/dev/fd")
	isOwn := false
	for _, entry := range descriptors {
		var found unix.Stat_t
		fd, err := strconv.Atoi(entry.Name())
		if err != nil || unix.Fstat(fd, &found) != nil || found.Dev != wanted.Dev || found.Ino != wanted.Ino {
			continue
		}
		flags, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
		if flags&unix.O_ACCMODE != unix.O_RDONLY {
			return false
		}
		owner, _ := unix.FcntlInt(uintptr(fd), unix.F_GETOWN, 0)
		isOwn = isOwn || owner == pid
	}
	return isOwn
}

// writeStderr goes past package os, which ends the program if stderr is a broken pipe.
func writeStderr(stderr *os.File, line string) {
	if raw, err := stderr.SyscallConn(); err == nil {
		raw.Control(func(fd uintptr) { syscall.Write(int(fd), []byte(line)) })
	}
}
