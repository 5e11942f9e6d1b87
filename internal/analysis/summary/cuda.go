package summary

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// This file finds the evidence for the remedies that change how a program uses CUDA.

// copying is what some of a device's copies came to.
type copying struct {
	at      Location // that copied for longest
	time    int64
	count   int
	bytes   uint64
	allWork int64 // the time of all the device's work
}

func sumCopies(d *attribute.Device, match func(*attribute.WorkTotal) bool) (c copying) {
	for i := range d.Work {
		t := &d.Work[i]
		c.allWork += t.Time
		if t.Kind != model.Copy && t.Kind != model.Migration || !match(t) {
			continue
		}
		if c.time == 0 {
			c.at = Locate(d.Process.StackOf(t.Place()))
		}
		c.time += t.Time
		c.count += t.Launches
		c.bytes += t.Bytes
	}
	return c
}

func anyCopy(*attribute.WorkTotal) bool { return true }

// fillsGPU reports whether the copies are most of the GPU's work.
func (c copying) fillsGPU() bool { return 2*c.time > c.allWork }

func onPageableCopies(a *adviser, _ *remedy) []finding {
	if !a.isGPU() {
		return nil
	}
	copies := sumCopies(a.device, func(t *attribute.WorkTotal) bool { return t.IsPageable })
	held := a.all(func(s *Site) bool { return s.Cause == attribute.CUDAAPI && s.IsPageable })
	stake := held.time + copies.time
	if !a.matters(held.time) && ratio(stake, a.span) < worthNaming {
		return nil
	}
	found := finding{at: held, stake: stake, isBusyTime: true, facts: facts{"bytes": words.Bytes(copies.bytes)}}
	if copies.time > held.time {
		found.at = culpritAt(copies.at)
	}
	return []finding{found}
}

func onCopies(a *adviser, _ *remedy) []finding {
	if !a.isGPU() {
		return nil
	}
	c := sumCopies(a.device, anyCopy)
	if !c.fillsGPU() || ratio(c.time, a.span) < worthNaming {
		return nil
	}
	all := facts{"bytes": words.Bytes(c.bytes), "share": words.Percent(c.time, c.allWork)}
	return []finding{{at: culpritAt(c.at), stake: c.time, isBusyTime: true, facts: all}}
}

func allocates(s *Site) bool {
	return s.Cause == attribute.CUDAAPI &&
		(s.Class == model.AllocateCall || s.Class == model.FreeCall || s.Class == model.PinCall)
}

func callFacts(c *culprit) facts { return facts{"call": cmp.Or(c.Reason, "CUDA")} }

func onAllocatingCalls(a *adviser, _ *remedy) []finding {
	// Allocating and freeing go together, so one change removes both.
	c := a.all(allocates)
	if !a.matters(c.time) {
		return nil
	}
	return []finding{{at: c, stake: c.time, facts: callFacts(c)}}
}

// loadingCall matches the calls that load or unload kernels.
var loadingCall = regexp.MustCompile(`^cu(da)?(Module|Library)(Load|Unload)`)

func loadsCode(s *Site) bool {
	return s.Cause == attribute.CUDAAPI && loadingCall.MatchString(s.Reason)
}

func onLoadingCalls(a *adviser, _ *remedy) []finding { return a.each(loadsCode, callFacts) }

func onOtherCalls(a *adviser, _ *remedy) []finding {
	isOther := func(s *Site) bool {
		return s.Cause == attribute.CUDAAPI && !allocates(s) && !loadsCode(s) && !s.IsPageable
	}
	return a.each(isOther, callFacts)
}

// leastLateFrees is the fewest frees by finalizers that show a habit, and not the end of one object.
const leastLateFrees = 10

func finalizersFree(m attribute.DeviceMemory) bool {
	return 2*m.ByFinalizers > m.Frees && m.ByFinalizers >= leastLateFrees
}

func onDeviceMemory(a *adviser, _ *remedy) []finding {
	m := a.process.DeviceMemory
	if !finalizersFree(m) {
		return nil
	}
	held := "The flag --cuda-memory-usage=true of nsys shows how much is waiting."
	if m.Peak > 0 {
		held = fmt.Sprintf("The peak was %s, and up to %s was waiting for a cycle.",
			words.Bytes(uint64(m.Peak)), words.Bytes(uint64(m.Waiting)))
	}
	all := facts{"late": words.Number(int64(m.ByFinalizers)), "frees": words.Number(int64(m.Frees)), "held": held}
	at := culpritAt(Locate(a.process.Stacks[m.Stack]))
	if at.Frame == nil {
		all["site"] = "a finalizer"
	}
	return []finding{{at: at, stake: a.all(allocates).time, facts: all}}
}

