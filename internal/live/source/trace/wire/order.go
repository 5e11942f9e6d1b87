package wire

import (
	"cmp"
	"fmt"
)

// An Event is one event of one thread.
type Event struct {
	Tag   byte
	Args  [4]uint64
	Ticks int64
	// Thread is the thread's place in Queue.Threads.
	Thread int
}

// A cursor is at one thread's next event.
type cursor struct {
	Event
	// turn orders the cursors: the event's ticks, or later if it was put off.
	turn int64

	rest    []byte
	batches []batch
	err     error
}

// next moves to the next event, if there is one. It is the decoder's hottest code.
func (c *cursor) next() bool {
	for len(c.rest) == 0 {
		if len(c.batches) == 0 {
			return false
		}
		c.rest, c.Ticks, c.batches = c.batches[0].body, c.batches[0].ticks, c.batches[1:]
	}
	b, at := c.rest, 1
	c.Tag = b[0]
	count := int(numbersIn[c.Tag])
	if count == 0 {
		c.err = fmt.Errorf("unknown kind of event %d", c.Tag)
		return false
	}
	for i := range count {
		var n uint64
		for shift := uint(0); ; shift += 7 {
			if uint(at) >= uint(len(b)) {
				c.err = errDamaged
				return false
			}
			part := b[at]
			at++
			n |= uint64(part&0x7f) << (shift & 63)
			if part < 0x80 {
				break
			}
		}
		if i == 0 {
			c.Ticks += int64(n)
		} else {
			c.Args[(i-1)&3] = n
		}
	}
	c.rest, c.turn = b[at:], c.Ticks
	return true
}

// maxPutOff is how many ticks an event may wait for one on another thread that
// it follows from. Times are out of order only because each thread's must rise,
// which moves a burst of events by a tick each.
const maxPutOff = 512

// A Queue yields a generation's events in order of time. Only its reader knows
// what an event follows from, so that may put one off. The zero Queue is empty.
type Queue struct {
	// Threads has the id of each thread with events.
	Threads []uint64

	cursors []cursor
	heap    []*cursor
}

// Begin fills the queue from the tables.
func (q *Queue) Begin(t *Tables) {
	q.Threads, q.cursors, q.heap = q.Threads[:0], q.cursors[:0], q.heap[:0]
	for batches := t.batches; len(batches) > 0; {
		n := 1
		for n < len(batches) && batches[n].thread == batches[0].thread {
			n++
		}
		q.cursors = append(q.cursors, cursor{Event: Event{Thread: len(q.Threads)}, batches: batches[:n]})
		q.Threads = append(q.Threads, batches[0].thread)
		batches = batches[n:]
	}
	for i := range q.cursors {
		if q.cursors[i].next() {
			q.heap = append(q.heap, &q.cursors[i])
		}
	}
	for i := len(q.heap)/2 - 1; i >= 0; i-- {
		sink(q.heap, i)
	}
}

// First returns the earliest event, which is good until Pop or PutOff, or nil after the last.
func (q *Queue) First() (e *Event, mayPutOff bool) {
	if len(q.heap) == 0 {
		return nil, false
	}
	c := q.heap[0]
	return &c.Event, c.turn-c.Ticks < maxPutOff && len(q.heap) > 1
}

// Pop drops the first event.
func (q *Queue) Pop() {
	if !q.heap[0].next() {
		last := len(q.heap) - 1
		q.heap[0] = q.heap[last]
		q.heap = q.heap[:last]
	}
	sink(q.heap, 0)
}

// PutOff moves the first event, and its thread's later ones, a little further back.
func (q *Queue) PutOff() {
	q.heap[0].turn += 2
	sink(q.heap, 0)
}

// End lets go of the generation. It returns an error if some thread's events ended in damage.
func (q *Queue) End() (err error) {
	for i := range q.cursors {
		err = cmp.Or(err, q.cursors[i].err)
	}
	clear(q.cursors)
	return err
}

// sink moves an item down a binary heap to its place. With container/heap, its
// calls through an interface would take as long as the rest of an event.
func sink(queue []*cursor, i int) {
	for {
		child := 2*i + 1
		if child+1 < len(queue) && queue[child+1].turn < queue[child].turn {
			child++
		}
		if child >= len(queue) || queue[i].turn <= queue[child].turn {
			return
		}
		queue[i], queue[child], i = queue[child], queue[i], child
	}
}
