package trace

import "fmt"

// A cursor is at one event of one thread.
type cursor struct {
	tag   byte
	args  [4]uint64
	ticks int64
	// turn orders the cursors: the event's ticks, or later if it was put off.
	turn int64

	thread  *thread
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
		c.rest, c.ticks, c.batches = c.batches[0].body, c.batches[0].ticks, c.batches[1:]
	}
	b, at := c.rest, 1
	c.tag = b[0]
	count := int(numbersIn[c.tag])
	if count == 0 {
		c.err = fmt.Errorf("unknown kind of event %d", c.tag)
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
			c.ticks += int64(n)
		} else {
			c.args[(i-1)&3] = n
		}
	}
	c.rest, c.turn = b[at:], c.ticks
	return true
}

// maxPutOff is how many ticks an event may wait for one on another thread that
// it follows from. Times are out of order only because each thread's must rise,
// which moves a burst of events by a tick each.
const maxPutOff = 512

// play passes the generation's events to the decoder, in order of time and of cause.
func (d *decoder) play() error {
	cursors, queue := d.cursors[:0], d.queue[:0]
	for batches := d.tables.batches; len(batches) > 0; {
		n := 1
		for n < len(batches) && batches[n].thread == batches[0].thread {
			n++
		}
		cursors, batches = append(cursors, cursor{thread: d.threadOf(batches[0].thread), batches: batches[:n]}), batches[n:]
	}
	for i := range cursors {
		if cursors[i].next() {
			queue = append(queue, &cursors[i])
		}
	}
	for i := len(queue)/2 - 1; i >= 0; i-- {
		sink(queue, i)
	}
	d.cursors, d.queue = cursors, queue
	defer clear(cursors)
	for len(queue) > 0 {
		if c := queue[0]; !d.apply(c, c.turn-c.ticks < maxPutOff && len(queue) > 1) {
			c.turn += 2
		} else if !c.next() {
			queue[0], queue = queue[len(queue)-1], queue[:len(queue)-1]
		}
		sink(queue, 0)
	}
	for i := range cursors {
		if cursors[i].err != nil {
			return cursors[i].err
		}
	}
	return nil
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
