package compare

import (
	"fmt"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/samples"
)

// Notes returns what limits the comparison.
func (d *Diff) Notes() (notes []string) {
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	before, after := d.Before, d.After
	switch fewest := min(len(before.runs()), len(after.runs())); {
	case fewest == 1:
		note("One run does not show how much runs vary, so noise is a rule of thumb here. For a confidence interval, " +
			"record each side with gonvtx profile --count 5.")
	case fewest < samples.Enough:
		note("With only %d runs on a side, a small change is lost in noise. Five find much smaller ones.", fewest)
	}
	for _, r := range []*Run{before, after} {
		if !r.Complete || r.Source != "trace" || r.Causes[profile.Unknown].Value > leastShare {
			for _, text := range r.Notes {
				note("%s: %s", r.Name, text)
			}
		}
	}
	switch {
	case before.Devices+after.Devices == 0:
		note("Neither report holds GPU work, so only the runs' lengths and their ranges are compared. " +
			"Unless the ranges show otherwise, the runs are taken to have done the same work.")
	case before.Devices == 0 || after.Devices == 0:
		note("Only one of the reports holds GPU work, so only the runs' lengths and their ranges are compared.")
	case !d.sameWork():
		note("The work is %s in %s and %s in %s, so their idle times do not compare; "+
			"--between NAME takes the same ranges in both.",
			workOf(before), before.Name, workOf(after), after.Name)
	case d.unit.kind == unknownWork:
		note("The runs did %d and %d pieces of work, of different lengths, so only shares of time are compared. "+
			"If the work was the same, a range around each equal step of it would show that.",
			before.pieces, after.pieces)
	}
	if d.sameWork() && before.Devices != after.Devices {
		note("The number of devices differs: %d before, and %d after.", before.Devices, after.Devices)
	}
	if d.busyMachine() {
		note("The system denied the program %s of the CPU time that it wanted before, and %s after, "+
			"so more counts as noise. Unless that is what you changed, record both on a quiet machine.",
			percentOf(before.crowding), percentOf(after.crowding))
	}
	if (before.sites == nil) != (after.sites == nil) {
		note("Only one of the reports has stacks, so sites are not compared.")
	}
	return slices.Compact(notes)
}

func workOf(r *Run) string {
	if r.Between == "" {
		return "the GPU's"
	}
	return fmt.Sprintf("ranges named %q", r.Between)
}
