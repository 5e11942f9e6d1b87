package compare

import (
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A process is what shows whether one of a report's processes did GPU work.
type process struct {
	pid     uint32
	hasWork bool // in the report
	// usesCUDA says that it launched work, or that the recorder found CUDA in it and could not record that.
	usesCUDA bool
	callsC   []string // the functions from which it calls C
}

func processesOf(f *analysis.Findings) []process {
	return list(f.Events.Processes, func(p *attribute.Process) process {
		found := process{pid: p.PID, usesCUDA: p.GPUUnavailable != "" || len(p.GPULosses) > 0}
		found.hasWork = p.Work.Len() > 0 || slices.ContainsFunc(f.Events.Devices, func(d *attribute.Device) bool { return d.Process == p })
		if !found.hasWork {
			for call := range p.Calls.All {
				found.usesCUDA = found.usesCUDA || call.Class.IsLaunch() || call.Class == model.CopyCall
			}
		}
		callers := map[model.StackID]bool{}
		for calls := range p.CallCounts.All {
			callers[calls.Stack] = callers[calls.Stack] || !calls.IsSyscall
		}
		for id, isC := range callers {
			// The standard library's own calls of C, and gonvtx's, are in every process.
			if caller := callerOfC(p.Stacks[id]); isC && caller != nil && caller.Origin != event.System {
				found.callsC = append(found.callsC, caller.Function)
			}
		}
		return found
	})
}

// callerOfC returns the first frame past cgo's glue, or nil.
func callerOfC(stack event.Stack) *event.Frame {
	for _, f := range stack {
		if !strings.HasPrefix(f.Function, "runtime.") && !strings.Contains(f.Function, "._C") {
			return f
		}
	}
	return nil
}

// lostWork returns a process of r that is a rank, and whose work is not in the report. Where nothing
// watched the GPU, a rank is known by calling C from the same functions as a process whose work was recorded.
func (r *Run) lostWork(runs []*Run) (pid uint32, ok bool) {
	byWorkers := map[string]bool{}
	for _, other := range runs {
		for _, p := range other.processes {
			for _, function := range p.callsC {
				byWorkers[function] = byWorkers[function] || p.hasWork
			}
		}
	}
	for _, p := range r.processes {
		if !p.hasWork && (p.usesCUDA || slices.ContainsFunc(p.callsC, func(f string) bool { return byWorkers[f] })) {
			return p.pid, true
		}
	}
	return 0, false
}

// workers leaves out the bystanders, unless there is nobody else.
func workers(runs []*Run) []*Run {
	rest := slices.DeleteFunc(slices.Clone(runs), func(r *Run) bool {
		if !r.bystander {
			return false
		}
		_, isRank := r.lostWork(runs)
		return !isRank
	})
	if len(rest) > 0 {
		return rest
	}
	return runs
}
