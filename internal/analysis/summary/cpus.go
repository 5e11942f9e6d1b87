package summary

import (
	"fmt"
	"math"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// This file finds the evidence for the remedies of waits for a CPU.

var waitsForCPU = hasCause(attribute.Runnable, attribute.RunnableGC)

// starved returns a finding on all waits for a CPU, if they matter.
func (a *adviser) starved(all facts) []finding {
	c := a.all(waitsForCPU)
	if !a.matters(c.time) || a.heap.MaxProcs == 0 || len(a.handOffs) > 0 {
		return nil
	}
	all["procs"] = fmt.Sprint(a.heap.MaxProcs)
	all["behind"] = ""
	if c.IsBehind(ByCPU) {
		all["behind"] = ", mostly behind " + c.name()
	} else if c.IsGC {
		all["behind"] = ", mostly while the GC was marking"
	}
	return []finding{{stake: c.time, facts: all}}
}

func onFewProcs(a *adviser, _ *remedy) []finding {
	cpus := usableCPUs(a.heap.Settings)
	if cpus <= a.heap.MaxProcs {
		return nil
	}
	return a.starved(facts{"value": fmt.Sprint(cpus)})
}

func onUnknownCPUs(a *adviser, _ *remedy) []finding {
	if usableCPUs(a.heap.Settings) > 0 {
		return nil
	}
	return a.starved(facts{})
}

func onBusyGoroutines(a *adviser, _ *remedy) []finding {
	procs := a.heap.MaxProcs
	c := a.all(func(s *Site) bool { return waitsForCPU(s) && s.IsBehind(ByCPU) })
	if !a.matters(c.time) || procs < 2 {
		return nil
	}
	found := finding{at: c, stake: c.time}
	found.facts = facts{"procs": fmt.Sprint(procs), "limit": words.Count(procs-1, "goroutine")}
	// If the GPU also waits for those goroutines' results, fewer of them gain little.
	if slices.ContainsFunc(a.stages, func(st stage) bool { return st.Goroutine == c.Goroutine && len(st.Via) > 0 }) {
		found.gain = little * float64(c.time)
	}
	return []finding{found}
}

func onFewCPUs(a *adviser, r *remedy) []finding {
	cpus := usableCPUs(a.heap.Settings)
	// The GC's workers take as many CPUs as there are, so more would not end the waits behind them.
	isUseless := cpus > 1 && !a.matters(a.By[attribute.Runnable])
	// With most CPUs free, the waits are the time that waking a thread takes.
	hasFreeCPUs := a.device != nil && len(a.device.Activity) > 0 && 2*a.freeCPUs() > float64(cpus)
	if cpus == 0 || cpus > a.heap.MaxProcs || isUseless || hasFreeCPUs || len(onBusyGoroutines(a, r)) > 0 {
		return nil
	}
	return a.starved(facts{"cpus": words.Count(cpus, "CPU")})
}

// A throttler is why the system kept the program's threads off the CPU.
type throttler int

const (
	byNeighbours throttler = iota
	byQuota
	byCThreads
)

// throttledBy returns a finding on the throttled time, if it matters and that was why.
func (a *adviser) throttledBy(why throttler) []finding {
	c := a.all(hasCause(attribute.Throttled))
	if !a.matters(c.time) {
		return nil
	}
	all := facts{"quota": "CPU quota"}
	if s := a.heap.Settings; s != nil && s.ContainerMilliCPUs > 0 {
		all["quota"] = fmt.Sprintf("quota of %g CPUs", float64(s.ContainerMilliCPUs)/1000)
	}
	var isOverQuota bool
	var windows, cThreads, on, off int64
	for t := range a.process.Throttles.All {
		if t.Touches(a.during) {
			isOverQuota = isOverQuota || t.Quota > 0
			windows += t.Len()
			cThreads += t.CThreads
			on += t.On
			off += t.Off
		}
	}
	// The system gives each busy thread about the part of a CPU that the throttled one got, whatever else runs.
	busyThreads := ratio(cThreads, windows) / ratio(max(on, 1), on+off)
	all["threads"] = words.Count(int(math.Round(busyThreads)), "thread")
	found := byNeighbours
	switch cpus := usableCPUs(a.heap.Settings); {
	// A pool usually has a thread for each CPU, which leaves none for Go.
	case cpus > 0 && busyThreads >= nearlyAll*float64(cpus):
		found = byCThreads
	case isOverQuota:
		found = byQuota
	}
	if found != why {
		return nil
	}
	return []finding{{at: c, stake: c.time, facts: all}}
}

func onQuota(a *adviser, _ *remedy) []finding    { return a.throttledBy(byQuota) }
func onCThreads(a *adviser, _ *remedy) []finding { return a.throttledBy(byCThreads) }
func onCrowding(a *adviser, _ *remedy) []finding { return a.throttledBy(byNeighbours) }
