package summary

import (
	"cmp"
	"slices"
	"sort"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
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
	actor
	number          int32 // its place in index.numbered
	callCount       int
	calls, overhead interval.Set
	solid, spread   [model.LossKinds]*interval.List[*model.Loss] // mostly nil; there can be a goroutine for each launch
	born            int64                                        // meaningful if there is a creator
	creator         uint64
}

// An index arranges a process's events for lookup by time and actor.
type index struct {
	process   *model.Process
	moves     map[uint32][]model.Move // by thread, sorted
	histories map[actor]*history
	numbered  []*history
	callers   []int32 // for each of Calls, the number of who made it
	launches  []int32 // indexes into Calls, by correlation

	stops   interval.List[model.Pause]
	marking interval.Set
	// What the hooks saw in full: the GC, the scheduler, and both with no time summed away.
	sawGC, sawSched, sawAll interval.Set
}

func newIndex(p *model.Process) *index {
	x := &index{process: p, moves: map[uint32][]model.Move{}, histories: map[actor]*history{}}
	x.indexMoves()
	x.indexLosses()
	x.indexCoverage()
	x.indexCalls()
	return x
}

func (x *index) indexMoves() {
	for _, m := range x.process.Moves {
		x.moves[m.TID] = append(x.moves[m.TID], m)
		if m.Age > 0 {
			h := x.history(actor{goroutine: m.Goroutine})
			h.born, h.creator = m.At-m.Age, m.Creator
		}
	}
	for _, moves := range x.moves {
		slices.SortStableFunc(moves, func(a, b model.Move) int { return cmp.Compare(a.At, b.At) })
	}
}

func (x *index) indexLosses() {
	p := x.process
	interval.Sort(p.Pauses)
	for _, pause := range p.Pauses {
		x.stops.Add(pause)
	}
	interval.Sort(p.Losses)
	for i := range p.Losses {
		if l := &p.Losses[i]; l.Goroutine != 0 {
			h := x.history(actor{goroutine: l.Goroutine})
			lists := &h.spread
			if l.Busy >= l.Len()-solidSlack {
				lists = &h.solid
			}
			if lists[l.Kind] == nil {
				lists[l.Kind] = new(interval.List[*model.Loss])
			}
			lists[l.Kind].Add(l)
		}
	}
}

// indexCalls needs the moves and the coverage.
func (x *index) indexCalls() {
	p := x.process
	x.launches, x.callers = make([]int32, len(p.Calls)), make([]int32, len(p.Calls))
	for i, c := range p.Calls {
		h := x.history(x.caller(c))
		x.launches[i], x.callers[i] = int32(i), h.number
		h.callCount++
	}
	for _, h := range x.numbered {
		h.calls = make(interval.Set, 0, h.callCount) // there are too many to let the lists grow
	}
	for i, c := range p.Calls {
		h := x.numbered[x.callers[i]]
		h.calls = append(h.calls, c.Span)
	}
	slices.SortFunc(x.launches, func(a, b int32) int { return cmp.Compare(p.Calls[a].Correlation, p.Calls[b].Correlation) })
	for _, c := range p.Overhead {
		h := x.history(x.caller(c))
		h.overhead = append(h.overhead, c.Span)
	}
	for _, h := range x.histories {
		h.calls, h.overhead = interval.Union(h.calls), interval.Union(h.overhead)
	}
}

// indexCoverage needs the losses sorted.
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
	x.sawSched = interval.Union(x.sawSched)
	var all interval.Pool
	all.Reset(interval.Union(x.sawAll))
	for _, l := range p.Losses {
		if l.HidesCallers {
			all.Take(l.Span, nil)
		}
	}
	x.sawAll = all.Left()
}

func (x *index) history(a actor) *history {
	h := x.histories[a]
	if h == nil {
		h = &history{actor: a, number: int32(len(x.numbered))}
		x.histories[a], x.numbered = h, append(x.numbered, h)
	}
	return h
}

// caller returns who made a call. Its middle is safest from clock error.
func (x *index) caller(c model.Call) actor {
	return x.onThread(c.TID, c.Start+max(c.Len()/2, clockSlack))
}

func (x *index) onThread(tid uint32, at int64) actor {
	moves := x.moves[tid]
	next := sort.Search(len(moves), func(i int) bool { return moves[i].At > at })
	covered := x.sawSched.Touching(interval.Span{Start: at, End: at + 1})
	switch {
	case len(covered) == 0:
	case next > 0 && moves[next-1].At >= covered[0].Start: // with no blind time since
		return actor{goroutine: moves[next-1].Goroutine}
	case next < len(moves) && moves[next].Repeated && moves[next].At <= covered[0].End:
		return actor{goroutine: moves[next].Goroutine}
	}
	return actor{tid: tid}
}

// A launch is the call that started a piece of work.
type launch struct {
	interval.Span
	by *history
}

// launchOf finds the call that launched w.
func (x *index) launchOf(w *model.Work) (launch, bool) {
	calls, order := x.process.Calls, x.launches
	at := sort.Search(len(order), func(i int) bool { return calls[order[i]].Correlation >= w.Correlation })
	if at == len(order) || calls[order[at]].Correlation != w.Correlation || w.Correlation == 0 {
		return launch{}, false
	}
	return launch{calls[order[at]].Span, x.numbered[x.callers[order[at]]]}, true
}

// historyOf is history for readers, which may run concurrently.
func (x *index) historyOf(a actor) *history {
	if h := x.histories[a]; h != nil {
		return h
	}
	return &history{actor: a}
}
