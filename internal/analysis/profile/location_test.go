package profile

import (
	"testing"

	"github.com/gonvtx/gonvtx/internal/event"
)

func TestOurOwnCodeIsNoSite(t *testing.T) {
	connect := &event.Frame{Function: "syscall.Connect", Origin: event.System}
	dial := &event.Frame{Function: "github.com/gonvtx/gonvtx/internal/live/capture.dial", Origin: event.System}
	main := &event.Frame{Function: "main.main", Origin: event.MainModule}
	if got := Locate(event.Stack{connect, dial}); got.Frame != nil {
		t.Errorf("got %v for gonvtx's start, want no site", got)
	}
	if got := Locate(event.Stack{connect, dial, main}); got.Frame != main {
		t.Errorf("got %v for a call from the program, want main.main", got)
	}
}
