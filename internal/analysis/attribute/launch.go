package attribute

import (
	"cmp"
	"sort"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// launchLatency is the most that the driver takes to start work that waits for
// nothing, counted from the launch's return. It is usually a tenth of this.
const launchLatency = 50_000

// A Launch is the call that started a piece of work.
type Launch struct {
	interval.Span
	Goroutine uint64 // 0 if unknown
	Stack     model.StackID
	Call      model.Name
	Who       Role
	Basis     Basis // of Stack
	// ByC is set if a thread that C created made the call. Goroutine is then inferred.
	ByC bool

	thread, by *history // who made the call, and for whom; the same unless ByC
	asker      asker
}

func (p *Process) newLaunch(s interval.Span, thread *history, a asker) Launch {
	l := Launch{Span: s, thread: thread, by: thread, ByC: thread.isC, asker: a}
	if a > 0 {
		l.by = a.history(p)
	}
	l.Goroutine, l.Who = l.by.goroutine, l.by.role
	return l
}

// launchOf returns the launch of Work[i].
func (p *Process) launchOf(i int) (Launch, bool) {
	call, a := p.launches[i], nobody
	if call < 0 {
		return Launch{}, false
	} else if p.askers != nil {
		a = p.askers[call]
	}
	l, at := p.newLaunch(p.Calls[call].Span, p.numbered[p.callers[call]], a), p.callPlace(call)
	l.Stack, l.Basis, l.Call = at.Stack, at.Basis, at.Reason
	return l, true
}

// rangeLaunch takes a range for work that its start launched.
func (p *Process) rangeLaunch(r *model.Range, a asker) Launch {
	l := p.newLaunch(interval.Span{Start: r.Start, End: r.Start}, p.historyOf(p.starter(r)), a)
	if inside := l.by.stacks[l.by.stacks.from(r.Start):]; len(inside) > 0 && inside[0].at < r.End {
		l.Stack = inside[0].value
	}
	if calls := p.cCallsIn(l.by, new(interval.Finger), r.Span); len(calls) > 0 {
		l.Stack = p.CCalls[calls[0]].Stack
	} else if samples := l.by.samples.within(r.Span); len(samples) > 0 {
		l.Stack, l.Basis = samples[0].value, Sampled
	}
	if l.ByC {
		l.Basis = Inferred
	}
	return l
}

// gap explains the time up to the end of the launch by what held the launcher.
// The rest is the driver's or the stream's: nothing that Go does then can matter.
// since is when the work before the gap was launched.
func (e *explainer) gap(gap interval.Span, launch *Launch, since int64) {
	before := gap.Clip(interval.Span{Start: gap.Start, End: launch.End})
	if launch.ByC {
		e.byC(before, launch)
	} else {
		e.explain(launch.by, before, 0)
	}
	l := e.begin(launch.by, gap.Clip(interval.Span{Start: launch.End, End: gap.End}), 0)
	at := Place{Cause: CUDAAPI, Stack: launch.Stack, Basis: launch.Basis, Reason: launch.Call}
	l.charge(interval.Span{Start: launch.End, End: launch.End + launchLatency}, at)
	at.Reason = 0
	if barrier := e.barrierIn(interval.Span{Start: min(since, launch.Start), End: launch.Start}); barrier >= 0 {
		if b := e.callPlace(barrier); b.Stack != 0 {
			at = b
		}
		at.Reason = e.Calls[barrier].Name
	}
	at.Cause = Queued
	l.charge(gap, at)
}

// byC explains the time before a launch from a thread of C's. Until the asker
// made its request, what held the asker is the cause. From then on it is C.
func (e *explainer) byC(window interval.Span, launch *Launch) {
	l := e.begin(launch.by, window, 0)
	l.inCUDA(launch.thread, window, launch.Stack)
	request := interval.Span{Start: e.requestTime(window, launch), End: window.End}
	if launch.Goroutine != 0 {
		l.inCUDA(launch.by, window, 0)
	}
	l.charge(request, Place{Cause: Native, Stack: launch.Stack, Basis: Inferred})
	switch launch.asker {
	case nobody:
		l.charge(window, Place{Cause: Unknown, Doubt: NoCaller})
	case several:
		l.charge(window, Place{Cause: Unknown, Doubt: ManyCallers})
	default:
		l.inGo(window)
	}
}

// requestTime returns the latest time at which a launch can have been asked for.
func (p *Process) requestTime(window interval.Span, launch *Launch) int64 {
	if launch.asker == several { // whoever it was had called by the last call of all
		if next := sort.Search(len(p.CCalls), func(i int) bool { return p.CCalls[i].Start > launch.Start }); next > 0 {
			return p.CCalls[next-1].Start
		}
	}
	last := p.lastCCall(launch.by, new(interval.Finger), launch.Start)
	if last != nil && (last.End >= launch.Start || last.Start >= window.Start && last.Count == 1) {
		return last.Start
	}
	// The call was not reported, but a goroutine makes none while it waits.
	if waits := launch.by.solid[model.Blocked].Touching(interval.At(launch.Start)); len(waits) > 0 {
		return waits[0].Start
	}
	return window.End
}

// inCUDA takes the time that an actor spent in the profiler and in CUDA.
func (l *level) inCUDA(h *history, window interval.Span, otherwise model.StackID) {
	for _, s := range h.overhead.Touching(window) {
		l.charge(s, Place{Cause: Profiler})
	}
	for _, call := range l.callsIn(h, &l.near.calls, window) {
		at := l.callPlace(call)
		if at.Stack == 0 && h.isC {
			if around := l.lastCCall(l.h, &l.near.cCalls, l.Calls[call].Start); around != nil {
				at.Stack = around.Stack
			}
			at.Stack, at.Basis = cmp.Or(at.Stack, otherwise), Inferred
		}
		l.charge(l.Calls[call].Span, at)
	}
}
