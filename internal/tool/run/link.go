package run

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// shutdownTimeout is a little more than the library's own limit for Shutdown.
const shutdownTimeout = 40 * time.Second

// A link is the command's end of package control. Every process of the program
// that has the hooks connects to it.
type link struct {
	path     string // empty where there is no link
	listener net.Listener

	mu    sync.Mutex
	conns map[net.Conn]chan struct{} // each with a channel that closes when it does
	ever  bool
}

func listen() (*link, error) {
	l := &link{conns: map[net.Conn]chan struct{}{}}
	if !canLink {
		return l, nil
	}
	parent := os.TempDir()
	if len(parent) > 60 || !filepath.IsAbs(parent) { // a socket's path holds about 100 bytes
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "gonvtx-")
	if err != nil {
		return nil, err
	}
	l.path = filepath.Join(dir, "control")
	if l.listener, err = net.Listen("unix", l.path); err != nil {
		os.Remove(dir)
		return nil, err
	}
	go l.accept()
	return l, nil
}

func (l *link) accept() {
	for {
		conn, err := l.listener.Accept()
		if err != nil {
			return
		}
		closed := make(chan struct{})
		l.mu.Lock()
		l.conns[conn], l.ever = closed, true
		l.mu.Unlock()
		go func() {
			io.Copy(io.Discard, conn)
			conn.Close()
			close(closed)
			l.mu.Lock()
			delete(l.conns, conn)
			l.mu.Unlock()
		}()
	}
}

// everConnected allows a moment for a connection that is still being accepted.
func (l *link) everConnected() bool {
	for range 20 {
		l.mu.Lock()
		ever := l.ever
		l.mu.Unlock()
		if ever {
			return true
		}
		time.Sleep(10 * time.Millisecond)
	}
	return false
}

// shutDown has every connected process save its data, and reports whether any did.
func (l *link) shutDown() bool {
	if !l.everConnected() {
		return false
	}
	var pending []chan struct{}
	l.mu.Lock()
	for conn, closed := range l.conns {
		conn.Write([]byte{1})
		pending = append(pending, closed)
	}
	l.mu.Unlock()
	deadline := time.After(shutdownTimeout)
	for _, closed := range pending {
		select {
		case <-closed:
		case <-deadline:
			return false
		}
	}
	return len(pending) > 0
}

func (l *link) close() {
	if l.listener != nil {
		l.listener.Close()
		os.RemoveAll(filepath.Dir(l.path))
	}
}
