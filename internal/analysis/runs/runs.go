// Package runs names the profiles that are set side by side. Packages diff, gate and ranks each ask one question of them.
//
// A [Report] is the profile of one file, with its name and sentences. The recorder writes a
// file for each process, so a [Run] is a list of reports. So are the ranks of one job.
package runs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/event"
)

// MaxRanges bounds the names that are compared, since each range may have its own, such as a request's id.
const MaxRanges = 1000

// A Report is what is kept of a file once it is closed.
type Report struct {
	Name string
	*profile.Profile
	Verdict       string
	Notes, Advice []string

	lacksWork []uint32 // the processes that are known to have done GPU work of which it holds none
}

// NewReport keeps only the range names with the most time.
func NewReport(name string, f *analysis.Findings) *Report {
	kept := *f.Profile
	kept.Ranges = slices.Clone(f.Ranges[:min(len(f.Ranges), MaxRanges)])
	for i, r := range kept.Ranges {
		kept.Ranges[i] = new(*r) // or it could keep its neighbours in memory
	}
	r := &Report{Name: name, Profile: &kept, Verdict: f.Verdict.String(), Notes: f.Verdict.Notes, Advice: f.Verdict.Advice()}
	for _, p := range f.Report.Processes {
		if p.Work.Len() == 0 && (p.GPUUnavailable != "" || len(p.GPULosses) > 0 || launches(p)) {
			r.lacksWork = append(r.lacksWork, p.PID)
		}
	}
	return r
}

func launches(p *model.Process) bool {
	for call := range p.Calls.All {
		if call.Class.IsLaunch() {
			return true
		}
	}
	return false
}

// HasDevice reports whether anything stands for a device's work.
func (r *Report) HasDevice() bool { return len(r.Devices) > 0 }

// IsWorkInFocus reports whether the time inside the ranges that stand for work matters too, as that of a server's requests does.
func (r *Report) IsWorkInFocus() bool { return r.HasDevice() && r.Focus != "" && r.Focus == r.Between }

// A Run is the reports of processes that ran together.
type Run []*Report

// Workers leaves out the reports that are whole and never asked a GPU for anything,
// such as that of a process which only starts the others. It keeps them if there is no other.
func (run Run) Workers() Run {
	workers := slices.DeleteFunc(slices.Clone(run), func(r *Report) bool {
		usesGPU := slices.ContainsFunc(r.Processes, func(p *profile.Process) bool { return p.UsesGPU })
		return !r.HasDevice() && r.Complete && !usesGPU && run.Unrecorded(r) == nil
	})
	if len(workers) == 0 {
		return run
	}
	return workers
}

// Unrecorded returns a process of r that did GPU work of which r holds none, or nil. Where nothing
// watched its GPU, it is known by calling C from the same functions as a process whose work was recorded.
func (run Run) Unrecorded(r *Report) *profile.Process {
	isWorking := func(r *Report, pid uint32) bool {
		return slices.ContainsFunc(r.Devices, func(d *profile.Device) bool { return d.PID == pid })
	}
	for _, p := range r.Processes {
		lacksWork := slices.Contains(r.lacksWork, p.PID)
		if isWorking(r, p.PID) || p.UsesGPU && !lacksWork {
			continue
		}
		own := r.callersOfC(func(pid uint32) bool { return pid == p.PID })
		isLikeAWorker := func(other *Report) bool {
			workers := other.callersOfC(func(pid uint32) bool { return isWorking(other, pid) })
			return slices.ContainsFunc(own, func(function string) bool { return slices.Contains(workers, function) })
		}
		if lacksWork || len(own) > 0 && slices.ContainsFunc(run, isLikeAWorker) {
			return p
		}
	}
	return nil
}

// callersOfC leaves out the standard library's own calls of C, and gonvtx's, which are in every process.
func (r *Report) callersOfC(inProcess func(pid uint32) bool) (functions []string) {
	for _, s := range r.Of(profile.Calls).Where(profile.Because(profile.Native)) {
		i := slices.IndexFunc(s.Stack, func(f *event.Frame) bool { return !profile.IsRuntimes(f) && !strings.Contains(f.Function, "._C") })
		if i >= 0 && s.Stack[i].Origin != event.System && inProcess(s.PID) {
			functions = append(functions, s.Stack[i].Function)
		}
	}
	return functions
}

// Joined adds up the workers. Each report has a clock of its own, so the run lasts as long as the longest does.
func (run Run) Joined() *Report {
	if len(run) == 1 {
		return run[0]
	}
	// The sum takes its options and sentences from the first report, so that is the one with the most work.
	workers := slices.SortedStableFunc(slices.Values(run.Workers()), func(a, b *Report) int { return b.WorkCount() - a.WorkCount() })
	joined := *workers[0]
	joined.Profile = new(profile.Profile)
	for _, r := range workers {
		joined.Add(r.Profile)
	}
	joined.Span = slices.MaxFunc(run, func(a, b *Report) int { return cmp.Compare(a.Span.Len(), b.Span.Len()) }).Span
	return &joined
}

// WorkCount returns the pieces of work on all devices.
func (r *Report) WorkCount() (count int) {
	for _, d := range r.Devices {
		count += d.WorkCount
	}
	return count
}

// DeviceLength returns the time of its average device.
func (r *Report) DeviceLength() int64 { return r.Length() / int64(max(len(r.Devices), 1)) }

// Notes returns the reports' notes, each once, with the names of those that have it.
func (run Run) Notes() (notes []string) {
	var order []string
	having := map[string][]string{}
	for _, r := range run {
		for _, note := range r.Notes {
			if having[note] == nil {
				order = append(order, note)
			}
			having[note] = append(having[note], r.Name)
		}
	}
	for _, note := range order {
		switch names := having[note]; {
		case len(names) >= len(run) && len(run) > 1:
			notes = append(notes, "All reports: "+note)
		case len(names) > 1:
			notes = append(notes, fmt.Sprintf("%s and %d more: %s", names[0], len(names)-1, note))
		default:
			notes = append(notes, names[0]+": "+note)
		}
	}
	return notes
}

// A SiteKey leaves out what an edit shifts: the file, the line, and the numbers that the compiler gives to closures.
type SiteKey struct {
	Function string
	Cause    profile.Cause
}

// KeyOf returns the key of a sample's site. Its function is empty if the sample has no stack.
func KeyOf(s *profile.Sample) SiteKey { return SiteKey{profile.Holder(s.Function()), s.Cause} }

// Sites groups the gaps by function and cause, largest first.
func (r *Report) Sites() []profile.Samples {
	return profile.GroupBy(r.Of(profile.Gap).Where(func(s *profile.Sample) bool { return s.Frame != nil }), KeyOf)
}
