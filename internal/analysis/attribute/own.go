package attribute

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A gap shows only the goroutine that the GPU waited for just then. To tell what a change
// would gain, the model also needs what each did the rest of the time. This file sums that.

// An ownKey is what sets apart the samples of the kind profile.Own.
type ownKey struct {
	stack, wakerStack model.StackID
	reason            model.Name
	who, waker        Role
	cause             profile.Cause
	ending            Ending
	phase             profile.Phase
}

// An ownSums is what goroutines did in some stretches, up to the end of the steady state.
type ownSums struct {
	*Process
	steady  interval.Span
	amounts map[ownKey]*profile.Amount
	inC     ownWeights
	lives   map[uint64]interval.Span // from each goroutine's first event in the steady state to its last

	gaps      interval.Set // of the most idle device, within reach of the stretch
	idleShare float64

	// recent spares the hashing of most keys, which come again and again.
	recent [16]struct {
		key    ownKey
		amount *profile.Amount
	}
}

// sumOwn returns the samples of the kind profile.Own, and fills in the lives of the roles. d may be nil.
func (p *Process) sumOwn(d *Device, steady interval.Span, idleShare float64) (samples profile.Samples) {
	amounts, inC, lives := map[ownKey]*profile.Amount{}, ownWeights{}, perGoroutine[interval.Span]{}
	inParallel(p, func(stretch interval.Span, r *room) *ownSums {
		sums := &ownSums{
			Process: p, steady: steady, idleShare: idleShare,
			amounts: map[ownKey]*profile.Amount{}, inC: ownWeights{}, lives: map[uint64]interval.Span{},
		}
		sums.findGaps(d, stretch, r)
		sums.addLosses(stretch, r)
		sums.addCPU(stretch, r)
		sums.addInC(stretch)
		return sums
	}, func(sums *ownSums) {
		for key, amount := range sums.amounts {
			amounts[key] = cmp.Or(amounts[key], new(profile.Amount))
			amounts[key].Add(amount)
		}
		for key, weights := range sums.inC {
			for c, weight := range weights {
				inC.add(key, c, weight)
			}
		}
		for goroutine, life := range sums.lives {
			known := lives.at(goroutine)
			*known = life.Hull(cmp.Or(*known, life))
		}
	})
	p.sumLives(lives)
	for _, key := range slices.SortedFunc(maps.Keys(amounts), ownKey.compare) {
		s := p.ownSample(key)
		s.Amount = *amounts[key]
		samples = append(samples, p.splitInC(s, inC[key])...)
	}
	return samples
}

func (k ownKey) compare(other ownKey) int {
	return cmp.Or(cmp.Compare(k.stack, other.stack), cmp.Compare(k.wakerStack, other.wakerStack),
		cmp.Compare(k.reason, other.reason), cmp.Compare(k.who, other.who), cmp.Compare(k.waker, other.waker),
		cmp.Compare(k.cause, other.cause), cmp.Compare(k.ending, other.ending), cmp.Compare(k.phase, other.phase))
}

func (sums *ownSums) findGaps(d *Device, stretch interval.Span, r *room) {
	if d == nil {
		return
	}
	var spans []interval.Span
	r.gapParts = sums.gapParts.Touching(stretch.Widen(reach), r.gapParts)
	for i := range r.gapParts {
		if part := &r.gapParts[i]; part.device == int32(d.index) && !part.isBrief() {
			spans = append(spans, part.Span)
		}
	}
	sums.gaps = interval.Union(spans)
}

func (sums *ownSums) phases() [2]interval.Span {
	return [...]interval.Span{profile.Steady: sums.steady, profile.StartUp: {Start: sums.window.Start, End: sums.steady.Start}}
}

// add counts an amount that is spread over a span, in each phase that the span touches.
func (sums *ownSums) add(key ownKey, span interval.Span, ns, cpu, count int64) {
	for phase, during := range sums.phases() {
		part := span.Clip(during)
		if part.Len() == 0 {
			continue
		}
		key.phase = profile.Phase(phase)
		amount := sums.amountOf(key)
		inside, inGaps := profile.Scale(ns, part.Len(), span.Len()), int64(sums.idleShare*float64(part.Len()))
		if span.Len() <= reach {
			inGaps = sums.gaps.Overlap(part)
		}
		amount.Time += inside
		amount.WaitTime += inside
		amount.InGaps += profile.Scale(inside, inGaps, part.Len())
		amount.CPU += cpu
		amount.Count += count
	}
}

func (sums *ownSums) amountOf(key ownKey) *profile.Amount {
	recent := &sums.recent[(uint(key.stack)+uint(key.cause))%uint(len(sums.recent))]
	if recent.amount == nil || recent.key != key {
		if sums.amounts[key] == nil {
			sums.amounts[key] = new(profile.Amount)
		}
		recent.key, recent.amount = key, sums.amounts[key]
	}
	return recent.amount
}

func (sums *ownSums) meet(goroutine uint64, span interval.Span) {
	if span = span.Clip(sums.steady); goroutine != 0 && span.Len() > 0 {
		sums.lives[goroutine] = span.Hull(cmp.Or(sums.lives[goroutine], span))
	}
}

