package summary

import (
	"fmt"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/event"
)

// This file finds the evidence for the remedies that change when the collector runs, and for how long.

// forcedGC returns the cost of the cycles that allocation did not start: their waits or, if they are most, everything.
func (a *adviser) forcedGC() int64 {
	switch h := &a.heap; {
	case 2*h.Forced > h.Cycles:
		return a.GC() - a.By[attribute.Finalizer]
	case h.Forced > 0:
		return a.By[attribute.GCWait]
	}
	return 0
}

// pacedGC returns the time that was lost to the cycles that allocation started.
func (a *adviser) pacedGC() int64 { return a.GC() - a.By[attribute.Finalizer] - a.forcedGC() }

// gcCost estimates all that those cycles cost the program when it runs alone. It orders the advice, and is never
// printed. While a cycle marks, its workers take CPUs and pointer writes are slower, which shows
// as the program's own time. And the profiler's memory can make cycles rarer.
func (a *adviser) gcCost() int64 {
	if 2*a.heap.Forced > a.heap.Cycles {
		return 0
	}
	factor := a.findings.Pace.Factor()
	slowed := workersShare * float64(a.By[attribute.Running]+a.By[attribute.Runnable])
	if float64(a.heap.Cycles)*factor*hastyCycles >= float64(a.during.Len()) {
		slowed = float64(a.lost - a.GC() - a.By[attribute.Unknown] - a.all(waitsFor(OnTimer, OnRequest)).time)
	}
	marking := min(ratio(a.heap.Marking, a.during.Len()), 1)
	cost := (float64(a.pacedGC()) + marking*slowed) * factor
	return min(int64(cost), a.lost)
}

const (
	// workersShare is the part of the CPUs that the GC's workers take while it marks.
	workersShare = 0.25
	// Cycles that come every hastyCycles or sooner are mostly starting and stopping. That interrupts
	// every goroutine and empties its caches and pools, so little gets done while such a cycle lasts.
	hastyCycles = 10_000_000
)

func onForcedCycles(a *adviser, _ *remedy) []finding {
	stack := a.process.Stacks[a.heap.forcedAt]
	isTheirs := len(stack) == 0 || stack.Site() >= 0
	if !a.matters(a.forcedGC()) || !isTheirs {
		return nil
	}
	all := facts{"call": forcingCall(stack), "forced": fmt.Sprint(a.heap.Forced)}
	return []finding{{at: culpritAt(Locate(stack)), stake: a.forcedGC(), facts: all}}
}

// limitFor returns a memory limit with a quarter to spare, in steps of 64 MiB.
func limitFor(heap uint64) uint64 { return (heap + heap/4 + 64<<20) >> 26 << 26 }

// roomFor cuts a limit down to what the container, if any, can hold beside the program's other memory.
func (h *Heap) roomFor(limit uint64) uint64 {
	if h.Settings != nil && h.Settings.ContainerMemory > 0 {
		return min(limit, h.Settings.ContainerMemory/10*9>>20<<20)
	}
	return limit
}

// bindingLimit returns a finding on a memory limit that sets the collector's pace,
// if withRoom says rightly whether the container has room for a higher one.
func (a *adviser) bindingLimit(withRoom bool) []finding {
	h := &a.heap
	if !h.limitBinds() || !a.matters(a.gcCost()) {
		return nil
	}
	limit := h.Settings.MemoryLimit
	wanted := h.roomFor(max(limitFor(model.GoalFor(h.Live, max(h.Settings.GCPercent, 100))), 2*limit>>20<<20))
	if hasRoom := wanted > limit+limit/10; hasRoom != withRoom {
		return nil
	}
	pace := "never rests"
	if h.Goal > h.Live {
		pace = "runs after every " + words.Bytes(h.Goal-h.Live) + " of allocation"
	}
	// While the limit binds, other changes to the garbage gain little. So it gets what they would.
	gain := float64(a.gcCost())
	for i := range a.mechanisms {
		if a.mechanisms[i].isLargest {
			gain += float64(a.mechanisms[i].own) + 1
		}
	}
	return []finding{{stake: a.pacedGC(), gain: gain, facts: facts{
		"value": fmt.Sprintf("%dMiB", wanted>>20), "container": words.Bytes(h.Settings.ContainerMemory),
		"limit": words.Bytes(limit), "live": words.Bytes(h.Live), "pace": pace,
	}}}
}

func onLowLimit(a *adviser, _ *remedy) []finding      { return a.bindingLimit(true) }
func onFullContainer(a *adviser, _ *remedy) []finding { return a.bindingLimit(false) }

const (
	// Four times the room between cycles makes them four times rarer, which removes most of their cost.
	roomFactor = 4
	// A small heap can have ampleGoal for next to nothing, and each cycle has a cost that does not shrink with the heap.
	ampleGoal = 64 << 20
)

