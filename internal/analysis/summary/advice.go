package summary

import (
	"fmt"

	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// worthFixing is the share of a device's time under which a cause gets no advice.
const worthFixing = 0.01

func (f *Findings) advise() {
	if len(f.Devices) == 0 {
		return
	}
	d, h := f.mostStalled(), f.Heap
	t := &d.Totals
	matters := func(ns int64) bool { return ratio(ns, d.Span.Len()) >= worthFixing && 10*ns >= t.Total() }
	say := func(format string, args ...any) { f.Advice = append(f.Advice, fmt.Sprintf(format, args...)) }

	mostlyForced := 2*h.Forced > h.Cycles
	if mostlyForced && matters(t.GC()) {
		say("Drop the calls to runtime.GC or debug.FreeOSMemory: they forced %d of %s.", h.Forced, words.Count(h.Cycles, "cycle"))
	} else if matters(t.GC()) {
		if h.LargeBytes > 0 && 4*h.LargeBytes >= h.Allocated {
			say("Reuse buffers (keep them, or use sync.Pool): %s made %s of garbage.", words.Count(h.LargeCount, "large allocation"), words.Bytes(h.LargeBytes))
		} else if h.Allocated > 0 {
			say("Allocate less, and reuse buffers: about %s of small objects drove %s. A heap profile shows where.", words.Bytes(h.Allocated-min(h.LargeBytes, h.Allocated)), words.Count(h.Cycles, "cycle"))
		}
		f.Advice = append(f.Advice, pacing(h)...)
	}
	if starved := t.By[RunnableGC] + t.By[Runnable]; matters(starved) && h.MaxProcs > 0 {
		say("Raise GOMAXPROCS from %d if there are cores to spare, or run fewer busy goroutines: the launcher waited %s for a CPU.", h.MaxProcs, words.Duration(starved))
	}
	if other := t.By[STW] - t.GCPauses; matters(other) {
		say("Stop the world less often: pauses that are not the GC's (runtime.Stack, ReadMemStats, goroutine profiles) cost %s. The STW ranges name them.", words.Duration(other))
	}
	if matters(t.By[Blocked]) {
		say("Find what the launcher waits for: it was blocked for %s, which no GC setting will change. Its blocked ranges give the reason and the waker.", words.Duration(t.By[Blocked]))
	}
	if matters(t.By[Running]) {
		say("Move work off the launcher, or speed it up: its own code took %s between launches. A CPU profile shows where.", words.Duration(t.By[Running]))
	}
	if matters(t.By[CUDAAPI]) {
		say("Look at the CUDA calls between launches (allocation, synchronous copies, module loading): they took %s.", words.Duration(t.By[CUDAAPI]))
	}
	if matters(t.Total() - t.By[Unknown] - t.By[Profiler]) {
		f.Advice = append(f.Advice, queueing(d)...)
	}
}

// pacing suggests four times the headroom, which makes cycles four times rarer.
func pacing(h Heap) []string {
	if h.Live == 0 || h.Goal == 0 {
		return nil
	}
	headroom := h.Goal - min(h.Live, h.Goal)
	percent := max(200, (4*100*headroom/h.Live+50)/100*100)
	peak := h.Live + h.Live*percent/100
	limit := (peak + peak/4 + 64<<20) >> 26 << 6 // a quarter to spare, in steps of 64 MiB
	return []string{fmt.Sprintf("Trade memory for fewer cycles: %s is live and the goal is %s. GOGC=%d lets the heap reach about %s; GOMEMLIMIT=%dMiB caps it.",
		words.Bytes(h.Live), words.Bytes(h.Goal), percent, words.Bytes(peak), limit)}
}

// queueing says how much queued work would ride out nearly all gaps. That only
// helps if the device is busy enough for the launcher to get ahead again.
func queueing(d *Device) []string {
	if d.gapCount == 0 || 2*d.Totals.Total() > d.Span.Len() {
		return nil
	}
	lengths := make([]int64, 0, d.gapCount)
	for before, after := range d.idleTimes {
		if length := after.Start - before.End; length >= d.minGap {
			lengths = append(lengths, length)
		}
	}
	cover := quantile(lengths, 0.95)
	each := max((d.Span.Len()-d.Totals.Total()-d.ShortGaps)/int64(len(d.Work)), 1)
	return []string{fmt.Sprintf("Queue work ahead, and synchronize less often: %s of it (about %s) would cover 95%% of the gaps.", words.Duration(cover), words.Count(int(cover/each+1), "kernel"))}
}
