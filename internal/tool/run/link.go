package run

import (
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

const (
	// answerTimeout is a little more than the library's own limit for ending a capture.
	answerTimeout = 40 * time.Second
	// greetingTimeout is generous: a peer greets in the system call after the one that connects.
	greetingTimeout = 3 * time.Second
)

// A link is the command's end of the control socket. Every process of the
// program that has the hooks connects to it, and is then a peer.
type link struct {
	path     string // empty where there is no link
	listener net.Listener
	joined   func(*peer)   // called for each peer; it must not block
	first    chan struct{} // closed once there has been a peer

	mu    sync.Mutex
	peers []*peer
}

type peer struct {
	conn    net.Conn
	greeted chan struct{} // closed if its library can start and end captures
	answers chan byte
	gone    chan struct{}

	owesAnswer bool // to a Service's request
}

func listen(joined func(*peer)) (*link, error) {
	l := &link{joined: joined, first: make(chan struct{})}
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
	noteFirst := sync.OnceFunc(func() { close(l.first) })
	for {
		conn, err := l.listener.Accept()
		if err != nil {
			return
		}
		p := &peer{conn: conn, greeted: make(chan struct{}), answers: make(chan byte, 1), gone: make(chan struct{})}
		l.mu.Lock()
		l.peers = append(l.peers, p)
		l.mu.Unlock()
		l.joined(p)
		noteFirst()
		go func() {
			p.read()
			l.mu.Lock()
			l.peers = slices.DeleteFunc(l.peers, func(q *peer) bool { return q == p })
			l.mu.Unlock()
		}()
	}
}

func (p *peer) read() {
	defer close(p.gone)
	defer p.conn.Close()
	for b := make([]byte, 1); ; {
		if _, err := p.conn.Read(b); err != nil {
			return
		}
		if b[0] == capture.ControlHello && !isClosed(p.greeted) {
			close(p.greeted)
			continue
		}
		select {
		case p.answers <- b[0]:
		default: // nobody asked
		}
	}
}

// takesRequests is false of the first release's library, which takes any request for a shutdown.
func (p *peer) takesRequests() bool {
	select {
	case <-p.greeted:
	case <-p.gone:
	case <-time.After(greetingTimeout):
	}
	return isClosed(p.greeted)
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

// shutDown has the peer save its data for good, which it answers by closing.
func (p *peer) shutDown() bool {
	p.conn.Write([]byte{capture.ControlShutdown})
	return within(answerTimeout, p.gone)
}

// everConnected allows a moment for a connection that is still being accepted.
func (l *link) everConnected() bool { return within(200*time.Millisecond, l.first) }

// shutDown has every peer save its data, and reports whether there were any and all did.
func (l *link) shutDown() bool {
	if !l.everConnected() {
		return false
	}
	l.mu.Lock()
	peers := slices.Clone(l.peers)
	l.mu.Unlock()
	results := make(chan bool)
	for _, p := range peers {
		go func() { results <- p.shutDown() }()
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
		os.RemoveAll(filepath.Dir(l.path))
	}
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
