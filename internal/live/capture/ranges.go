package capture

import (
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/gonvtx/gonvtx/internal/live/sink"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// A Slot holds one open start/end range. Slots make a second End harmless and
// let a capture's end find the ranges that were never ended.
type Slot struct {
	// state counts up through free, busy and open, round and round. A range
	// is identified by its slot and the state in which it opened.
	state     atomic.Uint64
	domain    *sink.Domain
	message   *Message
	id        uint64
	owner     *Capture
	opensNsys atomic.Bool
	_         [20]byte // a cache line to itself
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
	// Checked with the slot in hand, so that the capture's end sees either the slot or no range.
	c := Current()
	if c.ending.Load() {
		s.state.Store(state + slotStates)
		m.Release()
		return nil, 0
	}
	s.owner, s.domain, s.message, s.id = c, e.Domain, m, c.Sink.Start(e)
	if opens := c.tool != nil && m.opensNsys; s.opensNsys.Load() != opens {
		s.opensNsys.Store(opens)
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
	if s.opensNsys.Load() {
		Flush()
	}
	s.owner.Sink.End(s.domain, &s.message.Message, s.id)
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
			was := sys.SetOwn(true)
			newestTable.CompareAndSwap(t, &slotTable{make([]Slot, size), t})
			sys.SetOwn(was)
		}
	}
}

// homeSlot hashes an address on the stack. A loop thus gets the same slot each
// time round, which is in its own core's cache.
func homeSlot() uint32 {
	var local byte
	return uint32(uint64(uintptr(unsafe.Pointer(&local))) * 0x9e3779b97f4a7c15 >> 32)
}

// endOpenRanges ends either the ranges that hold nsys's capture open, or the
// others. It waits a while for those that are just opening or ending.
func endOpenRanges(opensNsys bool) {
	deadline := time.Now().Add(rangePatience)
	for t := newestTable.Load(); t != nil; t = t.older {
		for i := range t.slots {
			s := &t.slots[i]
			for state := s.state.Load(); state%slotStates != slotFree; state = s.state.Load() {
				if state%slotStates == slotOpen && s.opensNsys.Load() == opensNsys {
					s.End(state)
				} else if state%slotStates == slotOpen || time.Now().After(deadline) {
					break
				} else {
					runtime.Gosched()
				}
			}
		}
	}
}

const rangePatience = 3 * time.Second
