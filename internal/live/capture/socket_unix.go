//go:build linux || darwin

package capture

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"syscall"
)

// dial avoids package net, which would make every program larger.
func dial(address string) *os.File {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil
	}
	syscall.CloseOnExec(fd)
	to := &syscall.SockaddrUnix{Name: address}
	if syscall.SetNonblock(fd, true) != nil || syscall.Connect(fd, to) != nil || !isTrusted(fd) {
		syscall.Close(fd)
		return nil
	}
	return os.NewFile(uintptr(fd), address)
}

// isTrusted is false of another user who has taken the address of a command that has gone.
func isTrusted(fd int) bool {
	_, uid := PeerOf(fd)
	return uid == 0 || uid == os.Geteuid()
}

// AskForWindow is the command's request for a window. The program answers once that has closed.
func AskForWindow(conn syscall.RawConn, w Window) (err error) {
	fd := int(w.File.Fd())
	request := fmt.Appendf(nil, windowRequest, w.Length)
	failure := conn.Control(func(socket uintptr) {
		err = syscall.Sendmsg(int(socket), request, syscall.UnixRights(fd), nil, 0)
	})
	return cmp.Or(failure, err)
}

// Read also takes the file that comes with a request.
func (l *link) Read(p []byte) (n int, err error) {
	conn, err := l.SyscallConn()
	if err != nil {
		return 0, err
	}
	control := make([]byte, syscall.CmsgSpace(4)) // the size of a descriptor
	conn.Read(func(socket uintptr) (isDone bool) {
		syscall.ForkLock.RLock() // so that no child of the program inherits the file
		defer syscall.ForkLock.RUnlock()
		var size int
		for err = syscall.EINTR; err == syscall.EINTR; {
			n, size, _, _, err = syscall.Recvmsg(int(socket), p, control, 0)
		}
		messages, _ := syscall.ParseSocketControlMessage(control[:size])
		for _, m := range messages {
			fds, _ := syscall.ParseUnixRights(&m)
			for _, fd := range fds {
				syscall.CloseOnExec(fd)
				l.passed = os.NewFile(uintptr(fd), "a window's file")
			}
		}
		return err != syscall.EAGAIN
	})
	if n <= 0 {
		return 0, cmp.Or(err, io.EOF)
	}
	return n, nil
}
