package advice

import (
	"fmt"
	"math"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/bottleneck"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

func (a *adviser) areCyclesForced() bool { return 2*a.Heap.Forced > a.Heap.Cycles }

// chargeGarbage returns a sample for each stack that makes garbage. Its time is its part of what the cycles cost.
func (a *adviser) chargeGarbage() (charges profile.Samples) {
	if a.areCyclesForced() {
		return nil
	}
	// Allocations are reported late, so only the CPU samples tell which were made in another phase.
	isElsewhere := map[string]bool{}
	for _, s := range a.InProcess(profile.Own) {
		isElsewhere[s.Owner()] = true
	}
	for _, s := range a.Own {
		isElsewhere[s.Owner()] = false
	}
	makers := a.InProcess(profile.Allocation).Without(func(s *profile.Sample) bool { return isElsewhere[s.Owner()] })
	weight := func(s *profile.Sample) int64 { return int64(s.Garbage()) }
	if len(makers) == 0 { // a goroutine assists in proportion to what it allocates
		makers = a.Lost.Where(profile.Because(profile.Assist, profile.Sweep))
		weight = func(s *profile.Sample) int64 { return s.Time }
	}
	var all int64
	for _, s := range makers {
		all += weight(s)
	}
	cost := a.Lost.Where(a.IsForCycles).Time()
	for _, s := range makers {
		charge := *s
		charge.Kind, charge.Cause, charge.Time = profile.Allocation, profile.Running, profile.Scale(cost, weight(s), all)
		charges = append(charges, &charge)
	}
	return charges
}

func describeGarbage(made profile.Amount, share float64) string {
	if share < 1-nearlyAll || made.Bytes == 0 {
		return ""
	}
	return fmt.Sprintf("It made %.0f%% of the garbage (about %s, in objects of %s).",
		100*share, words.Bytes(made.Garbage()), words.Bytes(made.Bytes/uint64(max(made.Count, 1))))
}

func (a *adviser) onCollector() {
	h := a.Heap
	switch isOff := h.Settings != nil && h.Settings.GCPercent < 0; {
	case h.Live == 0 || a.areCyclesForced():
	case h.LimitBinds():
		a.onLimit()
	case h.Goal > h.Live && !isOff:
		a.onPercent()
	}
	a.onForcedCycles()
	a.onPointers()
}

// collectLess returns a remedy that removes that part of the cycles.
func (a *adviser) collectLess(kind string, cycles, least float64) Remedy {
	gain := a.Remove(bottleneck.Removal{Cycles: cycles, Least: least})
	return Remedy{Kind: kind, Saves: a.Lost.Where(a.IsForCycles).Time(), gain: gain, isForGC: true}
}

// unknownSpare is the part of a container that the heap may grow by, if the report does not say how full that is.
const unknownSpare = 16

// spareMemory returns how much the heap can grow. C's memory, such as a GPU library's, counts against a container too.
func (a *adviser) spareMemory() uint64 {
	h := a.Heap
	switch {
	case h.Settings == nil || h.Settings.ContainerMemory == 0:
		return math.MaxInt64 / 2
	case h.Resident == 0:
		return h.Settings.ContainerMemory / unknownSpare
	}
	// A tenth stays free, since the heap overshoots its goal, and the runtime's own memory grows with it.
	usable := h.Settings.ContainerMemory / 10 * 9
	return usable - min(h.Resident, usable)
}

// describeGrowth says what more heap means for the whole process.
func (a *adviser) describeGrowth(growth uint64) string {
	h, text := a.Heap, "The process will need about "+words.Bytes(growth)+" more memory"
	if h.Resident > 0 {
		text += ", on top of the " + words.Bytes(h.Resident) + " that it holds with C's"
	}
	if h.Settings != nil && h.Settings.ContainerMemory > 0 {
		text += ", in a container of " + words.Bytes(h.Settings.ContainerMemory)
	}
	return text + "."
}

const (
	// Four times the room between cycles makes them four times rarer, which removes most of their cost.
	roomFactor = 4
	// A small heap can have ampleGoal for next to nothing, and each cycle has a cost that does not shrink with the heap.
	ampleGoal = 64 << 20
)

func (a *adviser) onPercent() {
	h := a.Heap
	now := max(int(min(100*(h.Goal-h.Live)/h.Live, 1e6)), 1)
	most := h.Goal + a.spareMemory()
	if s := h.Settings; s != nil {
		now = max(s.GCPercent, 1)
		if s.MemoryLimit > 0 {
			most = min(most, s.MemoryLimit)
		}
	}
	percent := max(100, (roomFactor*now+50)/100*100)
	for model.GoalFor(h.Live, 2*percent) <= ampleGoal {
		percent *= 2
	}
	for model.GoalFor(h.Live, percent) > most && percent > now {
		percent = percent * 3 / 4
	}
	goal := model.GoalFor(h.Live, percent)
	if percent <= now || goal <= h.Goal {
		return
	}
	r := a.collectLess("gogc", 1-float64(h.Goal-h.Live)/float64(goal-h.Live), nearlyAll)
	r.Env = map[string]string{"GOGC": fmt.Sprint(percent)}
	a.add(r, fmt.Sprintf("Set GOGC=%d, which trades memory for fewer GC cycles. %s", percent, a.describeGrowth(goal-h.Goal)),
		fmt.Sprintf("The GC ran %s, because %s is live and a cycle is due at %s with GOGC=%d.",
			words.Count(h.Cycles, "cycle"), words.Bytes(h.Live), words.Bytes(h.Goal), now))
}

func (a *adviser) onLimit() {
	h := a.Heap
	limit, room := h.Settings.MemoryLimit, h.Goal-min(h.Live, h.Goal)
	unlimited := model.GoalFor(h.Live, max(h.Settings.GCPercent, 100))
	growth := min(max(unlimited+unlimited/4, 2*limit)-limit, a.spareMemory()) >> 20 << 20
	evidence := fmt.Sprintf("The memory limit of %s leaves too little room for the %s that stays alive, so the GC ran %s, whatever GOGC is.",
		words.Bytes(limit), words.Bytes(h.Live), words.Count(h.Cycles, "cycle"))
	if growth < limit/10 { // so little would change nothing
		r := a.collectLess("memory_limit", 1, half)
		r.effort = restructure
		a.add(r, fmt.Sprintf("Keep less memory alive, or raise the container's %s and GOMEMLIMIT with it.", words.Bytes(h.Settings.ContainerMemory)), evidence)
		return
	}
	wider := room + growth
	if h.Settings.GCPercent >= 0 {
		wider = min(wider, model.GoalFor(h.Live, h.Settings.GCPercent)-h.Live)
	}
	r := a.collectLess("memory_limit", 1-float64(room)/float64(max(wider, room, 1)), nearlyAll)
	value := fmt.Sprintf("%dMiB", (limit+growth)>>20)
	r.Env = map[string]string{"GOMEMLIMIT": value}
	a.add(r, fmt.Sprintf("Raise GOMEMLIMIT to %s, or keep less memory alive. If the program calls debug.SetMemoryLimit, raise it there, "+
		"since that call overrides the variable. %s", value, a.describeGrowth(growth)), evidence)
}

func (a *adviser) onForcedCycles() {
	isWait := profile.Because(profile.GCWait)
	place := a.Profile.PlaceOf(slices.Concat(a.Lost, a.Own).Where(isWait))
	if a.Heap.Forced == 0 || place.Frame != nil && !isEditable(place) {
		return
	}
	removal := bottleneck.Removal{Share: whole(isWait), Least: nearlyAll}
	if a.areCyclesForced() {
		removal.Cycles = profile.Ratio(int64(a.Heap.Forced), int64(a.Heap.Cycles))
	}
	call := "runtime.GC"
	if profile.Shows(place.Samples.Main().Stack, "runtime/debug.") {
		call = "debug.FreeOSMemory"
	}
	lost := a.Lost.Where(func(s *profile.Sample) bool { return isWait(s) || a.areCyclesForced() && a.IsForCycles(s) })
	r := Remedy{Kind: "forced", Place: place, Saves: lost.Time(), gain: a.Remove(removal), isForGC: true}
	a.add(r, "Remove the calls to "+call+" from {site}. If they are there to make finalizers run, free those objects with a Close method.",
		fmt.Sprintf("They forced %d of %s.", a.Heap.Forced, words.Count(a.Heap.Cycles, "cycle")))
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

func (a *adviser) onPointers() {
	h := a.Heap
	length := h.Marking / int64(max(h.Cycles, 1))
	if h.Live < leastLive || length < longCycle || float64(length) < slowMarking*float64(h.Live) {
		return
	}
	// Each of these has its live bytes for its time, which puts the places in order.
	var kept profile.Samples
	for _, s := range a.InProcess(profile.Allocation) {
		if s.Bytes/uint64(max(s.Count, 1)) < largeObject {
			kept = append(kept, &profile.Sample{Site: s.Site, Stack: s.Stack, Amount: profile.Amount{Time: int64(s.Live)}})
		}
	}
	place := a.Profile.PlaceOf(kept)
	// With under a fifth of the heap, it is not what the collector spends its time on.
	if !isEditable(place) || 5*place.Samples.Time() < int64(h.Live) {
		return
	}
	r := a.collectLess("pointers", profile.Ratio(place.Samples.Time(), kept.Time()), half)
	r.Place = place
	a.add(r, "Store what {site} keeps alive without pointers: use values, indexes and one large []byte, and not pointers, strings and small slices.",
		fmt.Sprintf("It holds %s of the live heap, and the GC follows every pointer in it, so a cycle takes %s.",
			words.Bytes(uint64(place.Samples.Time())), words.Duration(length)))
}
