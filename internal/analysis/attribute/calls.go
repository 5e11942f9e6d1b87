package attribute

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A callIndex says who made each CUDA call, and where.
type callIndex struct {
	callers       []int32 // for each of Calls, the number of who made it
	byCorrelation []int32 // indexes into Calls
	launches      []int32 // for each of Work, an index into Calls, or -1
	barriers      []int32 // the calls that make a stream wait
	// These are for each of Calls too, but nil where there is nothing to say.
	callStacks []model.StackID
	callBases  []Basis
	askers     []asker // of a launch by a thread of C's
}

func mentions(name string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
}

// IsHostFunction reports whether the CUDA call of that name queues a function of the host's in a stream.
func IsHostFunction(call string) bool { return mentions(call, "LaunchHostFunc", "StreamAddCallback") }

// CallsNamed returns the indexes of the CUDA calls whose name matches.
func (p *Process) CallsNamed(match func(name string) bool) (found []int32) {
	const untried, yes, no = 0, 1, 2
	answers := make([]uint8, len(p.names))
	for i := range p.Calls {
		answer := &answers[p.Calls[i].Name]
		if *answer == untried {
			if *answer = no; match(p.names[p.Calls[i].Name]) {
				*answer = yes
			}
		}
		if *answer == yes {
			found = append(found, int32(i))
		}
	}
	return found
}

// caller returns who made a call. Its middle is safest from clock error.
func (p *Process) caller(c *model.Call) *history {
	return p.history(p.onThread(c.TID, c.Start+max(c.Len()/2, clockSlack)))
}

// indexCalls needs the goroutines and the coverage.
func (p *Process) indexCalls() {
	slices.SortFunc(p.Calls, func(a, b model.Call) int {
		if a.Start != b.Start {
			return cmp.Compare(a.Start, b.Start)
		}
		return cmp.Compare(b.End, a.End)
	})
	p.byCorrelation, p.callers = make([]int32, len(p.Calls)), make([]int32, len(p.Calls))
	for i := range p.Calls {
		h := p.caller(&p.Calls[i])
		p.byCorrelation[i], p.callers[i] = int32(i), h.number
		h.callCount++
	}
	for _, h := range p.numbered {
		h.calls = make([]int32, 0, h.callCount) // there are too many to let the lists grow
	}
	for i := range p.Calls {
		if h := p.numbered[p.callers[i]]; len(h.calls) == 0 || p.Calls[i].End > p.Calls[h.calls[len(h.calls)-1]].End {
			h.calls = append(h.calls, int32(i))
		}
	}
	slices.SortFunc(p.byCorrelation, func(a, b int32) int { return cmp.Compare(p.Calls[a].Correlation, p.Calls[b].Correlation) })
	for i := range p.Overhead {
		h := p.caller(&p.Overhead[i])
		h.overhead = append(h.overhead, p.Overhead[i].Span)
	}
	for _, h := range p.numbered {
		h.overhead = interval.Union(h.overhead)
	}
	p.barriers = p.CallsNamed(func(name string) bool {
		return IsHostFunction(name) || mentions(name, "StreamWait", "WaitExternalSemaphore")
	})
}

// correlated returns the index of the call with that correlation, or -1.
func (p *Process) correlated(f *interval.Finger, correlation uint32) int32 {
	order := p.byCorrelation
	at := f.Search(len(order), func(i int) bool { return p.Calls[order[i]].Correlation >= correlation })
	if at == len(order) || p.Calls[order[at]].Correlation != correlation || correlation == 0 {
		return -1
	}
	return order[at]
}

// callsIn returns the indexes of an actor's CUDA calls that overlap a span.
func (p *Process) callsIn(h *history, f *interval.Finger, s interval.Span) []int32 {
	list := h.calls[f.Search(len(h.calls), func(i int) bool { return p.Calls[h.calls[i]].End > s.Start }):]
	n := 0
	for n < len(list) && p.Calls[list[n]].Start < s.End {
		n++
	}
	return list[:n]
}

