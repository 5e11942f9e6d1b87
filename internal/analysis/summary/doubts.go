package summary

import (
	"cmp"
	"slices"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

const (
	// shortKernel is the median length under which tracing's few microseconds for
	// each launch are a large part of the picture.
	shortKernel = 20_000
	// worthANote is the share of the gaps' time from which the report says how it is known, or why not.
	worthANote = 0.05
)

// noteDevices says which parts of the result are unknown, inferred or misleading.
func (f *Findings) noteDevices() {
	if r := f.Request; r != nil && !f.blindSpots && ratio(r.Causes.By[attribute.Unknown], r.CPU) > worthANote {
		f.note("%s of the time inside %q is unknown: the runtime's events are missing for it, or a goroutine starts these ranges for others. Start each on the goroutine that does its work.",
			words.Percent(r.Causes.By[attribute.Unknown], r.CPU), r.Name)
	}
	switch {
	case len(f.Devices) > 0:
		f.noteUnknown()
		f.noteStartUp()
		f.noteInferences()
		f.noteShortKernels()
	case f.Options.From != "" || f.Options.To != "":
		f.note("No GPU work and no range that stands for it lies between --from and --to, so there are no gaps to explain. Their times are those of the worst gaps' column \"at\".")
	case f.Options.Between == "": // a note has said that all the work ran with the hooks off
	case f.Options.Between != defaultBetween:
		f.note("The report has no ranges named %q, so there are no gaps to explain.", f.Options.Between)
	case f.Request == nil:
		f.note("With no GPU work and no ranges named %q there are no gaps to explain. Trace CUDA (nsys -t cuda,nvtx), or name the ranges that stand for the work with --between.", f.Options.Between)
	}
}

var doubtTexts = [attribute.DoubtCount]string{
	attribute.Unseen:      "the report does not say which goroutine launched, or what it was doing. Start the capture earlier and end it later, with GO_NVTX_CALLBACKS=all.",
	attribute.NoLaunch:    "the report lacks the calls that launched the work. They were made before the capture began or by the GPU itself, or nsys did not trace them; start the capture earlier, with -t cuda,nvtx.",
	attribute.NoCaller:    "a thread that C created launched the work, and no goroutine was seen to call C. If one did, profile with GO_NVTX_CALLBACKS=all and a current gonvtx.",
	attribute.ManyCallers: "threads that C created launched the work, and several goroutines may have asked for it. Make those calls from one goroutine, or put a range around each request and pass its name to --between.",
}

func (f *Findings) noteUnknown() {
	all := f.Totals.Total()
	if ratio(f.Totals.By[attribute.Unknown], all) <= worthANote {
		return
	}
	var doubts [attribute.DoubtCount]int64
	for _, d := range f.Devices {
		for doubt, ns := range d.Doubts {
			doubts[doubt] += ns
		}
	}
	for doubt, ns := range doubts {
		// What the hooks missed has had its note, with the reason.
		isExplained := attribute.Doubt(doubt) == attribute.Unseen && f.blindSpots
		if !isExplained && (ns == slices.Max(doubts[:]) || ratio(ns, all) > worthANote) {
			f.note("%s of the gaps' time is unknown: %s", words.Percent(ns, all), doubtTexts[doubt])
		}
	}
}

// noteStartUp looks for long gaps among the first tenth of the work that are unlike any later one.
func (f *Findings) noteStartUp() {
	d := slices.MaxFunc(f.Devices, func(a, b *attribute.Device) int { return cmp.Compare(a.Idle(), b.Idle()) })
	if len(d.Worst) == 0 {
		return
	}
	isEarly := func(gap attribute.Gap) bool { return 10*gap.AfterIndex <= len(d.Work) }
	usual := int64(f.Options.MinGap) // the longest later gap, or a bound on it
	if i := slices.IndexFunc(d.Worst, func(gap attribute.Gap) bool { return !isEarly(gap) }); i >= 0 {
		usual = d.Worst[i].Len()
	} else if d.GapCount > len(d.Worst) {
		usual = d.Worst[len(d.Worst)-1].Len()
	}
	var lost, end int64
	for _, gap := range d.Worst {
		// The collector's first cycles can be its worst, but they are no start-up.
		if isEarly(gap) && gap.Len() > 3*usual && 2*gap.GC() < gap.Len() {
			lost, end = lost+gap.Len(), max(end, gap.End)
		}
	}
	if ratio(lost, d.Idle()) >= noticeable && ratio(lost, d.Span.Len()) >= worthANote {
		f.note("The worst gaps look like start-up: %s (%s of the idle time) comes before a tenth of the work has run. --from %v leaves it out.",
			words.Duration(lost), words.Percent(lost, d.Idle()), time.Duration(end).Truncate(100*time.Microsecond))
	}
}

func (f *Findings) noteInferences() {
	all := f.Totals.Total()
	if inferred := f.sum(func(d *attribute.Device) int64 { return d.Inferred }); ratio(inferred, all) > worthANote {
		f.note("Threads that C created ended %s of the gaps' time. The goroutine that asked for their launches is inferred from those that call C.", words.Percent(inferred, all))
	}
	var between int64
	for i := range f.Sites {
		if s := &f.Sites[i]; s.Basis == attribute.Between && s.Where() != "" {
			between += s.Time
		}
	}
	if ratio(between, all) >= noticeable && ratio(between, f.Span()) >= worthFixing {
		why := "There are too few CPU samples to name the code that was running"
		if s := f.Heap.Settings; s != nil && s.SamplePeriod == 0 {
			why = "gonvtx took no CPU samples (they need Linux, and gonvtx build if the program has C code or links runtime/pprof)" +
				" to name the code that was running"
		}
		f.note("%s, so it is named by the sites on either side.", why)
	}
}

func (f *Findings) noteShortKernels() {
	d := f.mostStalled()
	var kernels, launches []int64
	// A sample is enough for a median.
	for i := 0; i < len(d.Work); i += len(d.Work)/10_000 + 1 {
		if w := &d.Work[i]; w.IsKernel {
			kernels = append(kernels, w.Len())
			if call, ok := d.LaunchOf(i); ok {
				launches = append(launches, call.Len())
			}
		}
	}
	if median := quantile(kernels, 0.5); len(kernels) > 0 && median < shortKernel {
		f.note("Kernels are very short (median %s, against %s for a launch under the profiler). The profiler's cost per launch distorts the picture: the GPU is less idle without it.",
			words.Duration(median), words.Duration(quantile(launches, 0.5)))
	}
}
