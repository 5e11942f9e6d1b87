package attribute

import (
	"sort"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/model/series"
)

// An actor is a goroutine, or a thread whose goroutine is not known. It is the
// id of either, above two bits that say which.
type actor uint64

const (
	isThread actor = 1
	// isCThread says that the thread is C's own: the hooks would have seen a goroutine on it.
	isCThread actor = 3
)

func goroutineActor(id uint64) actor { return actor(id << 2) }
func threadActor(tid uint32) actor   { return actor(tid)<<2 | isThread }

func (a actor) isC() bool { return a&isCThread == isCThread }

// thread is for an actor that is one.
func (a actor) thread() uint32 { return uint32(a >> 2) }

// goroutine returns 0 for a thread.
func (a actor) goroutine() uint64 {
	if a&isThread != 0 {
		return 0
	}
	return uint64(a >> 2)
}

// A firstMoveKey is a thread, and the start of a span of sawSched.
type firstMoveKey struct {
	tid   uint32
	since int64
}

// noteMove keeps the first move on each thread after each time that the hooks were blind.
func (p *Process) noteMove(m *model.Move) {
	if m.Goroutine != 0 && p.NativeSamples.Len() > 0 {
		if p.goThreads == nil {
			p.goThreads = map[uint32]bool{}
		}
		p.goThreads[m.TID] = true
	}
	for _, seen := range p.sawSched.Touching(interval.Span{Start: m.At - 1, End: m.At + 1}) {
		key := firstMoveKey{m.TID, seen.Start}
		if _, ok := p.firstMoves[key]; !ok {
			p.firstMoves[key] = *m
		}
	}
}

const (
	// clockSlack covers the error in placing a deferred event. A thread cannot
	// pass from one goroutine's C call to another's in less.
	clockSlack = 300
	// A call's middle is safest from that error, but wellInside after its start is as good.
	wellInside = 1_000_000
)

// An ownerReader says whose the C calls on a thread are. It goes forward in time.
type ownerReader struct {
	*Process
	coming *series.Cursor[model.Move]
	moves  map[uint32][]model.Move // by thread: the last one before the latest start, and all since

	// The last answer holds for that thread throughout valid.
	tid   uint32
	owner actor
	valid interval.Span
}

func (p *Process) newOwnerReader() *ownerReader {
	return &ownerReader{Process: p, coming: p.Moves.Cursor(), moves: map[uint32][]model.Move{}}
}

// caller returns who made a call. Calls must come in order of start.
func (o *ownerReader) caller(c *model.Call) actor {
	return o.onThread(c.TID, c.Start, min(max(c.Len()/2, clockSlack), wellInside))
}

// starter returns who started a range. Ranges must come in order of start.
func (o *ownerReader) starter(r *model.Range) actor {
	if r.Goroutine != 0 {
		return goroutineActor(r.Goroutine)
	}
	return o.onThread(r.TID, r.Start, clockSlack)
}

// onThread returns the thread's owner at a time, which is inside nanoseconds after start.
func (o *ownerReader) onThread(tid uint32, start, inside int64) actor {
	at := start + inside
	if tid == o.tid && o.valid.Start <= at && at < o.valid.End {
		return o.owner
	}
	o.tid, o.valid = tid, interval.Always
	for m := o.coming.Peek(); m != nil; m = o.coming.Peek() {
		if m.At > at {
			o.valid.End = m.At
			break
		}
		moves := o.moves[m.TID]
		for len(moves) > 1 && moves[1].At <= start {
			moves = moves[1:]
		}
		o.moves[m.TID] = append(moves, *m)
		o.coming.Next()
	}
	o.owner = o.findOwner(tid, at)
	return o.owner
}

// findOwner also narrows valid to the time for which its answer holds.
func (o *ownerReader) findOwner(tid uint32, at int64) actor {
	covered := o.sawSched.Touching(interval.At(at))
	if len(covered) == 0 {
		o.valid = interval.At(at)
		return threadActor(tid)
	}
	moves := o.moves[tid]
	next := sort.Search(len(moves), func(i int) bool { return moves[i].At > at })
	o.valid = o.valid.Clip(interval.Span{Start: at, End: covered[0].End})
	if next < len(moves) {
		o.valid.End = min(o.valid.End, moves[next].At)
	}

	var goroutine uint64
	if next > 0 && moves[next-1].At >= covered[0].Start { // with no blind time since
		goroutine = moves[next-1].Goroutine
	} else if first := o.firstMoves[firstMoveKey{tid, covered[0].Start}]; first.Repeated {
		goroutine = first.Goroutine
	} else if next > 0 && moves[next-1].Goroutine != 0 {
		return threadActor(tid)
	}
	if goroutine != 0 {
		return goroutineActor(goroutine)
	}
	whole := o.sawAll.Touching(interval.At(at))
	if len(whole) == 0 {
		o.valid = interval.At(at)
		return threadActor(tid)
	}
	o.valid = o.valid.Clip(whole[0])
	return threadActor(tid) | isCThread
}