// queuedBehind returns a finding on launched work that waited, if most waited behind a call that matches.
func (a *adviser) queuedBehind(match func(model.CallClass) bool) []finding {
	c := a.all(hasCause(attribute.Queued))
	if !a.matters(c.time) || !match(c.Class) {
		return nil
	}
	return []finding{{at: c, stake: c.time, facts: callFacts(c)}}
}

func onHostFunctions(a *adviser, _ *remedy) []finding {
	return a.queuedBehind(func(c model.CallClass) bool { return c == model.HostFunctionCall })
}

func onGraphWaits(a *adviser, _ *remedy) []finding {
	return a.queuedBehind(func(c model.CallClass) bool { return c == model.GraphLaunchCall })
}

func onBarriers(a *adviser, _ *remedy) []finding {
	return a.queuedBehind(func(c model.CallClass) bool { return c == model.BarrierCall })
}

func onUnexplainedQueue(a *adviser, _ *remedy) []finding {
	return a.queuedBehind(func(c model.CallClass) bool { return !c.IsBarrier() && c != model.GraphLaunchCall })
}

func onSharedGPU(a *adviser, _ *remedy) []finding {
	taken := a.By[attribute.OtherProcess]
	if !a.matters(taken) {
		return nil
	}
	return []finding{{stake: taken, isBusyTime: true, facts: facts{"pid": fmt.Sprint(a.process.PID)}}}
}

const (
	// busyEnough is the idle share under which short gaps are not worth a remedy: each launch leaves one.
	busyEnough = 0.2
	// launchGap is the most that a launch and a synchronize leave under a profiler. A longer gap has other code in it.
	launchGap = 30_000
)

// busiestLauncher returns the line that launches most often.
func (f *Findings) busiestLauncher() *culprit {
	if len(f.GPUSites) == 0 {
		return nil
	}
	return culpritAt(slices.MaxFunc(f.GPUSites, func(a, b GPUSite) int { return cmp.Compare(a.Count, b.Count) }).Location)
}

// mostlyCopies returns the device's copies, and whether they are most of its launches.
func mostlyCopies(d *attribute.Device) (copying, bool) {
	c := sumCopies(d, anyCopy)
	return c, 2*c.count > d.LaunchCount
}

func onSmallCopies(a *adviser, _ *remedy) []finding {
	found := a.manyLaunches()
	if len(found) == 0 {
		return nil
	}
	c, ok := mostlyCopies(a.device)
	if !ok {
		return nil
	}
	found[0].facts["count"] = words.Number(int64(c.count))
	found[0].facts["size"] = words.Bytes(c.bytes / uint64(c.count))
	return found
}

func onShortGaps(a *adviser, _ *remedy) []finding {
	return slices.DeleteFunc(a.manyLaunches(), func(finding) bool {
		_, ok := mostlyCopies(a.device)
		return ok
	})
}

// manyLaunches returns a finding on the gaps that launches leave, if they matter.
func (a *adviser) manyLaunches() []finding {
	if !a.isGPU() {
		return nil
	}
	short := a.shortGaps - a.device.InGraphs
	if ratio(short, a.span) < busyEnough {
		return nil
	}
	launches := int64(max(a.device.LaunchCount, 1))
	each := (a.device.ShortGaps - a.device.InGraphs) / launches
	all := facts{"each": words.Duration(each), "launches": words.Number(launches) + " launches", "hint": ""}
	if each > launchGap {
		all["hint"] = " That is more than a launch takes, and --min-gap 10us shows what else ran."
	}
	return []finding{{at: a.findings.busiestLauncher(), stake: short, facts: all}}
}

// onSynchronizing says how much queued work would ride out nearly all gaps. That only
// helps if the launcher waits for the GPU, and has time enough to get ahead again.
func onSynchronizing(a *adviser, _ *remedy) []finding {
	if !a.isGPU() {
		return nil
	}
	d, stake := a.device, a.Total()
	for _, c := range []attribute.Cause{attribute.Unknown, attribute.Profiler, attribute.Queued, attribute.OtherProcess} {
		stake -= a.By[c]
	}
	stake -= a.all(awaitsDemand).time
	if !a.matters(stake) || 2*a.lost > a.span || !a.process.Synchronizes {
		return nil
	}
	cover := d.GapLengths.Quantile(0.95)
	each := max(a.busy()/int64(d.WorkCount), 1)
	all := facts{"cover": words.Duration(cover), "kernels": words.Count(int(cover/each+1), "kernel")}
	return []finding{{at: a.findings.busiestLauncher(), stake: stake, facts: all}}
}
