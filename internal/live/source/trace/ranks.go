package trace

import (
	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/outlet"
)

// A GPU can be waiting for any goroutine with a rank, so those are reported in detail.
const (
	// wakerRank is for a goroutine that has woken or created one with a rank.
	wakerRank = 1
	// callerRank is for one that calls C or annotates.
	callerRank = 2
)

// linkWaker is called as waker ends a wait of g, of that length.
func (d *decoder) linkWaker(waker, g *goroutine, length int64) {
	if g.rank > 0 {
		waker.rank = max(waker.rank, wakerRank)
	}
	d.reportCreation(waker)
	if d.merger.dividesWaker(g, length) {
		d.merger.divide(waker)
	}
}

// rankCaller ranks a goroutine that may be launching work just now.
func (d *decoder) rankCaller(g *goroutine) {
	if g.rank < callerRank {
		d.merger.trail.isOn = true
		g.rank = callerRank
		if creator := d.goroutines.find(g.creator); creator != nil {
			d.linkWaker(creator, g, longSpan)
		}
		d.reportCreation(g)
		d.merger.follow(g.lastStep, always)
	}
	d.merger.divide(g)
}

// reportCreation is called when a goroutine does what others may depend on: it
// wakes or creates one, or calls C. The creation of any other tells nothing.
func (d *decoder) reportCreation(g *goroutine) {
	if g.createdAt != nil {
		d.sendCreation(g)
	}
}

func (d *decoder) sendCreation(g *goroutine) {
	if g.isReported() && d.out.Wants(event.Created) {
		d.merger.send(g, &span{
			kind: event.Created, start: g.born, end: d.now, stack: d.stacks.placeOf(g.createdAt),
			// Only timers have the scheduler start a goroutine of the program's.
			waker: g.creator, byTimer: g.creator == 0,
		})
	}
	g.createdAt = nil
}

// addCreation holds a creation back with the other instants.
func (d *decoder) addCreation(goroutine uint64, start outlet.FrameNumber, s span) {
	d.instants = append(d.instants, instant{
		kind: event.Created, at: s.end, goroutine: goroutine, creator: s.waker, value: uint64(s.end - s.start),
		stack: d.stacks.at(s.stack).number(d.out), start: d.startStack(start), byTimer: s.byTimer,
	})
}
