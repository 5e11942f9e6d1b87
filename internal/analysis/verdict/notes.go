package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/bottleneck"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

const (
	// shortKernel is the median length under which tracing's few microseconds for
	// each launch are a large part of the picture.
	shortKernel = 20_000
	// worthANote is the share of the gaps' time from which the report says how it is known, or why not.
	worthANote = 0.05
	// noticeable is the part of a figure from which something that blurs it is worth a word.
	noticeable = 0.2
	// A cause with under leastShare of the time is in no verdict, so what blurs it does not matter.
	leastShare = 0.01
)

// noteDevices says which parts of the result are unknown, inferred or misleading.
func (v *Verdict) noteDevices() {
	p := v.profile
	if r := p.Range(p.Focus); r != nil && !p.HasBlindSpots && profile.Ratio(r.Causes.By[profile.Unknown], r.CPU) > worthANote {
		v.note("%s of the time inside %q is unknown. Either the runtime's events are missing for it, or one "+
			"goroutine starts these ranges for others. Start each range on the goroutine that does its "+
			"work.",
			words.Percent(r.Causes.By[profile.Unknown], r.CPU), r.Name)
	}
	switch {
	case len(p.Devices) > 0:
		v.noteUnknown()
		v.noteGraphs()
		v.noteSharing()
		v.noteInferences()
		v.noteShortKernels()
	case p.From != "" || p.To != "":
		v.note("There is no work between --from and --to, so there are no gaps to explain. Their times are " +
			"on the same clock as the column \"at\" of the worst gaps.")
	case p.Between == "": // a note has said that all the work ran with the hooks off
	case p.Between != profile.DefaultBetween:
		v.note("The report has no ranges named %q, so there are no gaps to explain.", p.Between)
	case p.Focus == "" && p.IsTrace:
		v.note("An execution trace holds no GPU work, and this one has no regions named %q, so there are no gaps "+
			"to explain. Put trace.WithRegion around the work, and give its name to --between.", p.Between)
	case p.Focus == "":
		v.note("With no GPU work and no ranges named %q there are no gaps to explain. Trace CUDA (nsys -t "+
			"cuda,nvtx), or name the ranges that stand for the work with --between.", p.Between)
	default:
		v.noteStandIn()
	}
}

// noteStandIn says why a sleep inside the ranges has no remedy.
func (v *Verdict) noteStandIn() {
	p := v.profile
	inside := p.Of(profile.InRange)
	if sleeps := inside.Where(p.MayBeWork); profile.Ratio(sleeps.Time(), inside.Time()) > worthANote {
		v.note("The sleep in %s may stand for a GPU's work, so it gets no advice. If it does, put a range around just that, "+
			"and name it %q or give its name to --between. If it does not, remove it.", p.PlaceOf(sleeps), profile.DefaultBetween)
	}
}

var doubtTexts = [...]string{
	profile.Unseen: "the report does not say which goroutine launched, or what it was doing. Start the capture " +
		"earlier and end it later, with GO_NVTX_CALLBACKS=all.",
	profile.NoLaunch: "the report lacks the calls that launched the work. They were made before the capture began " +
		"or by the GPU itself, or nsys did not trace them; start the capture earlier, with -t " +
		"cuda,nvtx.",
	profile.NoCaller: "a C library's own thread launched the work, and no goroutine was seen to call C. If one did, " +
		"profile with GO_NVTX_CALLBACKS=all and a current gonvtx.",
	profile.ManyCallers: "a C library's own threads launched the work, and several goroutines may have asked for it. " +
		"Make those calls from one goroutine, or put a range around each request and pass its name to " +
		"--between.",
}

func (v *Verdict) noteUnknown() {
	gaps := v.profile.Of(profile.Gap)
	unknown := gaps.Where(profile.Because(profile.Unknown))
	if profile.Ratio(unknown.Time(), gaps.Time()) <= worthANote {
		return
	}
	for i, group := range profile.GroupBy(unknown, func(s *profile.Sample) profile.Doubt { return s.Doubt }) {
		// What the hooks missed has had its note, with the reason.
		isExplained := group[0].Doubt == profile.Unseen && v.profile.HasBlindSpots
		if !isExplained && (i == 0 || profile.Ratio(group.Time(), gaps.Time()) > worthANote) {
			v.note("%s of the gaps' time is unknown: %s", words.Percent(group.Time(), gaps.Time()), doubtTexts[group[0].Doubt])
		}
	}
}

// noteGraphs says what the report cannot see inside CUDA graphs.
func (v *Verdict) noteGraphs() {
	inGraphs := v.profile.Of(profile.Work).Where(func(s *profile.Sample) bool { return s.WorkKind == model.Graph }).Time()
	if profile.Ratio(inGraphs, v.profile.Length()) >= worthANote {
		v.note("CUDA graphs take %s of the time. Each was traced as one piece of work, so idle time inside it "+
			"counts as busy. To see inside them, profile under nsys with --nsys-flag=--cuda-graph-trace=node.",
			words.Percent(inGraphs, v.profile.Length()))
	}
}

