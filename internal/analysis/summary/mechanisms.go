package summary

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A mechanism is work that the runtime or the standard library does under one
// of the program's lines, such as growing a map. Each has a fix of its own.

// A mechanismCost is what one mechanism cost in one function.
type mechanismCost struct {
	remedy *remedy
	sites  []Site // with only the mechanism's time
	// own is the time of the sites, without the collector's part.
	own int64
	// allocs is the function's line that made the most garbage this way, and garbage that of all its lines.
	allocs  AllocSite
	garbage uint64
	share   float64 // of all the garbage
	// isInLibrary says that a library made most of the garbage, and not the function itself.
	isInLibrary bool
	isLargest   bool // it made the most garbage
}

// allocationStack makes sure that the stack of an allocation shows one, since heap profiles leave the allocator out.
func allocationStack(stack event.Stack) event.Stack {
	return slices.Concat(event.Stack{{Function: "runtime.mallocgc", Origin: event.System}}, stack)
}

func (a *adviser) findMechanisms(table []remedy) []mechanismCost {
	type key struct {
		function string
		remedy   *remedy
	}
	var costs ranking[key, mechanismCost]
	isWork := hasCause(attribute.Running, attribute.Paging, attribute.Assist, attribute.Sweep)
	for i := range a.sites {
		s := &a.sites[i]
		if !isWork(s) || s.Basis == attribute.Between || s.Frame == nil {
			continue
		}
		for _, t := range s.Stacks {
			stack, at := t.Process.Stacks[t.ID], s.SiteKey
			r := mechanismOf(table, stack)
			// A sort spends much of its time in the program's own comparison.
			if r == nil && isComparison(stack) {
				sorting := stack[stack.Site()+1:]
				r, at.Location = mechanismOf(table, sorting), Locate(sorting)
			}
			if r == nil || s.IsGC && !r.allocates {
				continue
			}
			cost := costs.at(key{at.Function(), r}, mechanismCost{remedy: r})
			cost.sites = append(cost.sites, Site{SiteKey: at, Via: s.Via, Time: t.Time})
			if !s.IsGC {
				cost.own += t.Time
			}
		}
	}

	var all uint64
	startUp := sync.OnceValue(a.startUpFunctions) // it reads every CPU sample, and some reports have no allocations
	for _, made := range a.garbageByStack() {
		if startUp()[made.Function()] {
			continue
		}
		stack := a.process.Stacks[made.stack]
		r := mechanismOf(table, allocationStack(stack))
		all += made.garbage()
		if made.Frame == nil || r == nil || !r.allocates {
			continue
		}
		cost := costs.at(key{made.Function(), r}, mechanismCost{remedy: r})
		cost.garbage += made.garbage()
		if made.garbage() > cost.allocs.garbage() {
			cost.allocs = made.AllocSite
			allocator := slices.IndexFunc(stack, func(f *event.Frame) bool { return !isRuntimes(f) })
			cost.isInLibrary = allocator < stack.Site() || made.Frame.Origin != event.MainModule
		}
	}
	list := costs.largestFirst(func(c mechanismCost) int64 { return int64(c.garbage) })
	for i := range list {
		list[i].share = ratio(int64(list[i].garbage), int64(all))
		list[i].isLargest = i == 0 && list[i].garbage > 0
	}
	return list
}

// A stackAllocs is what one stack allocated.
type stackAllocs struct {
	AllocSite
	stack model.StackID
}

func (a *adviser) garbageByStack() []stackAllocs {
	var stacks ranking[model.StackID, stackAllocs]
	window := a.findings.Window
	for _, s := range a.process.AllocSites {
		if s.At > window.End {
			break
		}
		t := stacks.at(s.Stack, stackAllocs{AllocSite{Location: Locate(a.process.Stacks[s.Stack])}, s.Stack})
		t.Live = s.Live
		t.mostLive = max(t.mostLive, s.Live)
		if s.At >= window.Start {
			t.Bytes += s.Bytes
			t.Count += s.Count
			t.Size = t.Bytes / max(t.Count, 1)
		}
	}
	return stacks.list
}

// startUpFunctions returns the functions that have CPU samples before the GPU's first work, and none during
// its work. Allocations are reported late, so their own times do not tell that they came first.
func (a *adviser) startUpFunctions() map[string]bool {
	before, during := map[model.StackID]bool{}, map[model.StackID]bool{}
	for s := range a.process.Samples.All {
		if s.At < a.during.Start {
			before[s.Stack] = true
		} else if a.during.Holds(s.At) {
			during[s.Stack] = true
		}
	}
	functions := map[string]bool{}
	for id := range before {
		functions[Locate(a.process.Stacks[id]).Function()] = true
	}
	for id := range during {
		for _, f := range a.process.Stacks[id] {
			delete(functions, f.Function)
		}
	}
	return functions
}

