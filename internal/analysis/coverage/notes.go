package coverage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/event"
)

const howToHook = "run it with gonvtx profile, or import gonvtx and set GO_NVTX_CALLBACKS=all"

// A processNotes gathers what is missing from one process's events.
type processNotes struct {
	*attribute.Process
	names   []string
	window  interval.Span
	active  interval.Span // from its devices' first work to their last
	notes   []string
	lossy   bool // events were lost
	damaged bool // nsys failed to import some
}

func (n *processNotes) say(format string, args ...any) {
	n.notes = append(n.notes, fmt.Sprintf(format, args...))
}

// noteReport says what the report lacks, and fills in Source and Complete.
func (f *checker) noteReport() {
	active := map[*attribute.Process]interval.Span{}
	for _, d := range f.Devices {
		active[d.Process] = d.Span.Hull(cmp.Or(active[d.Process], d.Span))
	}
	// Of a tree of processes, the ones that matter have a device or use gonvtx.
	processes := slices.DeleteFunc(slices.Clone(f.Processes), func(p *attribute.Process) bool {
		_, hasDevice := active[p]
		return !p.UsesUs && !hasDevice
	})
	if len(processes) == 0 {
		processes = []*attribute.Process{{Process: new(model.Process)}}
	}
	f.Source, f.Complete = "none", !f.Report.CutShort
	if f.Report.CutShort {
		f.note("The file is cut short. This report covers the part that it holds.")
	}
	for _, p := range processes {
		if p.Traced {
			f.Source = "trace"
		} else if polled(p.Process) && f.Source == "none" {
			f.Source = "metrics"
		}
		n := &processNotes{Process: p, names: f.Report.Names, window: f.Window, active: active[p]}
		n.damaged = f.IsDamaged
		n.source()
		n.losses()
		f.HasBlindSpots = f.HasBlindSpots || len(n.notes) > 0
		n.ending(f.Report)
		n.stacks()
		n.edges()
		f.Complete = f.Complete && !n.lossy
		for _, note := range n.notes {
			if len(processes) > 1 {
				note = fmt.Sprintf("Process %d: %s", p.PID, note)
			}
			f.Lacks = append(f.Lacks, note)
		}
	}
	f.noteNsys()
	f.noteCUPTI()
}

// polled allows for a capture that began after the mark that names the source.
func polled(p *model.Process) bool { return p.Polled || !p.Traced && len(p.Cycles)+p.Allocs.Len() > 0 }

func (n *processNotes) source() {
	saw := func(topic func(model.Decoded) bool) bool { return slices.ContainsFunc(n.Decoded, topic) }
	switch p := n.Process.Process; {
	case p.Stripped:
		n.say("This export has no payloads, so the report cannot tell which goroutine did what. Pass the " +
			".nsys-rep itself, or export it with nsys export --type=sqlite --include-json=true.")
	case polled(p) && p.Traced:
		n.say("For a part of the run, gonvtx could only count GC cycles (the metrics source), so causes are " +
			"unknown there. The program's stderr says why.")
	case polled(p):
		n.say("gonvtx could only count GC cycles (the metrics source), so it cannot tell what held a " +
			"goroutine up. To get causes, use nsys 2025.2 or later, or --recorder. The program must not " +
			"run a flight recorder of its own, and GO_NVTX_SOURCE must be unset.")
	case !p.Traced:
		n.say("The run had no runtime hooks, so nothing is known of the Go runtime: " + howToHook + ".")
	case len(p.Decoded) == 0:
		if n.lossy = true; len(p.Dropped) == 0 {
			n.say("The report has none of the runtime's events. %s", n.whyMissing())
		}
	case !saw(func(d model.Decoded) bool { return d.Sched }):
		n.say("The sched callback was off, so the report cannot tell which goroutine launched the work. Set " +
			"GO_NVTX_CALLBACKS=all.")
	case !saw(func(d model.Decoded) bool { return d.GC }):
		n.say("The gc callback was off, so the report cannot tell what the GC cost. Set " +
			"GO_NVTX_CALLBACKS=all.")
	default:
		n.holes()
	}
}

// holes looks for time that is neither decoded nor known to be dropped.
func (n *processNotes) holes() {
	missing := n.Undecoded(n.active)
	for _, d := range n.Dropped {
		missing -= d.Clip(n.active).Len()
	}
	if profile.Ratio(missing, n.active.Len()) >= leastHole {
		n.lossy = true
		n.say("The runtime's events are missing for %s (%s) of the time, so causes there are unknown. %s",
			words.Duration(missing), words.Percent(missing, n.active.Len()), n.whyMissing())
	}
}

