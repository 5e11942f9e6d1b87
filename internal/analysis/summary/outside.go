package summary

import (
	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/event"
)

// An Outside is what a culprit was blocked on, where that was no goroutine. It is stored in users' files.
type Outside string

const (
	OnTimer   Outside = "timer"
	OnNetwork Outside = "network"
	OnRequest Outside = "request" // a server waited for its next one
	OnFile    Outside = "file"
	OnPipe    Outside = "pipe"
	// OnFileOrPipe is a blocking read in a process whose standard input is a pipe.
	// The stack does not say which file it is.
	OnFileOrPipe Outside = "file_or_pipe"
	OnProcess    Outside = "process" // it waited for a child to end
	OnSystem     Outside = "syscall" // any other system call
	OnInput      Outside = "input"   // it was polling, and the report does not show for what
)

var outsideWords = map[Outside]string{
	OnTimer: "a timer", OnNetwork: "the network", OnRequest: "the next request", OnFile: "a file", OnPipe: "a pipe",
	OnFileOrPipe: "a file or standard input", OnProcess: "another process", OnSystem: "a system call",
	OnInput: "its next input",
}

// Words completes "it waited for".
func (o Outside) Words() string { return outsideWords[o] }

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
	if hasFunction(stack, awaitsRequest...) {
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

func outsideOf(p *attribute.Process, at *attribute.Place, reason string, stack event.Stack) Outside {
	inner := innerFrames(stack)
	switch {
	case at.Cause != attribute.Blocked || at.Ending == attribute.BrokenOff:
		return ""
	case at.In != nil:
		return OnProcess
	case at.Ending == attribute.Timer:
		return OnTimer
	case at.Ending == attribute.Polling:
		return OnInput
	case reason != event.ReasonNetwork && reason != event.ReasonSyscall:
		return ""
	case awaitsNextRequest(stack):
		return OnRequest
	case hasFunction(inner, "os.(*Process).Wait", "os.(*Process).wait"):
		return OnProcess
	case hasFunction(inner, "net."):
		return OnNetwork
	// Go's poller takes pipes and terminals, but not files on a disk.
	case reason == event.ReasonNetwork && hasFunction(inner, "os."):
		return OnPipe
	case reason == event.ReasonNetwork:
		return OnNetwork
	case hasFunction(inner, "os.(*File).Read") && !hasFunction(inner, "os.ReadFile", "os.(*File).ReadAt") && readsPipe(p):
		return OnFileOrPipe
	case hasFunction(inner, "os.", "syscall.Pread", "syscall.Pwrite",
		"syscall.Fsync", "syscall.Fdatasync", "syscall.Open"):
		return OnFile
	}
	return OnSystem
}

func readsPipe(p *attribute.Process) bool { return len(p.Settings) > 0 && p.Settings[0].StdinIsPipe }
