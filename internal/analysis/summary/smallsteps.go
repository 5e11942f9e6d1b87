package summary

import (
	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/event"
)

// This file finds work that is done in steps so small that taking a step is most of
// its cost: a call to C for each pixel, or a send on a channel for each sample.

// callsIn sums a function's calls to the system, or else to C.
func (a *adviser) callsIn(function string, isSyscall bool) (sum model.CallCount) {
	functions := map[model.StackID]string{}
	for c := range a.process.CallCounts.All {
		if c.IsSyscall != isSyscall || !c.Touches(a.findings.Window) {
			continue
		}
		if _, ok := functions[c.Stack]; !ok {
			functions[c.Stack] = Locate(a.process.Stacks[c.Stack]).Function()
		}
		if functions[c.Stack] == function {
			sum.Count += c.Count
			sum.Busy += c.Busy
		}
	}
	return sum
}

const (
	// A function makes many C calls if it makes manyCalls for each launch, which a launch's own few cannot explain.
	manyCalls = 50
	// Entering C takes about 0.1 µs, and 0.3 µs with Go's tracer on. Code that
	// takes smallCall or less for each call, its loop included, is mostly doing that.
	smallCall = 2000
)

func onCCalls(a *adviser, _ *remedy) []finding { return a.cCalls }

func (a *adviser) findCCalls() (found []finding) {
	units, forEach := 0, "for each request"
	if a.device != nil {
		units, forEach = a.device.LaunchCount, "for each launch"
	} else {
		units = a.findings.Request.Count
	}
	isWork := hasCause(attribute.Running, attribute.Native)
	for _, c := range culpritsOf(a.sites, isWork) {
		if !a.matters(c.time) || c.Frame == nil {
			continue
		}
		calls := int64(a.callsIn(c.Function(), false).Count)
		each := (calls + int64(units)/2) / int64(max(units, 1))
		if each < manyCalls || c.time > calls*smallCall || a.findings.launches(c.Site) {
			continue
		}
		found = append(found, finding{at: c, stake: c.time,
			facts: facts{"count": words.Number(each), "for_each": forEach}})
	}
	return found
}

// A hand-off takes about a microsecond, and several if it has to wake a thread. Work that takes
// smallItem or less from one to the next is mostly doing that.
const smallItem = 10_000

func onHandOffs(a *adviser, _ *remedy) []finding { return a.handOffs }

// findHandOffs counts the time in channel operations, and from being woken to running.
func (a *adviser) findHandOffs() []finding {
	if a.device == nil {
		return nil
	}
	isHandOff := func(stack event.Stack) bool { return hasFunction(splitAtSite(stack).direct, handOffs...) }
	var sites []Site
	for _, s := range a.sites {
		switch {
		case s.Cause == attribute.Running && s.Basis != attribute.Between:
			s.Time = s.timeInStacks(isHandOff)
		case s.Cause != attribute.Runnable || s.IsBehind(ByLock):
			continue
		}
		sites = append(sites, s)
	}
	c := together(culpritsOf(sites, func(s *Site) bool { return s.Time > 0 }))
	if !a.matters(c.time) {
		return nil
	}
	wakeUps := a.crowd().wakeUps
	each := wakeUps / int64(max(a.device.LaunchCount, 1))
	if each < manyCalls || c.time > wakeUps*smallItem {
		return nil
	}
	return []finding{{at: c, stake: c.time, facts: facts{"count": words.Number(each)}}}
}
