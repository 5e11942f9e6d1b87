package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// A verdict is sentences: two or so that say how idle the GPU was and why, and then the rest.
type verdict struct{ lead, details []string }

func (v verdict) then(next verdict) verdict {
	return verdict{v.lead, slices.Concat(v.details, next.lead, next.details)}
}

func (v *verdict) add(format string, args ...any) {
	v.details = append(v.details, fmt.Sprintf(format, args...))
}

func (f *Findings) findVerdict() {
	var v verdict
	switch {
	case f.AboutRequest() && f.GPU != nil:
		v = f.GPU.gapVerdict().then(f.requestVerdict())
	case f.AboutRequest() && len(f.Devices) > 0:
		v = f.requestVerdict()
		v.add("%s.", f.headline())
	case f.AboutRequest():
		v = f.requestVerdict()
		v.add("%s.", f.noWork())
	case len(f.Devices) == 0:
		v.lead = []string{f.verdictWithoutDevice() + f.GCCost.sentence()}
	case f.Request != nil:
		v = f.gapVerdict().then(f.requestVerdict())
	default:
		v = f.gapVerdict()
	}
	if f.GPU != nil && !f.AboutRequest() {
		v = v.then(verdict{lead: f.GPU.gapVerdict().lead})
	}
	if up := f.StartUp; up != nil {
		v.add("Start-up took %s, and is left out of these figures.", words.Duration(up.During.Len()))
		if all := culpritsOf(up.Sites, isIdle); len(all) > 0 && all[0].Frame != nil {
			v.add("In it, %s.", all[0].story())
		}
	}
	if s := f.focus(); s != nil && s.matters(s.GC()) && s.heap.limitBinds() {
		v.add("The memory limit of %s makes the GC run more often.", words.Bytes(s.heap.Settings.MemoryLimit))
	}
	if m := f.Memory; finalizersFree(m) {
		v.add("Finalizers do %s the freeing of device memory.", allOrMost(m.ByFinalizers, m.Frees))
	}
	f.Lead = v.lead
	f.Details = strings.TrimSpace(strings.Join(v.details, " ") + f.paceSentence())
	f.Verdict = strings.TrimSpace(strings.Join(f.Lead, " ") + " " + f.Details)
}

func allOrMost(part, whole int) string {
	if part == whole {
		return "all"
	}
	return "most of"
}

// headline gives all of the idle time.
func (f *Findings) headline() string {
	idle, span, gpus := f.Idle()
	idler := "The GPU was"
	switch {
	case f.Options.Between != "":
		idler = fmt.Sprintf("The device (ranges named %q) was", f.Options.Between)
	case gpus > 1:
		idler = fmt.Sprintf("The %d GPUs were", gpus)
	case len(f.Devices) > 1:
		idler = fmt.Sprintf("The one GPU, which %d processes share, was", len(f.Devices))
	}
	if f.StartUp != nil {
		idler = "After start-up, t" + idler[1:]
		idle, span = max(idle-f.StartUp.IdleTime(), 0), max(span-f.StartUp.Length, 0)
	}
	return fmt.Sprintf("%s idle for %s of %s", idler, words.Percent(idle, span), words.Duration(span))
}

func isIdle(s *Site) bool { return s.Cause.IsIdle() }

// mainReason opens the sentence on the largest part of some time.
func mainReason(part, whole int64) string {
	if 2*part >= whole {
		return fmt.Sprintf("The main reason (%.0f%%) is", 100*ratio(part, whole))
	}
	return fmt.Sprintf("The largest of several reasons (%.0f%%) is", 100*ratio(part, whole))
}

// explain says which function or else the collector has most of the sites' time, and returns that culprit.
func explain(sites []Site, whole int64) (string, *culprit) {
	isKnown := func(s *Site) bool { return isIdle(s) && s.Cause != attribute.Unknown }
	culprits := culpritsOf(sites, func(s *Site) bool { return isKnown(s) && !awaitsDemand(s) })
	if len(culprits) == 0 {
		return "", nil
	}
	top := culprits[0]
	if byGC := culpritsOf(sites, func(s *Site) bool { return s.IsGC }); together(byGC).time > top.time {
		opening := mainReason(together(byGC).time, whole)
		return fmt.Sprintf("%s the garbage collector: %s.", opening, byGC[0].story()), byGC[0]
	}
	return fmt.Sprintf("%s that %s.", mainReason(top.time, whole), top.story()), top
}

func (f *Findings) gapVerdict() verdict {
	if f.finer != nil {
		v := f.finer.gapVerdict()
		v.add("Most of the idle time is in gaps under %s, which --min-gap leaves out of the tables.",
			words.Duration(int64(f.Options.MinGap)))
		return v
	}
	steady := f.Steady
	idle := steady.OnlyIdle()
	v := verdict{lead: []string{f.headline() + "."}}
	why, top := explain(steady.Sites, steady.IdleTime())
	unasked := together(culpritsOf(steady.Sites, awaitsDemand)).time
	switch {
	case steady.IdleTime() == 0:
	case steady.ShortGaps > idle.Total():
		v.lead = append(v.lead, f.shortGapSentence())
	case ratio(unasked, steady.IdleTime()) >= mostlyUnasked:
		v.lead = append(v.lead, fmt.Sprintf("It was not stalled: for %s of that time the server was waiting for requests.",
			words.Percent(unasked, steady.IdleTime())))
	case top == nil || idle.Top() == attribute.Unknown:
		v.lead = append(v.lead, "This report cannot tell the reason for most of that.")
	default:
		v.lead = append(v.lead, why)
		if chain := top.chain(); chain != "" {
			v.add("The chain of waits: %s", chain)
		}
		if ratio(unasked, steady.IdleTime()) >= noticeable {
			v.add("For %s of the idle time the server was waiting for requests.",
				words.Percent(unasked, steady.IdleTime()))
		}
	}
	if sentence := f.gcSentence(); sentence != "" {
		v.add("%s", sentence)
	}
	if c := sumCopies(f.Stalled, anyCopy); c.fillsGPU() {
		v.add("Copies, and not kernels, take %s of the time of the GPU's work.", words.Percent(c.time, c.allWork))
	}
	return v
}

