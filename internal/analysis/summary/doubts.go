package summary

import (
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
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
		f.note("%s of the time inside %q is unknown. Either the runtime's events are missing for it, or one "+
			"goroutine starts these ranges for others. Start each range on the goroutine that does its "+
			"work.",
			words.Percent(r.Causes.By[attribute.Unknown], r.CPU), r.Name)
	}
	switch {
	case len(f.Devices) > 0:
		f.noteUnknown()
		f.noteChains()
		f.noteGraphs()
		f.noteSharing()
		f.noteInferences()
		f.noteShortKernels()
	case f.Options.From != "" || f.Options.To != "":
		f.note("There is no work between --from and --to, so there are no gaps to explain. Their times are " +
			"on the same clock as the column \"at\" of the worst gaps.")
	case f.Options.Between == "": // a note has said that all the work ran with the hooks off
	case f.Options.Between != DefaultBetween:
		f.note("The report has no ranges named %q, so there are no gaps to explain.", f.Options.Between)
	case f.Request == nil && f.Report.IsTrace:
		f.note("An execution trace holds no GPU work, and this one has no regions named %q, so there are no gaps "+
			"to explain. Put trace.WithRegion around the work, and give its name to --between.", f.Options.Between)
	case f.Request == nil:
		f.note("With no GPU work and no ranges named %q there are no gaps to explain. Trace CUDA (nsys -t "+
			"cuda,nvtx), or name the ranges that stand for the work with --between.", f.Options.Between)
	}
}

var doubtTexts = [attribute.DoubtCount]string{
	attribute.Unseen: "the report does not say which goroutine launched, or what it was doing. Start the capture " +
		"earlier and end it later, with GO_NVTX_CALLBACKS=all.",
	attribute.NoLaunch: "the report lacks the calls that launched the work. They were made before the capture began " +
		"or by the GPU itself, or nsys did not trace them; start the capture earlier, with -t " +
		"cuda,nvtx.",
	attribute.NoCaller: "a C library's own thread launched the work, and no goroutine was seen to call C. If one did, " +
		"profile with GO_NVTX_CALLBACKS=all and a current gonvtx.",
	attribute.ManyCallers: "a C library's own threads launched the work, and several goroutines may have asked for it. " +
		"Make those calls from one goroutine, or put a range around each request and pass its name to " +
		"--between.",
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

// noteGraphs says what the report cannot see inside CUDA graphs.
func (f *Findings) noteGraphs() {
	var inGraphs int64
	for _, d := range f.Devices {
		for _, t := range d.Work {
			if t.Kind == model.Graph {
				inGraphs += t.Time
			}
		}
	}
	if ratio(inGraphs, f.Span()) >= worthANote {
		f.note("CUDA graphs take %s of the time. Each was traced as one piece of work, so idle time inside it "+
			"counts as busy. To see inside them, profile under nsys with --nsys-flag=--cuda-graph-trace=node.",
			words.Percent(inGraphs, f.Span()))
	}
}

// noteSharing says where the report cannot tell whether processes took turns on a GPU.
func (f *Findings) noteSharing() {
	isUnsure := func(d *attribute.Device) bool { return len(d.Others) > 0 && d.GPU.UUID == "" }
	switch {
	case f.Report.UsesMPS && len(f.Devices) > 1:
		f.note("NVIDIA's Multi-Process Service (MPS) was running, so processes on one GPU ran at once. Each " +
			"one's idle time is its own.")
	case slices.ContainsFunc(f.Devices, isUnsure):
		f.note("The processes are taken to share one GPU, because this export cannot tell MIG slices apart. " +
			"An export from a newer nsys can.")
	}
}

// noteChains says when much of the time ends at a wait that could not be followed.
func (f *Findings) noteChains() {
	var brokenOff int64
	for i := range f.Steady.Sites {
		if s := &f.Steady.Sites[i]; s.IsBrokenOff {
			brokenOff += s.Time
		}
	}
	if ratio(brokenOff, f.Steady.Total()) >= noticeable {
		f.note("For %s of the gaps' time, the chain of waits breaks off. Another goroutine ended the wait, "+
			"and the report does not show "+
			"what that one did meanwhile. Older versions of gonvtx did not record it, and a very heavy load can hide it.",
			words.Percent(brokenOff, f.Steady.Total()))
	}
}

func (f *Findings) noteInferences() {
	all := f.Totals.Total()
	if inferred := f.sum(func(d *attribute.Device) int64 { return d.Inferred }); ratio(inferred, all) > worthANote {
		f.note("A C library's own threads launched the work after %s of the idle time. Which goroutine asked "+
			"for it is inferred from the calls to C.", words.Percent(inferred, all))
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
			why = "gonvtx took no CPU samples (they need Linux, and gonvtx build if the program has C code or links" +
				" runtime/pprof) to name the code that was running"
		} else if f.Report.IsTrace && f.Stalled.Process.Samples.Len() == 0 {
			why = "The trace has no CPU samples (take a CPU profile at the same time, as go test -cpuprofile does)" +
				" to name the code that was running"
		}
		f.note("%s, so the report gives the lines before and after it.", why)
	}
}

func (f *Findings) noteShortKernels() {
	d := f.Stalled
	if median := d.KernelLengths.Quantile(0.5); d.KernelLengths.Count() > 0 && median < shortKernel {
		f.note("Kernels are very short: the median takes %s, and a launch takes %s under the profiler. The "+
			"profiler slows each launch, so the GPU is less idle without it.",
			words.Duration(median), words.Duration(d.LaunchLengths.Quantile(0.5)))
	}
}
