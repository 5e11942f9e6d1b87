package coverage

import (
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
)

// whyCutShort says why the report lacks the end of what the user asked to capture.
// It is empty for a whole run, and for a window that the user asked for.
func (f *checker) whyCutShort() string {
	report := f.Report
	if report.CutShort {
		return "the file ends too soon"
	}
	if f.IsDamaged {
		return "nsys could not import all that it captured"
	}
	for _, p := range report.Processes {
		if p.Stopped != "" {
			return "the recording stopped " + p.Stopped
		}
	}
	if report.IsWindow {
		return ""
	}
	// Beside a Go program, a process with no gonvtx is likely to be one that nsys saves by itself.
	hasGonvtx := slices.ContainsFunc(report.Processes, func(p *model.Process) bool { return p.UsesUs })
	lacksShutdown := slices.ContainsFunc(report.Processes, func(p *model.Process) bool { return p.UsesUs && !p.Shutdown })
	if lacksShutdown || !hasGonvtx {
		return "it has no shutdown mark, so the program was killed or never reached gonvtx.Shutdown"
	}
	return ""
}
