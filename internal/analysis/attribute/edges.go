package attribute

import "github.com/gonvtx/gonvtx/internal/analysis/model/interval"

// isSample reports whether the time before a device's first work and after its last is
// idle time. In a whole run it is not: the program had not begun to use the GPU, or was done.
func (p *Process) isSample() bool { return p.report.Sample.Len() > 0 }

// addLastGap adds the gap that is still open when a sample ends. No launch ends it, so
// it has a cause only if there is no doubt about which goroutine would have launched next.
func (f *gapFinder) addLastGap() {
	open := interval.Span{Start: f.latest.End, End: f.Span.End}
	if open.Len() == 0 {
		return
	}
	f.addIdle(open, new(LaunchedWork))
	if f.hasSeveralLaunchers || f.Process.sawBirthOf(f.lastLaunch.Goroutine()) {
		f.lastLaunch = Launch{}
	}
}

// sawBirthOf is true of a goroutine that was probably started for one request. It may
// have ended since, which a report does not show, and its time would pass for running.
func (p *Process) sawBirthOf(goroutine uint64) bool {
	for birth := range p.Births.All {
		if birth.Goroutine == goroutine {
			return true
		}
	}
	return false
}