// noteSharing says where the report cannot tell whether processes took turns on a GPU.
func (v *Verdict) noteSharing() {
	switch p := v.profile; {
	case p.UsesMPS && len(p.Devices) > 1:
		v.note("NVIDIA's Multi-Process Service (MPS) was running, so processes on one GPU ran at once. Each " +
			"one's idle time is its own.")
	case slices.ContainsFunc(p.Devices, func(d *profile.Device) bool { return d.MayBeSlices }):
		v.note("The processes are taken to share one GPU, because this export cannot tell MIG slices apart. " +
			"An export from a newer nsys can.")
	}
}

func (v *Verdict) noteInferences() {
	p := v.profile
	idle := p.Idle()
	brokenOff := idle.Where(func(s *profile.Sample) bool { return s.IsBrokenOff }).Time()
	if profile.Ratio(brokenOff, idle.Time()) >= noticeable {
		v.note("For %s of the gaps' time, the chain of waits breaks off. Another goroutine ended the wait, and the report does not show "+
			"what that one did meanwhile. Older versions of gonvtx did not record it, and a very heavy load can hide it.",
			words.Percent(brokenOff, idle.Time()))
	}
	var inferred int64
	for _, d := range p.Devices {
		inferred += d.Inferred
	}
	if profile.Ratio(inferred, idle.Time()) > worthANote {
		v.note("A C library's own threads launched the work after %s of the idle time. Which goroutine asked "+
			"for it is inferred from the calls to C.", words.Percent(inferred, idle.Time()))
	}

	between := idle.Where(func(s *profile.Sample) bool { return s.Basis == profile.Between && !s.IsBrief && s.Where() != "" }).Time()
	if profile.Ratio(between, idle.Time()) < noticeable || profile.Ratio(between, p.Length()) < leastShare {
		return
	}
	why := "There are too few CPU samples"
	if s := p.Subject().Heap.Settings; s != nil && s.SamplePeriod == 0 {
		why = "gonvtx took no CPU samples (they need Linux, and gonvtx build if the program has C code or links runtime/pprof)"
	} else if p.IsTrace && !p.Subject().HasSamples {
		why = "The trace has no CPU samples (take a CPU profile at the same time, as go test -cpuprofile does)"
	}
	v.note("%s to name the code that was running, so the report gives the lines before and after it.", why)
}

func (v *Verdict) noteShortKernels() {
	if d := v.profile.Stalled(); d.MedianKernel > 0 && d.MedianKernel < shortKernel {
		v.note("Kernels are very short: the median takes %s, and a launch takes %s under the profiler. The "+
			"profiler slows each launch, so the GPU is less idle without it.",
			words.Duration(d.MedianKernel), words.Duration(d.MedianLaunch))
	}
}

// noteOverhead warns where the cost is a large part of something that the verdict rests on.
func (v *Verdict) noteOverhead() {
	var ways []string
	say := func(format string, args ...any) { ways = append(ways, fmt.Sprintf(format, args...)) }
	heap, pace, o := v.profile.Subject().Heap, v.profile.Pace(), v.profile.Subject().Overhead
	// With no gaps and no ranges, the verdict is about the cycles and all that goroutines lost.
	lostShare, isAboutCPUs, isAboutGC := 1.0, true, heap.Cycles > 0
	if m := v.Model; m != nil {
		lost := m.Lost.Split()
		if held := lost.By[profile.Profiler]; matters(m, held) && profile.Ratio(held, lost.Total()) >= noticeable {
			say("the profiler itself caused %s of the lost time", words.Percent(held, lost.Total()))
		}
		lostShare, isAboutGC = profile.Ratio(lost.Total(), m.Length), matters(m, lost.GC())
		isAboutCPUs = matters(m, lost.By[profile.Runnable]+lost.By[profile.RunnableGC]+lost.By[profile.Throttled])
	}
	if o != nil {
		if share := o.TracerShare(); lostShare >= leastShare && share >= 2*leastShare && share >= noticeable*lostShare {
			say("Go's tracer took about %s of CPU time from the program's goroutines", words.Duration(o.Tracer))
		}
		if isAboutCPUs && profile.Ratio(o.CPU, o.Span*int64(max(heap.MaxProcs, 1))) >= noticeable {
			say("gonvtx used %s of CPU time while goroutines waited for a CPU", words.Duration(o.CPU))
		}
		if isAboutGC && 2*heap.Forced <= heap.Cycles && profile.Ratio(int64(o.OwnBytes), int64(o.Allocated)) >= noticeable {
			say("gonvtx made %s of the allocations, and so about %.0f of the cycles",
				words.Percent(int64(min(o.OwnBytes, o.Allocated)), int64(o.Allocated)), o.OwnCycles)
		}
		if pace.HidesGC() || isAboutGC && pace.Factor() >= 1+noticeable {
			say("gonvtx kept up to %s on the heap, so the GC ran %.1f times less often", words.Bytes(o.OwnHeap), pace.Factor())
		}
	}
	if len(ways) > 0 {
		v.Distorts = true
		v.note("Profiling cost enough to change this verdict: %s. Compare the run's length with a plain run's.", strings.Join(ways, "; "))
	}
}

// matters reports whether some time is enough to show in a verdict: half of what is noticeable among the causes.
func matters(m *bottleneck.Model, ns int64) bool {
	return profile.Ratio(ns, m.Length) >= leastShare && profile.Ratio(ns, m.Lost.Time()) >= noticeable/2
}

func (v *Verdict) note(format string, args ...any) {
	v.Notes = append(v.Notes, fmt.Sprintf(format, args...))
}