func (n *processNotes) whyMissing() string {
	switch {
	case n.damaged:
		return "nsys could not import all that it captured; profile again, or with another version of it."
	case n.Stopped != "":
		return "The recording stopped before they were written."
	case n.Shutdown:
		return "gonvtx or Go's tracer was off then. The program's stderr may say why."
	}
	return "They are written a fraction of a second late, so a capture that ends before the program " +
		"loses the last ones. gonvtx.Flush writes them at once."
}

func (n *processNotes) ending(report *model.Report) {
	switch {
	case strings.HasPrefix(n.Stopped, event.StoppedAtLimit):
		n.say("The recording stopped %s, and the rest of the run is missing. Raise the limit, or record a part of the run.", n.Stopped)
	case n.Stopped != "":
		n.say("The recording stopped %s. The rest of the run is missing.", n.Stopped)
	case n.Shutdown:
		return
	case n.damaged:
	case report.IsTrace:
		n.say("The trace's last second or so cannot be read. The program did not reach trace.Stop, or the " +
			"file was not copied whole.")
	case report.CutShort:
		n.say("The program was killed or never reached gonvtx.Shutdown, or the file could not be written to " +
			"its end, as on a full disk. The program's stderr says which.")
	case n.UsesUs:
		n.say("There is no shutdown mark, so the end of the run may be missing. That is normal if the " +
			"capture ended before the program. If not, the program never reached gonvtx.Shutdown. Defer " +
			"it in main and use gonvtx.Exit and ShutdownOnSignal, or run the program with gonvtx profile.")
	default:
		n.say("If this is a Go program, the end of its run may be missing too: without gonvtx, Go exits " +
			"before nsys has saved everything.")
	}
	n.lossy = true
}

func (n *processNotes) losses() {
	type loss struct {
		reason         string
		span           int64
		cycles, events uint64
	}
	var losses []*loss
	for _, d := range n.Dropped {
		if d.Touches(n.window) {
			i := slices.IndexFunc(losses, func(l *loss) bool { return l.reason == n.names[d.Reason] })
			if i < 0 {
				i = len(losses)
				losses = append(losses, &loss{reason: n.names[d.Reason]})
			}
			l := losses[i]
			l.span += d.Len()
			l.cycles += d.Cycles
			l.events += d.Events
			n.lossy = true
		}
	}
	for _, l := range losses {
		what := fmt.Sprintf("%s of runtime events, with %s; causes in that time are unknown", words.Duration(l.span),
			words.Count(int(l.cycles), "GC cycle"))
		switch l.reason {
		case event.DroppedBehind, "":
			n.say("gonvtx fell behind and dropped %s. It needs a share of a CPU to keep up.", what)
		case event.DroppedSuspended:
			n.say("The process was stopped for %s, as by Ctrl-Z, SIGSTOP or a debugger. That time has no cause.",
				words.Duration(l.span))
		case event.DroppedAnnotations:
			n.say("The program left too many regions or tasks open, so the oldest %d are missing. End each one, "+
				"on error paths too.", l.events)
		case event.DroppedStopped:
			n.say("The program stopped Go's tracer (trace.Stop with no trace of its own running), which lost %s.", what)
		default:
			n.say("The trace lacks %s (%s).", what, l.reason)
		}
	}
	if n.HidesCallers {
		n.say("At times goroutines waited too often for gonvtx to record each wait, so causes are unknown " +
			"there. Profile under a lighter load to see them.")
	}
}

// edges says when much of the work is left out for having run with the hooks off.
func (n *processNotes) edges() {
	inWindow, outside := n.WorkInWindow, n.WorkUncaptured
	if profile.Ratio(int64(outside), int64(inWindow)) >= leastUncaptured {
		n.say("%d of the GPU's %d kernels and copies ran before gonvtx started or after it shut down, and "+
			"are left out.", outside, inWindow)
	}
}

func (n *processNotes) stacks() {
	if n.NativeLimit != "" && n.CCalls.Len() > 0 {
		n.say("This report shows less than usual of what C code did: %s.", n.NativeLimit)
	}
	if n.HasOtherStacks {
		n.say("The program has over %d distinct stacks. The time of the later ones is counted, but has no "+
			"line of code.", event.MaxStacks)
	}
}
