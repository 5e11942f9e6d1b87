package stalls

import (
	"cmp"
	"slices"
	"sort"

	"github.com/gonvtx/gonvtx/internal/interval"
	"github.com/gonvtx/gonvtx/internal/report"
)

const (
	// clockSlack covers the error in placing a deferred event. A thread cannot
	// pass from one goroutine's C call to another's in less.
	clockSlack = 300
	// A loss that fills its span to within this is taken as one solid piece.
	solidSlack = 1000
)

// An actor is a goroutine, or a thread whose goroutine is not known.
type actor struct {
	goroutine uint64
	tid       uint32 // only without a goroutine
}

// A history is what one actor did. Each list is sorted.
type history struct {
	calls, overhead interval.Set
	solid, spread   [report.LossKinds][]*report.Loss
	born            int64 // meaningful if there is a creator
	creator         uint64
}

// An index arranges a process's events for lookup by time and actor.
type index struct {
	process   *report.Process
	moves     map[uint32][]report.Move // by thread, sorted
	histories map[actor]*history
	launches  []int32 // indexes into Calls, by correlation

	marking interval.Set
	// What the hooks saw in full: the GC, the scheduler, and both with no time summed away.
	sawGC, sawSched, sawAll interval.Set
}

func newIndex(p *report.Process) *index {
	x := &index{process: p, moves: map[uint32][]report.Move{}, histories: map[actor]*history{}}
	x.indexCoverage()
	for _, m := range p.Moves {
		x.moves[m.TID] = append(x.moves[m.TID], m)
		if m.Age > 0 {
			h := x.history(actor{goroutine: m.Goroutine})
			h.born, h.creator = m.At-m.Age, m.Creator
		}
	}
	for _, moves := range x.moves {
		slices.SortStableFunc(moves, func(a, b report.Move) int { return cmp.Compare(a.At, b.At) })
	}
	interval.Sort(p.Pauses)
	interval.Sort(p.Losses)
	for i := range p.Losses {
		if l := &p.Losses[i]; l.Goroutine != 0 {
			h := x.history(actor{goroutine: l.Goroutine})
			if l.Busy >= l.Len()-solidSlack {
				h.solid[l.Kind] = append(h.solid[l.Kind], l)
			} else {
				h.spread[l.Kind] = append(h.spread[l.Kind], l)
			}
		}
	}
	x.launches = make([]int32, len(p.Calls))
	for i, c := range p.Calls {
		h := x.history(x.caller(c))
		h.calls, x.launches[i] = append(h.calls, c.Span), int32(i)
	}
	slices.SortFunc(x.launches, func(a, b int32) int { return cmp.Compare(p.Calls[a].Correlation, p.Calls[b].Correlation) })
	for _, c := range p.Overhead {
		h := x.history(x.caller(c))
		h.overhead = append(h.overhead, c.Span)
	}
	for _, h := range x.histories {
		h.calls, h.overhead = interval.Union(h.calls), interval.Union(h.overhead)
	}
	return x
}

func (x *index) indexCoverage() {
	p := x.process
	for _, c := range p.Cycles {
		if c.Exact {
			x.marking = append(x.marking, c.Span)
		}
	}
	for _, d := range p.Decoded {
		x.marking = append(x.marking, interval.Span{Start: d.End - d.Marking, End: d.End})
		// The span is on the program's clock and its end on the tool's, so
		// neighbours miss each other by the clocks' difference in rate.
		span := interval.Span{Start: d.Start - d.Len()/1000 - solidSlack, End: d.End}
		if d.GC {
			x.sawGC = append(x.sawGC, span)
		}
		if d.Sched {
			x.sawSched = append(x.sawSched, span)
		}
		if d.GC && d.Sched {
			x.sawAll = append(x.sawAll, span)
		}
	}
	x.marking, x.sawGC = interval.Union(x.marking), interval.Union(x.sawGC)
	x.sawSched, x.sawAll = interval.Union(x.sawSched), interval.Union(x.sawAll)
	for _, l := range p.Losses {
		if l.HidesCallers {
			x.sawAll.Take(l.Span, nil)
		}
	}
}

func (x *index) history(a actor) *history {
	h := x.histories[a]
	if h == nil {
		h = new(history)
		x.histories[a] = h
	}
	return h
}

// caller returns who made a call. Its middle is safest from clock error.
func (x *index) caller(c report.Call) actor {
	return x.onThread(c.TID, c.Start+max(c.Len()/2, clockSlack))
}

func (x *index) onThread(tid uint32, at int64) actor {
	moves := x.moves[tid]
	next := sort.Search(len(moves), func(i int) bool { return moves[i].At > at })
	covered := interval.Touching(x.sawSched, interval.Span{Start: at, End: at + 1})
	switch {
	case len(covered) == 0:
	case next > 0 && moves[next-1].At >= covered[0].Start: // with no blind time since
		return actor{goroutine: moves[next-1].Goroutine}
	case next < len(moves) && moves[next].Repeated && moves[next].At <= covered[0].End:
		return actor{goroutine: moves[next].Goroutine}
	}
	return actor{tid: tid}
}

// launchOf returns the call that launched w.
func (x *index) launchOf(w *report.Work) (report.Call, bool) {
	calls := x.process.Calls
	i, found := slices.BinarySearchFunc(x.launches, w.Correlation, func(i int32, want uint32) int { return cmp.Compare(calls[i].Correlation, want) })
	if !found || w.Correlation == 0 {
		return report.Call{}, false
	}
	return calls[x.launches[i]], true
}