// indexLaunches needs the calls indexed and the work sorted.
func (p *Process) indexLaunches() {
	p.launches = make([]int32, len(p.Work))
	launched, isLaunch := make([]model.Name, len(p.Calls)), make([]bool, len(p.Calls))
	var near interval.Finger
	for i := range p.Work {
		call := int32(-1)
		if w := &p.Work[i]; !w.IsMigration {
			if call = p.correlated(&near, w.Correlation); call >= 0 {
				launched[call], isLaunch[call] = w.Name, true
			}
		}
		p.launches[i] = call
	}
	var byC []int32
	var times []int64
	for i := range p.Calls {
		if isLaunch[i] && p.numbered[p.callers[i]].isC {
			byC, times = append(byC, int32(i)), append(times, p.Calls[i].Start)
		}
	}
	if len(byC) > 0 {
		p.askers = make([]asker, len(p.Calls))
	}
	for i, a := range p.guessAskers(times) {
		p.askers[byC[i]] = a
	}
	if len(p.CCalls) > 0 {
		p.findCallStacks(launched)
	}
}

// findCallStacks gives each CUDA call the stack of the C call around it. Under
// load only a sample of the short C calls is reported, so a CUDA call that is in
// none takes the stack of the nearest one that is like it.
func (p *Process) findCallStacks(launched []model.Name) {
	type likeness struct {
		who        Role
		call, work model.Name
		isShort    uint32 // and not a bool, whose padding would make the key slow to hash
	}
	examples := map[likeness]*sightings[model.StackID]{}
	examplesOf := func(key likeness) *sightings[model.StackID] {
		like := examples[key]
		if like == nil {
			like = new(sightings[model.StackID])
			examples[key] = like
		}
		return like
	}
	var near interval.Finger
	p.callStacks, p.callBases = make([]model.StackID, len(p.Calls)), make([]Basis, len(p.Calls))
	for i := range p.Calls {
		c, h := &p.Calls[i], p.numbered[p.callers[i]]
		if h.isC && p.askers != nil && p.askers[i] > 0 {
			if last := p.lastCCall(p.askers[i].history(p), &near, c.Start); last != nil {
				p.callStacks[i], p.callBases[i] = last.Stack, Inferred
			}
		} else if around := p.lastCCall(h, &near, c.Middle()); around != nil && around.End >= c.Middle() {
			p.callStacks[i] = around.Stack
			like := examplesOf(likeness{h.role, c.Name, launched[i], uint32(event.Bit(around.Len() < model.LongCCall))})
			*like = like.extend(c.Start, around.Stack)
		}
	}
	for i := range p.Calls {
		if c, h := &p.Calls[i], p.numbered[p.callers[i]]; p.callStacks[i] == 0 && h.goroutine != 0 {
			like := examplesOf(likeness{h.role, c.Name, launched[i], 1})
			if len(*like) == 0 {
				like = examplesOf(likeness{h.role, c.Name, launched[i], 0})
			}
			p.callStacks[i], p.callBases[i] = like.nearest(c.Start), Sampled
		}
	}
}

// callPlace returns the place of time in a CUDA call.
func (p *Process) callPlace(call int32) Place {
	at := Place{Cause: CUDAAPI, Reason: p.Calls[call].Name}
	if p.callStacks != nil && p.callStacks[call] != 0 {
		at.Stack, at.Basis = p.callStacks[call], p.callBases[call]
	}
	return at
}

// barrierIn returns the last call in a span that made a stream wait, or -1.
func (p *Process) barrierIn(s interval.Span) int32 {
	next := sort.Search(len(p.barriers), func(i int) bool { return p.Calls[p.barriers[i]].Start >= s.End })
	if next == 0 || p.Calls[p.barriers[next-1]].Start < s.Start {
		return -1
	}
	return p.barriers[next-1]
}