func onPacing(a *adviser, _ *remedy) []finding {
	h := &a.heap
	isOff := h.Settings != nil && h.Settings.GCPercent < 0
	if h.limitBinds() || !a.matters(a.gcCost()) || h.Live == 0 || h.Goal <= h.Live || isOff {
		return nil
	}
	now := fmt.Sprintf("%s is live and a cycle is due at %s", words.Bytes(h.Live), words.Bytes(h.Goal))
	percent := max(100, int(min(roomFactor*100*(h.Goal-h.Live)/h.Live, 1e6)+50)/100*100)
	if h.Settings != nil {
		now = fmt.Sprintf("%s with GOGC=%d", now, h.Settings.GCPercent)
		percent = max(100, roomFactor*h.Settings.GCPercent)
	}
	for model.GoalFor(h.Live, 2*percent) <= h.roomFor(ampleGoal) {
		percent *= 2
	}
	peak := model.GoalFor(h.Live, percent)
	limit := h.roomFor(limitFor(peak))
	guard := fmt.Sprintf("add GOMEMLIMIT=%dMiB to cap it", limit>>20)
	if h.Settings != nil && h.Settings.MemoryLimit > 0 {
		limit = h.Settings.MemoryLimit
		guard = "the memory limit of " + words.Bytes(limit) + " still caps it"
	}
	peak = min(peak, limit)
	if peak <= h.Goal+h.Goal/4 { // there is no memory to trade
		return nil
	}
	cyclesLeft := float64(h.Goal-h.Live) / float64(peak-h.Live)
	all := facts{"value": fmt.Sprint(percent), "now": now, "peak": words.Bytes(peak), "guard": guard}
	return []finding{{stake: a.pacedGC(), gain: (1 - cyclesLeft) * float64(a.gcCost()), facts: all}}
}

const (
	// A cycle is long from longCycle on. A shorter one is mostly the cost that every cycle has.
	longCycle = 3_000_000
	// The GC skips memory with no pointers. It takes over slowMarking nanoseconds
	// for each live byte only if it has many to follow, even on dozens of CPUs.
	slowMarking = 0.05
	// leastLive keeps goroutines' stacks and the runtime's own memory from being the explanation.
	leastLive = 16 << 20
	// Objects of largeObject or more are mostly buffers. A map's tables are smaller.
	largeObject = 64 << 10
)

func onPointers(a *adviser, _ *remedy) []finding {
	h := &a.heap
	length := h.Marking / int64(max(h.Cycles, 1))
	cost := a.gcCost() + a.forcedGC()
	if !a.matters(cost) || h.Live < leastLive || length < longCycle || float64(length) < slowMarking*float64(h.Live) {
		return nil
	}
	var kept ranking[string, AllocSite]
	var all uint64
	for _, s := range a.garbageByStack() {
		if s.Size < largeObject && s.Frame != nil {
			kept.at(s.Function(), AllocSite{Location: s.Location}).Live += s.Live
			all += s.Live
		}
	}
	sites := kept.largestFirst(func(s AllocSite) int64 { return int64(s.Live) })
	if len(sites) == 0 || ratio(int64(sites[0].Live), int64(h.Live)) < noticeable {
		return nil
	}
	top := sites[0]
	return []finding{{
		at: culpritAt(top.Location), stake: a.pacedGC() + a.forcedGC(),
		gain:  ratio(int64(top.Live), int64(all)) * float64(cost),
		facts: facts{"live": words.Bytes(top.Live), "length": words.Duration(length)},
	}}
}

func onFinalizerWaits(a *adviser, _ *remedy) []finding {
	return a.each(hasCause(attribute.Finalizer), noFacts)
}

// onHeldUpPauses also counts the waits for such a goroutine's CPU, which it does not give up either.
func onHeldUpPauses(a *adviser, _ *remedy) (found []finding) {
	for _, held := range culpritsOf(a.sites, func(s *Site) bool { return s.IsHeldUp }) {
		c := a.all(func(s *Site) bool { return s.Function() == held.Function() && (s.IsHeldUp || s.IsBehind(ByCPU)) })
		// The system can also keep a goroutine from stopping, by taking its CPU away.
		if a.matters(held.time) && a.copies(held) {
			// A cycle that cannot end also keeps others assisting and waiting.
			found = append(found, finding{at: held, stake: c.time, gain: float64(max(c.time, a.gcCost()+a.forcedGC()))})
		}
	}
	return found
}

// copies reports whether a function is seen to copy or clear memory, or may have: a report without samples cannot tell.
func (a *adviser) copies(c *culprit) bool {
	var all, copying int
	isCopy := func(f *event.Frame) bool { return hasFunction(event.Stack{f}, "runtime.memmove", "runtime.memclr") }
	for s := range a.process.Samples.All {
		stack := a.process.Stacks[s.Stack]
		if site := stack.Site(); site >= 0 && stack[site].Function == c.Function() {
			all++
			if slices.ContainsFunc(stack[:site], isCopy) {
				copying++
			}
		}
	}
	return all == 0 || ratio(int64(copying), int64(all)) >= noticeable
}

func onOtherPauses(a *adviser, _ *remedy) []finding {
	return a.each(func(s *Site) bool { return s.Cause == attribute.STW && !s.IsGC && !s.IsHeldUp }, func(c *culprit) facts {
		if c.Reason == "" {
			return facts{"reason": ""}
		}
		return facts{"reason": " (" + c.Reason + ")"}
	})
}
