package run

import (
	"crypto/rand"
	"errors"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/capture"
)

// canLink is false where the hooks have no Unix sockets.
const canLink = runtime.GOOS == "linux" || runtime.GOOS == "darwin"

// answerTimeout is a little more than the library's own limit for ending a capture.
const answerTimeout = 40 * time.Second

// A link is the command's end of the socket to the program. Every process of
// the program that has the hooks connects to it, and is then a peer.
type link struct {
	address  string // empty where there is no link
	folder   string // of the socket, unless that has none
	listener *net.UnixListener
	first    chan struct{} // closed once there has been a peer

	mu    sync.Mutex
	peers []*peer
}

type peer struct {
	conn     *net.UnixConn
	pid, uid int
	answers  chan byte
	gone     chan struct{}

	owesAnswer bool // to a Service's request
}

// listen makes a link that only this user can reach.
func listen() (*link, error) {
	l := &link{first: make(chan struct{})}
	if !canLink {
		return l, nil
	}
	parent := os.TempDir()
	if len(parent) > 60 || !filepath.IsAbs(parent) { // a socket's path holds about 100 bytes
		parent = "/tmp"
	}
	var err error
	if l.folder, err = os.MkdirTemp(parent, "gonvtx-"); err != nil {
		return l, err
	}
	return l, l.bind(filepath.Join(l.folder, "control"))
}

// listenToAll makes a link that needs no folder, and that a program can still
// reach as another user. So can any stranger. It is listen, except on Linux.
func listenToAll() (*link, error) {
	if runtime.GOOS != "linux" {
		return listen()
	}
	l := &link{first: make(chan struct{})}
	return l, l.bind("@gonvtx-" + rand.Text())
}

func (l *link) bind(address string) (err error) {
	if l.listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: address}); err == nil {
		l.address = address
	}
	return err
}

// accept takes the peers that admit is true of, until the link is closed. admit must not block.
func (l *link) accept(admit func(*peer) bool) {
	noteFirst := sync.OnceFunc(func() { close(l.first) })
	for l.listener != nil {
		conn, err := l.listener.AcceptUnix()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // such as a lack of descriptors, which passes
			time.Sleep(time.Second)
			continue
		}
		p := &peer{conn: conn, answers: make(chan byte, 1), gone: make(chan struct{})}
		if raw, err := conn.SyscallConn(); err == nil {
			raw.Control(func(fd uintptr) { p.pid, p.uid = capture.PeerOf(int(fd)) })
		}
		if !admit(p) {
			conn.Close()
			continue
		}
		l.mu.Lock()
		l.peers = append(l.currentLocked(), p)
		l.mu.Unlock()
		noteFirst()
		go p.read()
	}
}

// current returns the peers that have not gone.
func (l *link) current() []*peer {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.currentLocked()
}

func (l *link) currentLocked() []*peer {
	return slices.DeleteFunc(slices.Clone(l.peers), func(p *peer) bool { return isClosed(p.gone) })
}

func (p *peer) read() {
	defer close(p.gone)
	defer p.conn.Close()
	for b := make([]byte, 1); ; {
		if _, err := p.conn.Read(b); err != nil {
			return
		}
		if b[0] == capture.ControlHello {
			continue
		}
		select {
		case p.answers <- b[0]:
		default: // nobody asked
		}
	}
}

// ask sends a request, and reports false if the peer failed at it or did not answer. It may have gone instead.
func (p *peer) ask(request byte) bool {
	p.conn.Write([]byte{request})
	select {
	case answer := <-p.answers:
		return answer == capture.ControlDone
	case <-p.gone:
		return true
	case <-time.After(answerTimeout):
		return false
	}
}

// everConnected allows a moment for a connection that is still being accepted.
func (l *link) everConnected() bool { return within(200*time.Millisecond, l.first) }

// shutDown has every peer save its data for good, and reports whether there were any and all did.
func (l *link) shutDown() bool {
	if !l.everConnected() {
		return false
	}
	peers := l.current()
	results := make(chan bool)
	for _, p := range peers {
		go func() { results <- p.ask(capture.ControlShutdown) }()
	}
	all := len(peers) > 0
	for range peers {
		all = <-results && all
	}
	return all
}

func (l *link) close() {
	if l.listener != nil {
		l.listener.Close()
	}
	os.RemoveAll(l.folder)
}

// within reports whether done closes in that time.
func within(limit time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return isClosed(done)
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
