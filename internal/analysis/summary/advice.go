package summary

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// worthFixing is the share of a device's time under which a cause gets no advice.
const worthFixing = 0.01

// Advice is one remedy.
type Advice struct {
	Kind string // a word that stays the same when the text is reworded
	Text string
	// Saves is the most idle time that it can remove.
	Saves int64
	// Env holds the variables to set, such as GOGC, if the remedy is a setting.
	Env map[string]string

	weight int64 // the time of the cause that it is for, by which advice is ordered
}

func (a Advice) String() string { return a.Text + " Saves at most " + words.Duration(a.Saves) + "." }

// A focus is the time that advice is about: the gaps of the most stalled
// device, or the inside of a server's requests.
type focus struct {
	*attribute.Split
	span, lost int64
	during     interval.Span
	sites      []Site
	process    *attribute.Process
	device     *attribute.Device // nil for requests
	heap       Heap              // over that time alone, which leaves set-up out
}

// focus returns nil if there is nothing to advise on.
func (f *Findings) focus() *focus {
	if f.focused != nil || len(f.Devices) == 0 && f.Request == nil {
		return f.focused
	}
	s := &focus{process: f.Subject(), during: interval.Never}
	if f.AboutRequest() {
		s.Split, s.span, s.lost, s.sites = &f.Request.Causes, f.Request.CPU, f.Request.CPU, f.RequestSites
		for span := range s.process.RangesNamed(f.Request.Name) {
			s.during = s.during.Hull(span)
		}
	} else {
		_, steady := f.phasesOf([]*attribute.Device{f.Stalled})
		s.Split, s.span, s.lost, s.during = &steady.Split, steady.Length, steady.IdleTime(), steady.During
		s.device, s.sites = f.Stalled, steady.Sites
	}
	s.heap, f.focused = sumHeap(s.process.Process, s.during), s
	return s
}

func (s *focus) matters(ns int64) bool { return ratio(ns, s.span) >= worthFixing && 10*ns >= s.lost }

// where returns the phrase for the largest site of a cause that is not the collector's.
func (s *focus) where(c attribute.Cause) string { return most(s.sites, c, false, s.By[c]) }

func (s *focus) timeOf(match func(*Site) bool) (total int64) {
	for i := range s.sites {
		if match(&s.sites[i]) {
			total += s.sites[i].Time
		}
	}
	return total
}

// An adviser writes the advice for a focus.
type adviser struct {
	*focus
	f   *Findings
	who string // whose time it is
}

func (a *adviser) say(kind string, saves int64, format string, args ...any) {
	a.f.Advice = append(a.f.Advice, Advice{Kind: kind, Text: fmt.Sprintf(format, args...), Saves: saves, weight: saves})
}

// sets makes the last advice a setting.
func (a *adviser) sets(variable, value string) {
	a.f.Advice[len(a.f.Advice)-1].Env = map[string]string{variable: value}
}

// alsoSaves adds to the last advice the time of other causes that would go too.
func (a *adviser) alsoSaves(match func(*Site) bool) {
	a.f.Advice[len(a.f.Advice)-1].Saves += a.timeOf(match)
}

func (f *Findings) advise() {
	if f.focus() == nil {
		return
	}
	a := &adviser{f.focus(), f, "the launcher"}
	if a.device == nil {
		a.who = "the ranges"
	}
	a.onCollector()
	a.onFinalizers()
	a.onCPUs()
	a.onPauses()
	if a.device != nil {
		a.onLauncher()
	}
	isGPU := a.device != nil && f.Options.Between == ""
	if isGPU {
		a.onCUDA()
	}
	// A limit that binds stays first: while it does, the others change little.
	slices.SortStableFunc(f.Advice, func(a, b Advice) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b.weight, a.weight))
	})
	if isGPU {
		a.onQueueing()
	}
}

func rank(a Advice) int {
	if a.Kind == "memory_limit" {
		return 0
	}
	return 1
}

