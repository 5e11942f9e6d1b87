//go:build cgo && linux && amd64

package native

import (
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gonvtx/gonvtx/internal/event"
)

// An action is the kernel's struct sigaction.
type action struct{ handler, flags, restorer, mask uint64 }

const tickSignal = 53

// swapAction returns the action for tickSignal, and replaces it unless with is nil.
func swapAction(t *testing.T, with *action) (old action) {
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, tickSignal,
		uintptr(unsafe.Pointer(with)), uintptr(unsafe.Pointer(&old)), unsafe.Sizeof(old.mask), 0, 0)
	if errno != 0 {
		t.Fatal(errno)
	}
	return old
}

func limitOfCapture() (limit string) {
	Start(func(batch *event.NativeBatch) { limit = batch.Limit }).Stop()
	return limit
}

func TestNoTicksForAHandlerThatLostItsFlags(t *testing.T) {
	if !ticksAreSafe() {
		t.Skip("this kernel gets no ticks")
	}
	const withInfo, onSignalStack = 0x4, 0x8000000
	// The first capture leaves gonvtx's handler in front of Go's.
	for _, whose := range []string{"Go's", "gonvtx's"} {
		whole := swapAction(t, nil)
		bare := whole
		bare.flags &^= withInfo | onSignalStack
		swapAction(t, &bare)
		limit := limitOfCapture()
		if after := swapAction(t, &whole); !strings.Contains(limit, "signal 53") || after != bare {
			t.Errorf("got the limit %q and the action %x with %s handler, want one on signal 53 and %x", limit, after, whose, bare)
		}
		if limit := limitOfCapture(); strings.Contains(limit, "signal 53") {
			t.Errorf("got the limit %q with the flags of %s handler, want ticks", limit, whose)
		}
	}
}
