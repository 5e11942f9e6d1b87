// Package coverage says what a report lacks, and why: the hooks were off, events were
// dropped, nsys or CUPTI lost work, or the run was cut short.
//
// [Of] returns that as a [profile.Coverage]: sentences for the verdict's notes, and flags for the gates. notes.go
// checks each process's runtime events, nsys.go passes on nsys's warnings, and cupti.go counts the GPU's lost
// records. cutshort.go decides whether the end of the run is missing.
package coverage

import (
	"fmt"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

const (
	// A hole in the runtime's events gets a note from leastHole of the time, which could hide a stall that a budget forbids.
	leastHole = 0.01
	// Every window ends with work under way, so a little is always unseen. It gets a note from leastUnseen of the time.
	leastUnseen = 0.05
	// Some work usually runs before the hooks come on. It gets a note from leastUncaptured of all work.
	leastUncaptured = 0.2
)

type checker struct {
	profile.Coverage
	*attribute.Result
	Report *model.Report
	Window interval.Span
}

// Of returns the coverage of the part of a report that was analysed.
func Of(report *model.Report, result *attribute.Result, window interval.Span) profile.Coverage {
	f := &checker{Result: result, Report: report, Window: window}
	f.IsTrace, f.UsesMPS, f.HasWork = report.IsTrace, report.UsesMPS, report.HasWork()
	f.HasStacks = slices.ContainsFunc(report.Processes, func(p *model.Process) bool { return len(p.Stacks) > 0 })
	f.IsDamaged = slices.ContainsFunc(report.Warnings, isImportError)
	f.CutShort = f.whyCutShort()
	f.noteReport()
	return f.Coverage
}

func (f *checker) note(format string, args ...any) {
	f.Lacks = append(f.Lacks, fmt.Sprintf(format, args...))
}
