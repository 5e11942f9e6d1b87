package summary

import (
	"fmt"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// worthMentioning is the share of the devices' time under which the verdict leaves short gaps out.
const worthMentioning = 0.1

// idler returns what to call the thing that was idle.
func (f *Findings) idler() string {
	switch {
	case f.Options.Between != "":
		return fmt.Sprintf("The device (ranges named %q)", f.Options.Between)
	case len(f.Devices) > 1:
		return fmt.Sprintf("Over %d devices, the GPU", len(f.Devices))
	}
	return "The GPU"
}

func (f *Findings) verdict() string {
	if len(f.Devices) == 0 {
		return f.verdictWithoutDevice()
	}
	span, idle, gc, top := f.Span(), f.Totals.Total(), f.Totals.GC(), f.Totals.Top()
	short, minGap := f.ShortGaps(), words.Duration(int64(f.Options.MinGap))
	idleFor := func(ns int64) string {
		return fmt.Sprintf("%s was idle for %s of %s", f.idler(), words.Percent(ns, span), words.Duration(span))
	}
	opening, cost := idleFor(idle), fmt.Sprintf("%s (%s)", words.Duration(gc), words.Percent(gc, span))
	if ratio(short, span) >= worthMentioning {
		opening += " in gaps of " + minGap + " or more"
	}
	switch {
	case short > idle && ratio(short, span) >= worthMentioning:
		verdict := fmt.Sprintf("%s, mostly in gaps under %s, which a lower --min-gap would explain", idleFor(idle+short), minGap)
		if gc > 0 {
			verdict += "; in the longer ones, the garbage collector cost it " + cost
		}
		return verdict + "."
	case idle == 0:
		return fmt.Sprintf("%s had no gap of %s or more in %s.", f.idler(), minGap, words.Duration(span))
	case 2*gc >= idle:
		return fmt.Sprintf("%s, and the garbage collector cost it %s, most of all as %s.", opening, cost, f.topGCCause())
	case top == Unknown && gc == 0:
		return opening + ", and this report cannot tell why."
	case top == Unknown:
		return fmt.Sprintf("%s, mostly for reasons that this report cannot tell; the garbage collector cost it at least %s.", opening, cost)
	case gc == 0 && f.Source == "trace":
		return fmt.Sprintf("%s, most of all while the launcher was %s; none of it was the garbage collector's doing.", opening, top.Meaning())
	case f.Source != "trace":
		return fmt.Sprintf("%s, most of all while the launcher was %s; the garbage collector's part is unknown.", opening, top.Meaning())
	}
	return fmt.Sprintf("%s, most of all while the launcher was %s; the garbage collector cost it %s.", opening, top.Meaning(), cost)
}

func (f *Findings) topGCCause() Cause {
	gc := f.Totals
	gc.By[STW] = gc.GCPauses
	for _, c := range [...]Cause{Profiler, Runnable, Blocked, CUDAAPI, Running, Unknown} {
		gc.By[c] = 0
	}
	return gc.Top()
}

func (f *Findings) verdictWithoutDevice() string {
	h, named := f.Heap, slices.IndexFunc(f.Goroutines, func(g GoroutineTotal) bool { return g.Goroutine != 0 })
	switch {
	case f.Source == "none":
		return "The report holds no GPU work and no runtime events."
	case named < 0:
		return fmt.Sprintf("The report holds no GPU work; the garbage collector ran %s.", words.Count(h.Cycles, "cycle"))
	}
	worst := f.Goroutines[named]
	return fmt.Sprintf("The report holds no GPU work; the garbage collector ran %s, the world was stopped for %s, and goroutine %d lost the most to the runtime: %s.",
		words.Count(h.Cycles, "cycle"), words.Duration(h.Paused), worst.Goroutine, words.Duration(worst.stalled()))
}