func (a *adviser) onFinalizers() {
	m, waited := a.f.Memory, a.By[attribute.Finalizer]
	if a.matters(waited) {
		a.say("finalizer", waited, "Free explicitly, with a Close method, and not from a finalizer or cleanup: %s waited for one%s.", a.who, most(a.sites, attribute.Finalizer, true, waited))
	}
	if !finalizersFree(m) {
		return
	}
	saves := a.timeOf(func(s *Site) bool {
		return s.Cause == attribute.CUDAAPI && (s.Class == model.AllocateCall || s.Class == model.FreeCall)
	})
	held := " nsys's --cuda-memory-usage=true shows how much waits."
	if m.Peak > 0 {
		held = fmt.Sprintf(" The peak was %s, and up to %s was waiting for a cycle.", words.Bytes(uint64(m.Peak)), words.Bytes(uint64(m.Waiting)))
	}
	a.say("device_memory", saves, "Reuse device memory, or free it explicitly: finalizers made %d of the %d calls that free it%s, and the GC does not know its size.%s",
		m.ByFinalizers, m.Frees, Locate(a.process.Stacks[m.Stack]).after(", in "), held)
	if a.device != nil { // most allocations are quick, and their gaps too short for a cause
		a.f.Advice[len(a.f.Advice)-1].Saves += a.device.ShortGaps
	}
}

func (a *adviser) onCPUs() {
	h := &a.heap
	if starved := a.By[attribute.RunnableGC] + a.By[attribute.Runnable]; a.matters(starved) && h.MaxProcs > 0 {
		where := a.where(attribute.Runnable)
		if 2*a.By[attribute.RunnableGC] > starved {
			where = most(a.sites, attribute.RunnableGC, true, starved)
		}
		switch cpus := usableCPUs(h.Settings); {
		case cpus == 0:
			a.say("gomaxprocs", starved, "Raise GOMAXPROCS from %d if there are cores to spare, or run fewer busy goroutines: %s waited for a CPU%s.", h.MaxProcs, a.who, where)
		case cpus > h.MaxProcs:
			a.say("gomaxprocs", starved, "Raise GOMAXPROCS from %d towards the %d CPUs that the program may use: %s waited for a CPU%s.", h.MaxProcs, cpus, a.who, where)
			a.sets("GOMAXPROCS", fmt.Sprint(cpus))
		case a.matters(a.By[attribute.Runnable]) || cpus == 1: // the GC's workers take as many CPUs as there are
			a.say("cpus", starved, "Run fewer busy goroutines, or give the program more than %s: %s waited for one%s.", words.Count(cpus, "CPU"), a.who, where)
		}
	}
	throttled := a.By[attribute.Throttled]
	if !a.matters(throttled) {
		return
	}
	overQuota := false
	for t := range a.process.Throttles.All {
		overQuota = overQuota || t.Quota > 0 && t.Touches(a.during)
	}
	if s := h.Settings; overQuota && s != nil && s.ContainerMilliCPUs > 0 {
		a.say("quota", throttled, "Raise the container's quota of %g CPUs, or use less CPU in it: the system kept %s off the CPU%s.", float64(s.ContainerMilliCPUs)/1000, a.who, a.where(attribute.Throttled))
	} else if overQuota {
		a.say("quota", throttled, "Raise the container's CPU quota, or use less CPU in it: the system kept %s off the CPU%s.", a.who, a.where(attribute.Throttled))
	} else {
		a.say("crowded", throttled, "Give the program CPUs of its own: other processes or threads kept %s off the CPU%s.", a.who, a.where(attribute.Throttled))
	}
}

// usableCPUs returns 0 if that is unknown.
func usableCPUs(s *model.Settings) int {
	if s == nil {
		return 0
	} else if s.ContainerMilliCPUs > 0 {
		return min(s.CPUs, (s.ContainerMilliCPUs+999)/1000)
	}
	return s.CPUs
}

