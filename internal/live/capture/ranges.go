package capture

import (
	"math/rand/v2"
	"sync/atomic"
	"unsafe"

	"github.com/gonvtx/gonvtx/internal/live/sink"
)

// A Slot holds one open start/end range. Slots make a second End harmless and
// let Shutdown find the ranges that were never ended.
type Slot struct {
	// state counts up through free, busy and open, round and round. A range
	// is identified by its slot and the state in which it opened.
	state   atomic.Uint64
	domain  *sink.Domain
	message *Message
	id      uint64
	capture atomic.Bool
	_       [28]byte // a cache line to itself
}

const (
	slotFree = iota
	slotOpening
	slotOpen
	slotClosing
	slotStates
)

const (
	firstTableSize = 256
	maxProbes      = 16 // a table in which so many random slots are taken is too full
)

// A slotTable is replaced by a larger one when it fills, and then only drains.
type slotTable struct {
	slots []Slot
	older *slotTable
}

var newestTable atomic.Pointer[slotTable]

// StartRange opens a range and takes over m, which is e's message.
func StartRange(e sink.Event, m *Message) (s *Slot, ticket uint64) {
	s, state := claimSlot()
	s.domain, s.message, s.id = e.Domain, m, Backend.Start(e)
	if s.capture.Load() != m.capture {
		s.capture.Store(m.capture)
	}
	ticket = state + slotOpen
	s.state.Store(ticket)
	return s, ticket
}

// End closes the range, unless that has been done.
func (s *Slot) End(ticket uint64) {
	if !s.state.CompareAndSwap(ticket, ticket+1) {
		return
	}
	if s.message.capture {
		Flush()
	}
	Backend.End(s.domain, &s.message.Message, s.id)
	s.message.Release()
	s.state.Store(ticket + 2)
}

func claimSlot() (*Slot, uint64) {
	for {
		t := newestTable.Load()
		size := firstTableSize
		if t != nil {
			for n, i := 0, homeSlot(); n < maxProbes; n, i = n+1, rand.Uint32() {
				s := &t.slots[i&uint32(len(t.slots)-1)]
				if state := s.state.Load(); state%slotStates == slotFree && s.state.CompareAndSwap(state, state+slotOpening) {
					return s, state
				}
			}
			size = 2 * len(t.slots)
		}
		if newestTable.Load() == t {
			newestTable.CompareAndSwap(t, &slotTable{make([]Slot, size), t})
		}
	}
}

// homeSlot hashes an address on the stack. A loop thus gets the same slot each
// time round, which is in its own core's cache.
func homeSlot() uint32 {
	var local byte
	return uint32(uint64(uintptr(unsafe.Pointer(&local))) * 0x9e3779b97f4a7c15 >> 32)
}

// endOpenRanges ends either the ranges that hold the capture open, or the others.
func endOpenRanges(capturing bool) {
	for t := newestTable.Load(); t != nil; t = t.older {
		for i := range t.slots {
			if state := t.slots[i].state.Load(); state%slotStates == slotOpen && t.slots[i].capture.Load() == capturing {
				t.slots[i].End(state)
			}
		}
	}
}
