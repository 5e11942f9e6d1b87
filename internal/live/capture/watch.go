package capture

import (
	"bufio"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// The link to "gonvtx watch" is a Unix socket too. The command asks for one window at a time,
// and the program times it, so the hooks go off even if the command is stopped or killed.
const (
	// WatchVariable holds the socket's path. The command also looks for this text in a binary.
	WatchVariable = "GO_NVTX_WATCH"
	// ControlBusy answers a request for a window while another capture runs.
	// The other answers are ControlDone and ControlFailed.
	ControlBusy = 'b'
)

// MaxWindowBytes bounds the recording of a window, which may lie in a container's memory.
const MaxWindowBytes = 256 << 20

// WindowRequest returns the line that asks for a window, to be recorded into a file.
func WindowRequest(length time.Duration, path string) []byte {
	return fmt.Appendf(nil, "%d %q\n", length, path)
}

func parseWindowRequest(line string) (length time.Duration, path string, ok bool) {
	number, quoted, _ := strings.Cut(line, " ")
	nanoseconds, numberErr := strconv.ParseInt(number, 10, 64)
	path, pathErr := strconv.Unquote(quoted)
	return time.Duration(nanoseconds), path, numberErr == nil && pathErr == nil
}

// ServeWatch takes the windows that the command asks for, if this process runs under it.
func ServeWatch() {
	path := os.Getenv(WatchVariable)
	if path == "" || Disabled() || isCommand() {
		return
	}
	conn := dial(path)
	if conn == nil {
		return // the command has gone, and the program goes on without it
	}
	requests := make(chan string)
	gone := make(chan struct{})
	sys.Go(func() {
		defer conn.Close()
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			requests <- lines.Text()
		}
		close(gone)
		close(requests)
	})
	sys.Go(func() {
		for request := range requests {
			length, path, ok := parseWindowRequest(request)
			answer := byte(ControlFailed)
			if ok {
				answer = recordWindow(length, path, gone)
			}
			select {
			case <-gone:
				os.Remove(path) // nobody else will
			default:
				conn.Write([]byte{answer})
			}
		}
	})
}

// recordWindow returns the answer for the command. It ends early if gone is closed.
func recordWindow(length time.Duration, path string, gone <-chan struct{}) byte {
	variables := Environment()
	variables.Callbacks = "all"
	variables.Output = strings.ReplaceAll(path, "%", "%%")
	variables.OutputLimit = strconv.Itoa(MaxWindowBytes)
	config, faults := variables.Parse()
	for _, f := range faults {
		sys.Warn(f.Problem + "; " + f.Instead)
	}
	c, err := Start(config)
	switch err {
	case nil:
	case ErrRunning:
		return ControlBusy
	case ErrShutdown:
		return ControlFailed
	default:
		sys.Warn("cannot record a window for gonvtx watch: " + strings.ReplaceAll(err.Error(), path, "its file"))
		return ControlFailed
	}
	select {
	case <-time.After(length):
	case <-c.Done():
	case <-gone:
	}
	c.Stop() // if the recording lacks anything, it says so itself
	return ControlDone
}
