package summary

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// onCollector advises on what makes the collector run.
func (a *adviser) onCollector() {
	h, gc := &a.heap, a.GC()-a.By[attribute.Finalizer]
	// Cycles that allocation did not start cost their waits or, if they are most, everything.
	var forced int64
	if 2*h.Forced > h.Cycles {
		forced = gc
	} else if h.Forced > 0 {
		forced = a.By[attribute.GCWait]
	}
	if stack := a.process.Stacks[h.forcedAt]; a.matters(forced) && (len(stack) == 0 || stack.Site() >= 0) {
		a.say("forced", forced, "Drop the calls to %s%s: they forced %d of %s.", forcingCall(stack), Locate(stack).after(" in "), h.Forced, words.Count(h.Cycles, "cycle"))
	}
	if gc -= forced; !a.matters(gc) {
		return
	}
	a.onGarbage(gc)
	if h.limitBinds() {
		a.onLimit(gc)
	} else {
		a.onPacing(gc)
	}
}

func (a *adviser) onGarbage(saves int64) {
	all := sumAllocations([]*attribute.Process{a.process}, a.f.Window)
	cycles := words.Count(a.heap.Cycles, "cycle")
	if len(all.AllocSites) > 0 {
		if s := slices.MaxFunc(all.AllocSites, func(a, b AllocSite) int { return cmp.Compare(a.garbage(), b.garbage()) }); s.Frame != nil && s.garbage() > 0 {
			a.say("garbage", saves, "Reuse memory (keep it, or use sync.Pool): %s made the most garbage. It allocated about %s, in objects of %s.",
				s.Location, words.Bytes(s.Bytes), words.Bytes(s.Size))
			// The line's own time goes too, which is mostly the zeroing of new memory.
			a.alsoSaves(func(t *Site) bool {
				return t.Frame == s.Frame && t.Cause == attribute.Running && t.Basis == attribute.Sampled
			})
			return
		}
	}
	var large AllocTotal
	for _, t := range sumAllocations([]*attribute.Process{a.process}, a.during).Allocs {
		large.Count, large.Bytes = large.Count+t.Count, large.Bytes+t.Bytes
	}
	if growth := a.heap.Growth; large.Count > 1 && 2*large.Bytes >= growth {
		a.say("garbage", saves, "Reuse buffers (keep them, or use sync.Pool): %s of %s in all drove %s.", words.Count(large.Count, "large allocation"), words.Bytes(large.Bytes), cycles)
	} else if growth > 0 {
		a.say("garbage", saves, "Allocate less, and reuse memory: about %s of allocations drove %s. A heap profile shows where.", words.Bytes(growth), cycles)
	}
}

// stalledMost returns the site of the collector's largest cause.
func (a *adviser) stalledMost() Location {
	return Location{Frame: topSite(a.sites, a.OnlyGC().Top(), true).Frame}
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

func (a *adviser) onLimit(saves int64) {
	h := &a.heap
	limit, wanted := h.Settings.MemoryLimit, limitFor(model.GoalFor(h.Live, max(h.Settings.GCPercent, 100)))
	wanted = max(wanted, 2*limit>>20<<20)
	remedy := fmt.Sprintf("Raise GOMEMLIMIT to %dMiB or so, or keep less alive", h.roomFor(wanted)>>20)
	hasRoom := h.roomFor(wanted) > limit+limit/10
	if !hasRoom {
		remedy = fmt.Sprintf("Keep less alive, or raise the container's %s and GOMEMLIMIT with it", words.Bytes(h.Settings.ContainerMemory))
	}
	pace := "never rests"
	if h.Goal > h.Live {
		pace = "runs after " + words.Bytes(h.Goal-h.Live) + " of allocation"
	}
	a.say("memory_limit", saves, "The memory limit of %s binds: a cycle leaves %s, so the GC %s, whatever GOGC is%s. %s.",
		words.Bytes(limit), words.Bytes(h.Live), pace, a.stalledMost().after(", and stalls "), remedy)
	if hasRoom {
		a.sets("GOMEMLIMIT", fmt.Sprintf("%dMiB", h.roomFor(wanted)>>20))
	}
}

// onPacing suggests four times the headroom, which makes cycles four times rarer, and at least Go's default.
func (a *adviser) onPacing(saves int64) {
	h := &a.heap
	if h.Live == 0 || h.Goal <= h.Live || h.Settings != nil && h.Settings.GCPercent < 0 {
		return
	}
	now := fmt.Sprintf("%s is live and the goal is %s", words.Bytes(h.Live), words.Bytes(h.Goal))
	percent := max(100, int(min(4*100*(h.Goal-h.Live)/h.Live, 1e6)+50)/100*100)
	if h.Settings != nil {
		now, percent = fmt.Sprintf("with GOGC=%d, %s", h.Settings.GCPercent, now), max(100, 4*h.Settings.GCPercent)
	}
	peak := model.GoalFor(h.Live, percent)
	limit := h.roomFor(limitFor(peak))
	guard := fmt.Sprintf("GOMEMLIMIT=%dMiB caps it", limit>>20)
	if h.Settings != nil && h.Settings.MemoryLimit > 0 {
		limit = h.Settings.MemoryLimit
		guard = "the memory limit of " + words.Bytes(limit) + " still caps it"
	}
	if limit > h.Goal+h.Goal/4 { // or there is no memory to trade
		a.say("gogc", saves, "Trade memory for fewer cycles%s: %s. GOGC=%d lets the heap reach about %s; %s.",
			a.stalledMost().after(", which stall "), now, percent, words.Bytes(min(peak, limit)), guard)
		a.sets("GOGC", fmt.Sprint(percent))
	}
}
