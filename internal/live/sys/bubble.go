package sys

import (
	"sync"
	"time"
)

// A test may call the library from a bubble of package testing/synctest. Time is
// fake in there, and a channel made there crashes any goroutine outside that uses
// it. So the work is handed to a goroutine that was started outside.

var outside struct {
	sync.Mutex
	users int
	work  chan func() // nil while there are no users
}

// inBubble relies on the fake clock's having no monotonic reading, which is what Round(0) strips.
func inBubble() bool {
	now := time.Now()
	return now == now.Round(0)
}

// KeepWayOut makes OutsideBubble work until release is called. From inside a
// bubble it can do nothing, and then all of the caller's goroutines stay in there.
func KeepWayOut() (release func()) {
	if inBubble() {
		return func() {}
	}
	outside.Lock()
	defer outside.Unlock()
	outside.users++
	if outside.work == nil {
		work := make(chan func())
		outside.work = work
		Go(func() {
			for f := range work {
				Go(f)
			}
		})
	}
	return func() {
		outside.Lock()
		defer outside.Unlock()
		outside.users--
		if outside.users == 0 {
			close(outside.work)
			outside.work = nil
		}
	}
}

// OutsideBubble calls f, on another goroutine if this one is in a bubble and there is a way out.
func OutsideBubble(f func()) {
	if !inBubble() {
		f()
		return
	}
	// A mutex belongs to no bubble, and the fake clock stands still for a goroutine that waits for one.
	var running sync.Mutex
	running.Lock()
	handedOver := handOver(func() {
		defer running.Unlock()
		f()
	})
	if handedOver {
		running.Lock()
	} else {
		f()
	}
}

func handOver(f func()) bool {
	outside.Lock()
	defer outside.Unlock()
	if outside.work == nil {
		return false
	}
	outside.work <- f
	return true
}
