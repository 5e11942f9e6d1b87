package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

func (f *Findings) verdict() string {
	var sentences []string
	switch {
	case f.AboutRequest() && f.GPU != nil:
		sentences = []string{f.GPU.gapVerdict(), f.requestVerdict()}
	case f.AboutRequest() && len(f.Devices) > 0:
		sentences = []string{f.requestVerdict(), f.headline() + "."}
	case f.AboutRequest():
		sentences = []string{f.noWork() + ".", f.requestVerdict()}
	case len(f.Devices) == 0:
		sentences = []string{f.verdictWithoutDevice() + f.GCCost.sentence()}
	case f.Request != nil:
		sentences = []string{f.gapVerdict(), f.requestVerdict()}
	default:
		sentences = []string{f.gapVerdict()}
	}
	if up := f.StartUp; up != nil {
		top := up.Top()
		sentences = append(sentences, fmt.Sprintf("Start-up took %s%s.", words.Duration(up.During.Len()), most(up.Sites, top, false, up.By[top])))
	}
	if s := f.focus(); s != nil && s.matters(s.GC()) && s.heap.limitBinds() {
		sentences = append(sentences, fmt.Sprintf("The memory limit of %s binds.", words.Bytes(s.heap.Settings.MemoryLimit)))
	}
	if m := f.Memory; finalizersFree(m) {
		sentences = append(sentences, fmt.Sprintf("Finalizers do %s the freeing of device memory.", allOrMost(m.ByFinalizers, m.Frees)))
	}
	return strings.Join(sentences, " ")
}

func allOrMost(part, whole int) string {
	if part == whole {
		return "all"
	}
	return "most of"
}

func finalizersFree(m attribute.DeviceMemory) bool { return 2*m.ByFinalizers > m.Frees }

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

// most returns the phrase for a cause's largest site.
func most(sites []Site, cause attribute.Cause, isGC bool, of int64) string {
	site := topSite(sites, cause, isGC)
	if text := site.phrase(); 2*site.Time >= of || text == "" {
		return text
	}
	return fmt.Sprintf(" (%s of that%s)", words.Percent(site.Time, of), site.phrase())
}

// gcPhrase names the collector's largest cause, and where.
func gcPhrase(s *attribute.Split, sites []Site) string {
	gc := s.OnlyGC()
	return "most of all as " + gc.Top().String() + most(sites, gc.Top(), true, gc.By[gc.Top()])
}

func byGC(a, b *attribute.Device) int { return cmp.Compare(a.Totals.GC(), b.Totals.GC()) }

func (f *Findings) gapVerdict() string {
	idle, sites := *f.Steady.OnlyIdle(), f.Steady.Sites
	span, gaps, gc, top := f.Steady.Length, idle.Total(), idle.GC(), idle.Top()
	opening, cost := f.headline(), fmt.Sprintf("it %s (%s)", words.Duration(gc), words.Percent(gc, span))
	if d := slices.MaxFunc(f.Devices, byGC); len(d.Others) > 0 { // the processes' times overlap, and do not add up to the GPU's
		cost = fmt.Sprintf("process %d %s (%s of its time)", d.Process.PID, words.Duration(d.Totals.GC()), words.Percent(d.Totals.GC(), d.Length()))
	}
	switch {
	case f.Steady.ShortGaps > gaps:
		return opening + f.shortGapVerdict(gc, cost)
	case gaps == 0:
		return opening + "."
	case 2*gc >= gaps:
		return fmt.Sprintf("%s, and the garbage collector cost %s, %s.", opening, cost, gcPhrase(&idle, sites))
	case top == attribute.Unknown && gc == 0:
		return opening + ", and this report cannot tell why."
	case top == attribute.Unknown:
		return fmt.Sprintf("%s, mostly for reasons that this report cannot tell; the garbage collector cost %s or more.", opening, cost)
	}
	isGC := top.IsGC() || top == attribute.STW && 2*idle.GCPauses > idle.By[top]
	who := "the launcher"
	if site := topSite(sites, top, isGC); len(site.Via) > 0 && !site.IsBehind(ByCPU) {
		who = "a goroutine that it waited for"
	}
	opening += ", most of all while " + top.Sentence(who) + most(sites, top, isGC, idle.By[top]) + "."
	switch unsure := ratio(idle.By[attribute.Unknown], gaps) > worthANote; {
	case gc == 0 && (unsure || f.Source != "trace"):
		return opening + " The garbage collector's part is unknown."
	case unsure:
		return opening + " The garbage collector cost " + cost + " or more."
	case gc == 0 && finalizersFree(f.Memory):
		return opening
	case gc == 0:
		return opening + " None of it was the garbage collector's doing."
	}
	return opening + " The garbage collector cost " + cost + "."
}

