package attribute

import (
	"cmp"
	"slices"
	"sort"
	"sync"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/event"
)

// clockSlack covers the error in placing a deferred event. A thread cannot
// pass from one goroutine's C call to another's in less.
const clockSlack = 300

// A Process is a process's events, arranged for lookup by time and goroutine.
// The lists of the model are sorted by time, Work by device first.
type Process struct {
	*model.Process
	names  []string
	window interval.Span // Options.Window, less the time when the hooks were not on

	moves     map[uint32][]model.Move // by thread
	throttles map[uint32]*interval.List[model.Throttle]
	histories map[uint64]*history // by actor.key
	numbered  []*history
	roles     []*event.Frame
	roleOf    map[string]Role
	sleeps    map[sleepKey]usualSleep
	callIndex

	stops   interval.List[model.Pause]
	marking interval.Set
	// What the hooks saw in full: the GC, the scheduler, and both with no time summed away.
	sawGC, sawSched, sawAll interval.Set
}

func newProcess(raw *model.Process, names []string, window interval.Span) *Process {
	p := &Process{
		Process: raw, names: names, window: window.Clip(raw.Captured()), moves: map[uint32][]model.Move{}, throttles: map[uint32]*interval.List[model.Throttle]{},
		histories: map[uint64]*history{}, roles: []*event.Frame{{}}, roleOf: map[string]Role{},
	}
	var half sync.WaitGroup
	half.Go(func() {
		slices.SortFunc(p.Work, func(a, b model.Work) int {
			if a.Device != b.Device {
				return cmp.Compare(a.Device, b.Device)
			}
			return cmp.Compare(a.Start, b.Start)
		})
		interval.Sort(p.Ranges)
	})
	interval.Sort(p.Cycles)
	interval.Sort(p.Throttles)
	sortByTime(p.Settings, func(s model.Settings) int64 { return s.At })
	sortByTime(p.AllocSites, func(s model.AllocSite) int64 { return s.At })
	sortByTime(p.Memory, func(c model.MemoryChange) int64 { return c.At })
	for _, t := range p.Throttles {
		if p.throttles[t.TID] == nil {
			p.throttles[t.TID] = new(interval.List[model.Throttle])
		}
		p.throttles[t.TID].Add(t)
	}
	p.indexGoroutines()
	p.indexCoverage()
	p.indexSleeps()
	p.indexCalls()
	half.Wait()
	p.indexLaunches()
	return p
}

func (p *Process) indexCoverage() {
	for _, c := range p.Cycles {
		if c.Exact {
			p.marking = append(p.marking, c.Span)
		}
	}
	for _, d := range p.Decoded {
		p.marking = append(p.marking, interval.Span{Start: d.End - d.Marking, End: d.End})
		// The span is on the program's clock and its end on the tool's, so
		// neighbours miss each other by the clocks' difference in rate.
		span := interval.Span{Start: d.Start - d.Len()/1000 - model.SolidSlack, End: d.End}
		if d.GC {
			p.sawGC = append(p.sawGC, span)
		}
		if d.Sched {
			p.sawSched = append(p.sawSched, span)
		}
		if d.GC && d.Sched {
			p.sawAll = append(p.sawAll, span)
		}
	}
	var holes []interval.Span
	for _, d := range p.Dropped {
		holes = append(holes, d.Span)
	}
	p.marking, p.sawGC, p.sawSched = interval.Union(p.marking), interval.Union(p.sawGC).Without(holes), interval.Union(p.sawSched).Without(holes)
	for i := range p.Losses {
		if l := &p.Losses[i]; l.HidesCallers {
			holes = append(holes, l.Span)
		}
	}
	p.sawAll = interval.Union(p.sawAll).Without(holes)
}

// Undecoded returns how much of a span the trace source did not deliver.
func (p *Process) Undecoded(s interval.Span) int64 {
	return s.Len() - max(p.sawGC.Overlap(s), p.sawSched.Overlap(s))
}

// onThread returns whose the C calls on a thread were at a time.
func (p *Process) onThread(tid uint32, at int64) actor {
	moves := p.moves[tid]
	next := sort.Search(len(moves), func(i int) bool { return moves[i].At > at })
	covered := p.sawSched.Touching(interval.At(at))
	var goroutine uint64
	switch {
	case len(covered) == 0:
		return actor{tid: tid}
	case next > 0 && moves[next-1].At >= covered[0].Start: // with no blind time since
		goroutine = moves[next-1].Goroutine
	case next < len(moves) && moves[next].Repeated && moves[next].At <= covered[0].End:
		goroutine = moves[next].Goroutine
	case next > 0 && moves[next-1].Goroutine != 0:
		return actor{tid: tid}
	}
	if goroutine != 0 {
		return actor{goroutine: goroutine}
	}
	return actor{tid: tid, isC: p.sawAll.Contains(at)}
}

// starter returns who started a range.
func (p *Process) starter(r *model.Range) actor {
	if r.Goroutine != 0 {
		return actor{goroutine: r.Goroutine}
	}
	return p.onThread(r.TID, r.Start+clockSlack)
}

// GoroutineOf returns the goroutine that started a range, or 0 if that is unknown.
func (p *Process) GoroutineOf(r *model.Range) uint64 { return p.starter(r).goroutine }

// cycleAt returns the last cycle that started by a time, or nil.
func (p *Process) cycleAt(at int64) *model.Cycle {
	if next := sort.Search(len(p.Cycles), func(i int) bool { return p.Cycles[i].Start > at }); next > 0 {
		return &p.Cycles[next-1]
	}
	return nil
}