func (f *Findings) gcSentence() string {
	idle := f.Steady.OnlyIdle()
	gc := idle.GC()
	cost := fmt.Sprintf("%s of idle time (%s of the GPU's time)", words.Duration(gc), words.Percent(gc, f.Steady.Length))
	d := slices.MaxFunc(f.Devices, func(a, b *attribute.Device) int { return cmp.Compare(a.Totals.GC(), b.Totals.GC()) })
	if len(d.Others) > 0 { // the processes' times overlap, and do not add up to the GPU's
		cost = fmt.Sprintf("%s of idle time in process %d (%s of its time)",
			words.Duration(d.Totals.GC()), d.Process.PID, words.Percent(d.Totals.GC(), d.Length()))
	}
	isUnsure := ratio(idle.By[attribute.Unknown], idle.Total()) > worthANote
	switch {
	case idle.Total() == 0:
		return ""
	case gc == 0 && (isUnsure || f.Source != "trace"):
		return "The garbage collector's part is unknown."
	case isUnsure:
		return "The garbage collector caused at least " + cost + "."
	case gc > 0:
		return "The garbage collector caused " + cost + "."
	case finalizersFree(f.Memory) || f.Steady.ShortGaps > idle.Total():
		return ""
	}
	return "The garbage collector caused none of the idle time."
}

// shortGapSentence is for idle time that is mostly in gaps too short to be given a cause.
func (f *Findings) shortGapSentence() string {
	launches := max(f.sum(func(d *attribute.Device) int64 { return int64(d.LaunchCount) }), 1)
	limit := words.Duration(int64(f.Options.MinGap))
	each := f.ShortGaps() / launches
	switch {
	case ratio(f.ShortGaps(), f.Span()) < busyEnough && each <= launchGap && f.Options.Between == "":
		return "That is the normal cost of launching."
	case each > launchGap || f.Options.Between != "":
		return fmt.Sprintf("Most of that is in gaps under %s, which get no cause unless --min-gap is lower.", limit)
	}
	text := fmt.Sprintf("Most of that is the cost of launching: about %s for each of %s launches",
		words.Duration(each), words.Number(launches))
	if busiest := f.busiestLauncher(); busiest != nil && busiest.Frame != nil {
		text += ", most often from " + busiest.name()
	}
	return text + "."
}

func (f *Findings) requestVerdict() (v verdict) {
	r := f.Request
	ranges := fmt.Sprintf("%s named %q", words.Count(r.Count, "range"), r.Name)
	opening := fmt.Sprintf("The %s took %s", ranges, words.Duration(r.CPU))
	if r.Count >= leastRequests {
		opening = fmt.Sprintf("The %s took %s at the median and %s at p99", ranges, words.Duration(r.P50),
			words.Duration(r.P99))
	}
	sites, whole := f.RequestSites, r.CPU
	if f.isWorkRange() {
		sites, whole = delaysOf(sites), delayIn(&r.Causes)
		opening += fmt.Sprintf(", and lost %s of their time to the Go runtime", words.Percent(whole, r.CPU))
	}
	v.lead = []string{opening + "."}
	if why, top := explain(sites, whole); top != nil {
		v.lead = append(v.lead, why)
		if chain := top.chain(); chain != "" && f.AboutRequest() && f.GPU == nil {
			v.add("The chain of waits: %s", chain)
		}
	}
	if gc := r.Causes.GC(); gc > 0 {
		v.add("The garbage collector cost them %s (%s of their time).", words.Duration(gc), words.Percent(gc, r.CPU))
	}
	if slow, by := r.Excess(); by > 0 && r.Count >= leastRequests {
		v.add("The slowest 1%% differ most in the cause %q, which is %s of their time.",
			slow, words.Percent(r.Tail.By[slow], r.Tail.Total()))
	}
	return v
}

// noWork opens a verdict that has no device to speak of.
func (f *Findings) noWork() string {
	switch {
	case !hasWork(f.Report):
		return "The report holds no GPU work"
	case f.Options.Between != "":
		return fmt.Sprintf("The part that was analysed holds no range named %q", f.Options.Between)
	}
	return "The part that was analysed holds no GPU work"
}

func (f *Findings) verdictWithoutDevice() string {
	if f.Source == "none" {
		return f.noWork() + " and no runtime events."
	}
	text := fmt.Sprintf("%s. The garbage collector ran %s", f.noWork(), words.Count(f.Heap.Cycles, "cycle"))
	named := slices.IndexFunc(f.Goroutines, func(g GoroutineTotal) bool { return g.key() != Group{PID: g.PID} })
	if named < 0 {
		return text + "."
	}
	worst := f.Goroutines[named]
	name := cmp.Or(ShortName(worst.Function), fmt.Sprint("goroutine ", worst.Goroutine))
	return fmt.Sprintf("%s, the world was stopped for %s, and %s lost the most to the runtime: %s.",
		text, words.Duration(f.Heap.Paused), name, words.Duration(worst.stalled()))
}
