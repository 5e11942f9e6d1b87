package capture

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// A link is a Unix socket over which the command opens and closes windows, and ends the capture
// before it passes a signal on. A signal of our own would not do: the program could see it.
// The command also looks for these names in a binary, to learn what its hooks can do.
const (
	// ControlVariable holds the address of gonvtx profile's link.
	ControlVariable = "GO_NVTX_CONTROL"
	// WatchVariable holds the address of gonvtx watch's link.
	WatchVariable = "GO_NVTX_WATCH"
	// HoldVariable, if set, keeps the environment's capture back until ControlStart.
	HoldVariable = "GO_NVTX_HOLD"
)

// Each message is one byte, but for the request that AskForWindow sends. The command
// and the program's hooks may be of different releases, so none of them may change.
const (
	// ControlHello is the program's first.
	ControlHello = 'h'
	// ControlShutdown is answered by closing the connection.
	ControlShutdown = 1
	// ControlStart and ControlStop open and close the environment's window.
	ControlStart, ControlStop = 'S', 'E'
	// The answers. ControlBusy says that another capture is running.
	ControlDone, ControlFailed, ControlBusy = 'k', 'x', 'b'
)

// windowRequest has a window's length. The file itself goes with it, since the
// program may have given up the right to open it.
const windowRequest = "%d\n"

// Obey connects to the commands that this process runs under.
func Obey() {
	if Attached.Load() || isHeld() {
		obey(os.Getenv(ControlVariable))
	}
	obey(os.Getenv(WatchVariable))
}

func isHeld() bool { return os.Getenv(HoldVariable) != "" && os.Getenv(ControlVariable) != "" }

// A link is the program's end.
type link struct {
	*os.File
	passed *os.File // the file that came with the request in hand
	window *Capture // the last that was asked for with a file
}

func obey(address string) {
	if address == "" || Disabled() || isCommand() {
		return
	}
	// If the command has gone, the program goes on without it.
	if conn := dial(address); conn != nil {
		conn.Write([]byte{ControlHello})
		sys.Go((&link{File: conn}).serve)
	}
}

func (l *link) serve() {
	defer l.Close()
	requests := bufio.NewReader(l)
	for {
		request, err := requests.ReadByte()
		switch {
		case err != nil:
			if l.window != nil { // nobody is left to read it
				l.window.Stop()
			}
			return
		case request == ControlShutdown:
			Shutdown()
			return
		case request == ControlStart:
			l.answer(Activate())
		case request == ControlStop:
			l.answer(stopEnvironments())
		default:
			rest, _ := requests.ReadString('\n')
			if err := l.openWindow(string(request) + rest); err == ErrShutdown {
				return // the program is ending, which is no failure
			} else if err != nil {
				l.answer(err)
			}
		}
	}
}

func (l *link) answer(err error) {
	switch err {
	case nil:
		l.Write([]byte{ControlDone})
	case ErrRunning:
		l.Write([]byte{ControlBusy})
	default:
		l.Write([]byte{ControlFailed})
	}
}

// stopEnvironments leaves alone a capture that the program started, which is the program's to stop.
func stopEnvironments() error {
	if c := Current(); c != nil && c.Config.FromEnv {
		return c.Stop()
	}
	return nil
}

// openWindow answers once the window has closed, unless it returns an error.
func (l *link) openWindow(request string) error {
	var length time.Duration
	file := l.passed
	l.passed = nil
	_, err := fmt.Sscanf(request, windowRequest, &length)
	if err == nil && file == nil {
		err = errors.New("the request for a window came without a file; use one release of gonvtx for the program and for watch")
	}
	var c *Capture
	if err == nil {
		c, err = Window{File: file, Length: length}.Open()
	}
	if err != nil {
		file.Close()
		return err
	}
	l.window = c
	sys.Go(func() {
		<-c.Done()
		file.Close()
		l.answer(nil)
	})
	return nil
}
