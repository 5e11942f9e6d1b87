package attribute

import (
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/event"
)

// awaitsRequest lists the functions in which servers wait for a connection, or for a request on one.
var awaitsRequest = []string{
	"internal/poll.(*FD).Accept",
	"net/http.(*conn).readRequest",
	"net/http.(*http2serverConn).readFrames",
	"golang.org/x/net/http2.(*serverConn).readFrames",
	"net/rpc.(*Server).readRequestHeader",
	"google.golang.org/grpc/internal/transport.(*http2Server).HandleStreams",
}

// awaitsNextRequest reports whether a wait for the network is a server's, with no request in hand.
func awaitsNextRequest(stack event.Stack) bool {
	if profile.Shows(stack, awaitsRequest...) {
		return true
	}
	// These two peek at an idle connection from the function that later calls the handler.
	for i := 1; i < len(stack); i++ {
		switch stack[i].Function {
		case "net/http.(*conn).serve", "github.com/valyala/fasthttp.(*Server).serveConn":
			return stack[i-1].Function == "bufio.(*Reader).Peek"
		}
	}
	return false
}

// outsideOf says what a place waited for, where that was no goroutine.
func (p *Process) outsideOf(at *Place, reason string, stack event.Stack) profile.Outside {
	inner := profile.Inner(stack)
	switch {
	case at.Cause != profile.Blocked || at.Ending == BrokenOff:
		return ""
	case at.In != nil:
		return profile.OnProcess
	case at.Ending == Timer:
		return profile.OnTimer
	case at.Ending == Polling:
		return profile.OnInput
	case reason != event.ReasonNetwork && reason != event.ReasonSyscall:
		return ""
	case awaitsNextRequest(stack):
		return profile.OnRequest
	case profile.Shows(inner, "os.(*Process).Wait", "os.(*Process).wait"):
		return profile.OnProcess
	case profile.Shows(inner, "net."):
		return profile.OnNetwork
	// Go's poller takes pipes and terminals, but not files on a disk.
	case reason == event.ReasonNetwork && profile.Shows(inner, "os."):
		return profile.OnPipe
	case reason == event.ReasonNetwork:
		return profile.OnNetwork
	case profile.Shows(inner, "os.(*File).Read") && !profile.Shows(inner, "os.ReadFile", "os.(*File).ReadAt") && p.readsPipe():
		return profile.OnFileOrPipe
	case profile.Shows(inner, "os.", "syscall.Pread", "syscall.Pwrite",
		"syscall.Fsync", "syscall.Fdatasync", "syscall.Open"):
		return profile.OnFile
	}
	return profile.OnSystem
}

func (p *Process) readsPipe() bool { return len(p.Settings) > 0 && p.Settings[0].StdinIsPipe }