// busyEnough is the idle share under which short gaps are not worth a remedy: each launch leaves one.
const busyEnough = 0.2

func (f *Findings) shortGapVerdict(gc int64, cost string) string {
	text := ", mostly in gaps under " + words.Duration(int64(f.Options.MinGap))
	switch {
	case f.Options.Between != "" && f.Options.Between != defaultBetween: // such ranges are no launches
	case ratio(f.ShortGaps(), f.Span()) >= busyEnough:
		text += ": launching is the bottleneck" + f.busiestLaunchers()
	default:
		text += ": launching is the bottleneck, and a small one" + f.busiestLaunchers()
	}
	if ratio(gc, f.Span()) >= worthFixing/10 {
		return text + ". In the longer gaps, the garbage collector cost " + cost + "."
	}
	return text + "."
}

// busiestLaunchers names the sites that launch most.
func (f *Findings) busiestLaunchers() string {
	all := f.sum(func(d *attribute.Device) int64 { return int64(d.LaunchCount) })
	var names []string
	for _, s := range slices.SortedStableFunc(slices.Values(f.GPUSites), func(a, b GPUSite) int { return cmp.Compare(b.Count, a.Count) }) {
		if s.Frame != nil && len(names) < 2 && (len(names) == 0 || ratio(int64(s.Count), all) >= noticeable) {
			names = append(names, fmt.Sprintf("%s are from %s", words.Percent(int64(s.Count), all), s.Location))
		}
	}
	if len(names) == 0 {
		return fmt.Sprintf(". There are %d launches", all)
	}
	return fmt.Sprintf(". Of %d launches, %s", all, strings.Join(names, " and "))
}

func (f *Findings) requestVerdict() string {
	r := f.Request
	gc, ranges := r.Causes.GC(), fmt.Sprintf("%s named %q", words.Count(r.Count, "range"), r.Name)
	text := fmt.Sprintf("The garbage collector cost the %s none of their %s", ranges, words.Duration(r.CPU))
	if gc > 0 {
		text = fmt.Sprintf("The garbage collector cost the %s %s (%s of their time), %s", ranges, words.Duration(gc), words.Percent(gc, r.CPU), gcPhrase(&r.Causes, f.RequestSites))
	}
	if r.Count < leastRequests {
		return text + "."
	}
	slow, by := r.Excess()
	text += fmt.Sprintf(". Their p50 is %s and their p99 %s", words.Duration(r.P50), words.Duration(r.P99))
	if by > 0 {
		text += fmt.Sprintf("; the slowest 1%% are slow most of all from %s (%s of their time)", slow, words.Percent(r.Tail.By[slow], r.Tail.Total()))
	}
	return text + "."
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
	h, named := f.Heap, slices.IndexFunc(f.Goroutines, func(g GoroutineTotal) bool { return g.key() != Group{PID: g.PID} })
	switch {
	case f.Source == "none":
		return f.noWork() + " and no runtime events."
	case named < 0:
		return fmt.Sprintf("%s; the garbage collector ran %s.", f.noWork(), words.Count(h.Cycles, "cycle"))
	}
	worst := f.Goroutines[named]
	return fmt.Sprintf("%s; the garbage collector ran %s, the world was stopped for %s, and %s lost the most to the runtime: %s.",
		f.noWork(), words.Count(h.Cycles, "cycle"), words.Duration(h.Paused), cmp.Or(ShortName(worst.Function), fmt.Sprint("goroutine ", worst.Goroutine)), words.Duration(worst.stalled()))
}