func (a *adviser) onPauses() {
	if other := a.By[attribute.STW] - a.GCPauses; a.matters(other) {
		a.say("stw", other, "Stop the world less often: the pauses that are not the GC's held %s%s.", a.who, most(a.sites, attribute.STW, false, other))
	}
}

// isInC tells the throttled time of a C call from that of Go code. Either goes when the code does.
func isInC(s *Site) bool { return s.Basis == attribute.Seen }

func (a *adviser) onLauncher() {
	if ns := a.By[attribute.Blocked]; a.matters(ns) {
		a.say("blocked", ns, "Have ready what the launcher waits for, or do not wait: it was blocked%s.", a.where(attribute.Blocked))
	}
	if ns := a.By[attribute.Running]; a.matters(ns) {
		a.say("running", ns, "Move work off the launcher, or speed it up: its own code ran between launches%s.", a.where(attribute.Running))
		a.alsoSaves(func(s *Site) bool { return s.Cause == attribute.Throttled && !isInC(s) })
	}
	if ns := a.By[attribute.Native]; a.matters(ns) {
		a.say("native", ns, "Make fewer and larger calls to C, or overlap them with the device's work: C code outside CUDA ran between launches%s.", a.where(attribute.Native))
		a.alsoSaves(func(s *Site) bool { return s.Cause == attribute.Throttled && isInC(s) })
	}
}

func (a *adviser) onCUDA() {
	if ns := a.By[attribute.CUDAAPI]; a.matters(ns) {
		a.say("cuda_api", ns, "Take slow CUDA calls out of the loop, or make them asynchronous: the launcher was in them between launches%s.", a.where(attribute.CUDAAPI))
	}
	switch ns, barrier := a.By[attribute.Queued], topSite(a.sites, attribute.Queued, false).Class; {
	case !a.matters(ns):
	case barrier == model.HostFunctionCall:
		a.say("queued", ns, "Shorten the host functions, or give them a stream of their own: launched work waited%s.", a.where(attribute.Queued))
	case barrier == model.GraphLaunchCall:
		a.say("queued", ns, "Look for host nodes and waits inside the CUDA graph: the GPU was idle between its nodes%s.", a.where(attribute.Queued))
	case barrier == model.BarrierCall:
		a.say("queued", ns, "Look at what the stream is told to wait for: launched work waited%s.", a.where(attribute.Queued))
	default:
		a.say("queued", ns, "Find what kept launched work from starting%s. The report shows no call that made its stream wait, so a process outside it may have had the GPU.", a.where(attribute.Queued))
	}
	if ns := a.By[attribute.OtherProcess]; a.matters(ns) {
		a.say("other_process", ns, "Give process %d a GPU of its own, if it is what holds that process back: another ran work in its gaps.", a.process.PID)
	}
	if short := a.device.ShortGaps - a.device.InGraphs; ratio(short, a.span) >= busyEnough {
		a.say("launches", short, "Launch fewer and larger kernels, or replay them as a CUDA graph: the GPU waits between them%s.", a.f.busiestLaunchers())
	}
}

// onQueueing says how much queued work would ride out nearly all gaps. That only
// helps if the launcher waits for the GPU, and has time enough to get ahead again.
func (a *adviser) onQueueing() {
	d, saves := a.device, a.Total()
	for _, c := range [...]attribute.Cause{attribute.Unknown, attribute.Profiler, attribute.Queued, attribute.OtherProcess} {
		saves -= a.By[c]
	}
	if !a.matters(saves) || 2*d.Idle() > a.span || !a.process.Synchronizes {
		return
	}
	var launcher Location
	if len(a.f.GPUSites) > 0 {
		launcher = a.f.GPUSites[0].Location
	}
	cover := d.GapLengths.Quantile(0.95)
	each := max((a.span-a.Total()-d.ShortGaps)/int64(d.WorkCount), 1)
	a.say("queue_ahead", saves, "Queue work ahead%s, and synchronize less often: %s of it (about %s) would cover 95%% of the gaps.",
		launcher.after(" in "), words.Duration(cover), words.Count(int(cover/each+1), "kernel"))
}
