package summary

import (
	"fmt"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// shortKernel is the median length under which tracing's few microseconds for
// each launch are a large part of the picture.
const shortKernel = 20_000

const howToHook = "run it with gonvtx profile, or import gonvtx and set GO_NVTX_CALLBACKS=all"

// judge fills in what the findings say in words.
func (f *Findings) judge() {
	// Of a tree of processes, the ones that matter have a device or use gonvtx.
	hasDevice := map[*model.Process]bool{}
	for _, d := range f.Devices {
		hasDevice[d.Process] = true
	}
	processes := slices.DeleteFunc(slices.Clone(f.Report.Processes), func(p *model.Process) bool { return !p.UsesUs && !hasDevice[p] })
	if len(processes) == 0 {
		processes = []*model.Process{{}}
	}
	f.Source, f.Complete = "none", !f.Report.CutShort
	if f.Report.CutShort {
		f.Notes = append(f.Notes, "The file is cut short; this is what it holds.")
	}
	for _, p := range processes {
		if p.Traced {
			f.Source = "trace"
		} else if polled(p) && f.Source == "none" {
			f.Source = "metrics"
		}
		f.Complete = f.Complete && p.Shutdown && len(p.Dropped) == 0
		for _, note := range missing(p) {
			if len(processes) > 1 {
				note = fmt.Sprintf("Process %d: %s", p.PID, note)
			}
			f.Notes = append(f.Notes, note)
		}
	}
	f.noteDevices()
	f.Verdict = f.verdict()
	f.advise()
}

// polled allows for a capture that began after the mark that names the source.
func polled(p *model.Process) bool { return p.Polled || !p.Traced && len(p.Cycles)+len(p.Allocs) > 0 }

func missing(p *model.Process) (notes []string) {
	saw := func(topic func(model.Decoded) bool) bool { return slices.ContainsFunc(p.Decoded, topic) }
	switch {
	case p.Stripped:
		notes = append(notes, "This export has no payloads, so goroutines are unknown. Pass the .nsys-rep itself, or export it with nsys export --type=sqlite --include-json=true.")
	case polled(p) && p.Traced:
		notes = append(notes, "For a part of the run the hooks used the metrics source, which cannot tell causes; the program's stderr says why.")
	case polled(p):
		notes = append(notes, "The hooks used the metrics source, which counts GC cycles but cannot tell what held a goroutine. The trace source needs nsys 2025.2 or later (or the recorder), no flight recorder of the program's own, and GO_NVTX_SOURCE unset.")
	case !p.Traced:
		notes = append(notes, "The run had no runtime hooks, so nothing is known of the Go runtime: "+howToHook+".")
	case !saw(func(d model.Decoded) bool { return d.Sched }):
		notes = append(notes, "The sched callback was off, so launches cannot be followed to goroutines: set GO_NVTX_CALLBACKS=all.")
	case !saw(func(d model.Decoded) bool { return d.GC }):
		notes = append(notes, "The gc callback was off, so the GC's part is unknown: set GO_NVTX_CALLBACKS=all.")
	}
	if !p.Shutdown {
		notes = append(notes, "There is no shutdown mark, so the end of the run may be missing. That is normal if the capture ended first; otherwise the program never reached gonvtx.Shutdown: defer it in main, and use gonvtx.Exit and ShutdownOnSignal, or gonvtx profile.")
	}
	if len(p.Dropped) > 0 {
		var span int64
		var cycles uint64
		for _, d := range p.Dropped {
			span, cycles = span+d.Len(), cycles+d.Cycles
		}
		notes = append(notes, fmt.Sprintf("The decoder fell behind and dropped %s of runtime events, with %s; causes in that time are unknown. It needs a share of a CPU to keep up.",
			words.Duration(span), words.Count(int(cycles), "GC cycle")))
	}
	if slices.ContainsFunc(p.Losses, func(l model.Loss) bool { return l.HidesCallers }) {
		notes = append(notes, "At times, too many goroutines that call C were waiting to record each one; causes in that time are unknown.")
	}
	return notes
}

func (f *Findings) noteDevices() {
	if len(f.Devices) == 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("With no GPU work and no ranges named %q there are no gaps to explain. Trace CUDA (nsys -t cuda,nvtx), or name the ranges that stand for the work with --between.", f.Options.Between))
		return
	}
	d := f.mostStalled()
	var kernels, launches []int64
	// A sample is enough for a median.
	for i := 0; i < len(d.Work); i += len(d.Work)/10_000 + 1 {
		if w := &d.Work[i]; w.IsKernel {
			kernels = append(kernels, w.Len())
			if call, ok := d.launchOf(w); ok {
				launches = append(launches, call.Len())
			}
		}
	}
	if median := quantile(kernels, 0.5); len(kernels) > 0 && median < shortKernel {
		f.Notes = append(f.Notes, fmt.Sprintf("Kernels are very short (median %s, against %s for a launch under the profiler). The profiler's cost per launch distorts the picture: the GPU is less idle without it.",
			words.Duration(median), words.Duration(quantile(launches, 0.5))))
	}
}