func onMechanism(a *adviser, r *remedy) (found []finding) {
	for i := range a.mechanisms {
		cost := &a.mechanisms[i]
		if cost.remedy != r {
			continue
		}
		one := a.mechanismFinding(cost)
		if a.matters(cost.own) || cost.isLargest && a.matters(a.gcCost()) {
			found = append(found, one)
		}
	}
	hasSites := slices.ContainsFunc(a.mechanisms, func(c mechanismCost) bool { return c.isLargest })
	if r.isPlainAllocation && !hasSites && len(found) == 0 {
		return a.garbageWithoutSites()
	}
	return found
}

func (a *adviser) mechanismFinding(cost *mechanismCost) finding {
	at := together(culpritsOf(cost.sites, func(*Site) bool { return true }))
	spent := at.time
	found := finding{at: at, stake: spent, gain: float64(cost.own) + cost.share*float64(a.gcCost())}
	if cost.isLargest {
		found.stake = cost.own + a.pacedGC()
	}
	if cost.garbage > 0 && (spent == 0 || cost.remedy.isPlainAllocation) {
		found.at = culpritAt(cost.allocs.Location)
	}
	if cost.isInLibrary && cost.remedy.isPlainAllocation { // it may have no way to reuse memory
		found.gain *= partly
	}
	found.facts = facts{"time": words.Duration(spent), "garbage": "", "calls": "", "callee": "the constructor"}
	allocation := "It spent " + words.Duration(spent) + " allocating"
	if cost.garbage > 0 {
		amount := fmt.Sprintf("%.0f%% of the garbage (about %s, in objects of %s)",
			100*cost.share, words.Bytes(cost.garbage), words.Bytes(cost.allocs.Size))
		found.facts["garbage"] = ", and that made " + amount
		allocation = "It made " + amount
		if cost.own > 0 {
			allocation += ", and spent " + words.Duration(spent) + " allocating"
		}
	}
	if at.Callee != "" {
		allocation += " in " + ShortName(at.Callee)
		found.facts["callee"] = ShortName(at.Callee)
	}
	found.facts["allocation"] = allocation + "."
	if calls := a.callsIn(at.Function(), true); calls.Count > 0 {
		found.facts["calls"] = ", of which it made " + words.Number(int64(calls.Count))
	}
	return found
}

// garbageWithoutSites is for a report that has no samples of allocations.
func (a *adviser) garbageWithoutSites() []finding {
	var large AllocTotal
	for _, t := range sumAllocations([]*attribute.Process{a.process}, a.during).Allocs {
		large.Count += t.Count
		large.Bytes += t.Bytes
	}
	growth, cycles := a.heap.Growth, words.Count(a.heap.Cycles, "cycle")
	evidence := fmt.Sprintf("About %s of allocations caused %s. A heap profile shows where.", words.Bytes(growth),
		cycles)
	if large.Count > 1 && 2*large.Bytes >= growth {
		evidence = fmt.Sprintf("It made %s, %s in all, which caused %s.",
			words.Count(large.Count, "large allocation"), words.Bytes(large.Bytes), cycles)
	} else if growth == 0 {
		return nil
	}
	if !a.matters(a.gcCost()) {
		return nil
	}
	return []finding{{stake: a.pacedGC(), gain: float64(a.gcCost()), facts: facts{"allocation": evidence}}}
}

// cheapestFix returns the time that the one surest change to a stage's own code would remove.
func (a *adviser) cheapestFix(st *stage) (most float64) {
	isInStage := func(function string) bool {
		return slices.ContainsFunc(st.sites, func(s Site) bool { return s.Function() == function })
	}
	for i := range a.mechanisms {
		cost := &a.mechanisms[i]
		if cost.remedy.ease >= likely && isInStage(cmp.Or(cost.function(), cost.allocs.Function())) {
			most = max(most, cost.remedy.ease*a.mechanismFinding(cost).gain)
		}
	}
	for _, found := range slices.Concat(a.cCalls, a.handOffs) {
		if isInStage(found.at.Function()) {
			most = max(most, float64(found.stake))
		}
	}
	most = max(most, likely*float64(st.timeOf(hasCause(attribute.Paging))))
	// More goroutines also share out the collector's work, so that goes first only if it is nearly all.
	if gc := st.timeOf(func(s *Site) bool { return s.IsGC }); ratio(gc, st.time) >= 2.0/3 {
		most = max(most, float64(gc))
	}
	// Under a limit that binds, a stage that allocates faster only makes the collector run more.
	if a.heap.limitBinds() {
		most = max(most, float64(a.gcCost()))
	}
	return most
}

func (c *mechanismCost) function() string {
	if len(c.sites) == 0 {
		return ""
	}
	return c.sites[0].Function()
}
