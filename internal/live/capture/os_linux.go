package capture

import (
	"os"

	"golang.org/x/sys/unix"
)

// PeerOf returns the process at the other end of a Unix socket, and its user, as they were when it connected.
func PeerOf(socket int) (pid, uid int) {
	peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return -1, -1
	}
	return int(peer.Pid), int(peer.Uid)
}

func fileInMemory() *os.File {
	fd, _ := unix.MemfdCreate("gonvtx", unix.MFD_CLOEXEC)
	return os.NewFile(uintptr(fd), "gonvtx") // nil if fd is negative
}
