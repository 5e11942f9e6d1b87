package trace

import "github.com/gonvtx/gonvtx/internal/event"

// maxCallSums is how many stacks have sums of their own in one delivery. The
// busiest come early, and this many take 8 KiB.
const maxCallSums = 256

// A callSum counts all of one stack's calls to C, or to the system.
type callSum struct {
	stack       *stack
	count, busy uint64
	goroutine   uint64 // 0 if there were several
}

// callSums holds the sums since the last delivery.
type callSums struct {
	since int64
	list  []callSum
	// The stacks that the list has no room for share these.
	otherC, otherSystem callSum
}

// add runs for every call, so the stack itself remembers where its sum is.
func (c *callSums) add(goroutine uint64, s *stack, length int64) {
	var sum *callSum
	if i := int(s.callSum); i < len(c.list) && c.list[i].stack == s {
		sum = &c.list[i]
	} else {
		sum = c.newSum(s)
	}
	if sum.count == 0 {
		sum.goroutine = goroutine
	} else if sum.goroutine != goroutine {
		sum.goroutine = 0
	}
	sum.count++
	sum.busy += uint64(length)
}

func (c *callSums) newSum(s *stack) *callSum {
	switch {
	case len(c.list) < maxCallSums:
		s.callSum = uint16(len(c.list))
		c.list = append(c.list, callSum{stack: s})
		return &c.list[s.callSum]
	case s.callsC:
		return &c.otherC
	default:
		return &c.otherSystem
	}
}

// emitCallSums reports on the time since its last call.
func (d *decoder) emitCallSums(at int64) {
	c := &d.callSums
	emit := func(sum *callSum, id event.StackID, callsC bool) {
		e := event.Event{
			Kind: event.Calls, Start: at, End: at, Span: uint64(max(at-c.since, 0)),
			Goroutine: sum.goroutine, Count: sum.count, Busy: sum.busy, Stack: id,
		}
		if !callsC {
			e.Reason = event.ReasonSyscall
		}
		if sum.count > 0 {
			d.out.Emit(e)
		}
	}
	if d.out.Wants(event.Calls) {
		for i := range c.list {
			sum := &c.list[i]
			emit(sum, sum.stack.number(d.out), sum.stack.callsC)
		}
		emit(&c.otherC, event.OtherStacks, true)
		emit(&c.otherSystem, event.OtherStacks, false)
	}
	clear(c.list)
	*c = callSums{since: at, list: c.list[:0]}
}