func (sums *ownSums) addLosses(stretch interval.Span, r *room) {
	r.losses = sums.Losses.Starting(stretch, r.losses)
	for i := range r.losses {
		l := &r.losses[i]
		sums.meet(l.Goroutine, l.Span)
		sums.meet(l.Waker, interval.At(l.End))
		key := ownKey{stack: l.Stack, reason: l.Reason, who: sums.roleOf(l.Goroutine), cause: causeOfLoss[l.Kind]}
		switch {
		case l.Kind == model.ParkedInAssist: // the assist around it has the time
			continue
		case l.Kind == model.Runnable && sums.marking.Contains(l.Middle()):
			key.cause = profile.RunnableGC
		case l.Kind != model.Blocked:
		case l.Waker != 0 || l.Goroutine == 0:
			key.ending, key.waker, key.wakerStack = BrokenOff, sums.roleOf(l.Waker), l.WakerStack
		case sums.isTimer(l):
			key.ending = Timer
		}
		if l.Goroutine == 0 {
			key.who = sums.byStack[l.Stack].role()
		}
		sums.add(key, l.Span, l.Busy, 0, int64(max(l.Count, 1)))
	}
}

// collecting is the functions in which a goroutine does the collector's work.
var collecting = []string{gcWorker, "runtime.gcAssistAlloc", "runtime.deductSweepCredit", "runtime.bgsweep", "runtime.sweepone"}

// addCPU counts long calls to C and CPU samples. A sample adds no time where another event has it already.
func (sums *ownSums) addCPU(stretch interval.Span, r *room) {
	r.cCalls = sums.CCalls.Touching(stretch, r.cCalls)
	long := slices.DeleteFunc(r.cCalls, func(c model.CCall) bool { return c.Len() < model.LongCCall })
	for _, c := range long {
		if c.Start >= stretch.Start && c.Start < stretch.End {
			sums.meet(c.Goroutine, c.Span)
			sums.add(ownKey{stack: c.Stack, who: sums.roleOf(c.Goroutine), cause: profile.Native}, c.Span, c.Len(), 0, 1)
		}
	}
	calls, period := listsOf(long, func(c *model.CCall) uint64 { return c.Goroutine }), sums.SamplePeriod()
	for _, s := range sums.Samples.Starting(stretch, nil) {
		at, stack := interval.At(s.At), sums.Stacks[s.Stack]
		sums.meet(s.Goroutine, at)
		key, ns := ownKey{stack: s.Stack, who: sums.roleOf(s.Goroutine), cause: profile.Running}, period
		var call *model.CCall
		if list := calls[s.Goroutine]; list != nil {
			call = list.Before(s.At+1, s.At)
		}
		switch {
		case profile.Shows(stack, "runtime.gcDrainMarkWorkerIdle"): // it takes only CPUs that nothing else wants
			continue
		case call != nil:
			key.stack, key.cause, ns = call.Stack, profile.Native, 0
		case profile.Shows(stack, collecting...):
			key.cause, ns = profile.Assist, 0
		}
		sums.add(key, at, ns, period, 0)
	}
}

func (p *Process) ownSample(key ownKey) *profile.Sample {
	s := p.SampleAt(&Place{
		Kind: profile.Own, Cause: key.cause, Stack: key.stack, Reason: key.reason, Who: key.who,
		WakerWho: key.waker, WakerStack: key.wakerStack, Ending: key.ending, IsStartUp: key.phase == profile.StartUp,
	})
	switch {
	case !s.IsBrokenOff:
	case p.roles[key.waker].isLibrarys && isInLibrary(s.Stack) && !profile.Shows(s.Stack, profile.Pools...):
		s.IsBrokenOff, s.Outside = false, profile.OnSystem
	// The direction of a select shows in what its waker did.
	case s.Reason == event.ReasonSelect && profile.Shows(profile.Inner(p.Stacks[key.wakerStack]), "runtime.chanrecv", "runtime.selectnbrecv"):
		s.Reason = event.ReasonSend
	}
	return s
}

func (p *Process) sumLives(lives perGoroutine[interval.Span]) {
	byRole := map[string][]interval.Span{}
	for block, spans := range lives {
		for i, life := range spans {
			if life.Len() > 0 {
				name := p.GoroutineName(block*uint64(len(spans)) + uint64(i))
				byRole[name] = append(byRole[name], life)
			}
		}
	}
	delete(byRole, "")
	for _, name := range slices.Sorted(maps.Keys(byRole)) {
		i := slices.IndexFunc(p.Figures.Roles, func(r *profile.Role) bool { return r.Function == name })
		if i < 0 {
			i = len(p.Figures.Roles)
			p.Figures.Roles = append(p.Figures.Roles, &profile.Role{Group: profile.Group{PID: p.PID, Function: name}})
		}
		role := p.Figures.Roles[i]
		role.Lives = interval.Set(byRole[name]).Len()
		role.Present = interval.Union(byRole[name]).Len()
	}
}
