package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/summary"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// idler names what was idle. The ending makes it singular or plural.
func idler(r *Run, ending string) string {
	if r.Between != "" {
		return "device" + ending
	}
	return "GPU" + ending
}

// moved completes a sentence on a share that has changed.
func (d Delta) moved() string {
	return fmt.Sprintf("%s from %s to %s.", map[Change]string{Better: "fell", Worse: "rose"}[d.Change], percent(d.Before), percent(d.After))
}

// Verdict answers "did the change help?".
func (d *Diff) Verdict() string {
	// A server that gets faster is idle for longer, so its gaps are no measure.
	if !d.sameWork() || d.Before.Request != "" || d.After.Request != "" {
		return d.rangesVerdict()
	}
	sentences := []string{d.idleVerdict()}
	if d.GC.changed() {
		sentences = append(sentences, "The garbage collector's share "+d.GC.moved())
	} else if !d.workExplainsIdle() && len(d.Causes) > 0 && d.Causes[0].changed() {
		sentences = append(sentences, fmt.Sprintf("Of the causes, %s %s", d.Causes[0].Cause, d.Causes[0].moved()))
	}
	if !d.workExplainsIdle() && len(d.Sites) > 0 && d.Sites[0].changed() {
		s := d.Sites[0]
		sentences = append(sentences, fmt.Sprintf("The largest change is in %s, where %s %s", summary.ShortName(s.Site().Function), s.Site().Cause, s.moved()))
	}
	if len(d.Ranges) > 0 && d.Ranges[0].changed() && d.Ranges[0].Change != d.Idle.Change {
		sentences = append(sentences, "But "+d.Ranges[0].sentence())
	}
	return strings.Join(sentences, " ")
}

func (d *Diff) idleVerdict() string {
	idle := fmt.Sprintf("the %s idle for %s of its time before, and for %s after", idler(d.After, " was"), percent(d.Idle.Before), percent(d.Idle.After))
	if d.workExplainsIdle() {
		return fmt.Sprintf("%s idle: %s. That comes from the work itself, a piece of which took %s before and %s after, and not from the time between pieces.",
			map[Change]string{Better: "Less", Worse: "More"}[d.Idle.Change], idle, words.Duration(int64(d.Before.pieceLength())), words.Duration(int64(d.After.pieceLength())))
	}
	switch d.Idle.Change {
	case Better:
		return "Better: " + idle + "."
	case Worse:
		return "Worse: " + idle + "."
	case Unknown:
		return "Cannot tell: " + idle + ", but the machine's load could account for that."
	}
	// A device that is idle nearly all the time stays so when one of several causes goes.
	has := func(c Change) bool {
		return d.GC.Change == c || slices.ContainsFunc(d.Causes, func(cause CauseDelta) bool { return cause.Change == c })
	}
	label := "No change beyond noise"
	switch {
	case d.busyMachine():
		label = "Cannot tell"
	case has(Better) && has(Worse):
		label = "No change in all idle time"
	case has(Better):
		label = "Partly better"
	case has(Worse):
		label = "Partly worse"
	}
	return fmt.Sprintf("%s: %s, and noise alone could move that by %.1f points.", label, idle, 100*d.Idle.Noise)
}

func (d *Diff) rangesVerdict() string {
	has := func(c Change) bool {
		return slices.ContainsFunc(d.Ranges, func(r RangeDelta) bool { return r.Change == c })
	}
	if name := cmp.Or(d.Before.Request, d.After.Request); name != "" {
		switch request := d.rangeDelta(name); {
		case request.changed():
			return map[Change]string{Better: "Better: ", Worse: "Worse: "}[request.Change] + request.sentence()
		case request.Change == Noise && !has(Better) && !has(Worse):
			return "No change in length beyond noise: " + request.sentence()
		}
	}
	switch {
	case has(Better) && has(Worse):
		return "Some ranges are shorter and some longer. Most of all, " + d.Ranges[0].sentence()
	case has(Better):
		return "Better: " + d.Ranges[0].sentence()
	case has(Worse):
		return "Worse: " + d.Ranges[0].sentence()
	case has(Noise):
		return "No change: no range differs by more than noise could."
	}
	return "Cannot tell: the reports have no work and too few ranges in common."
}

func (r RangeDelta) sentence() string {
	text := fmt.Sprintf("a range named %q took %s on average before, and %s after.", r.Name, length(r.Before), length(r.After))
	if r.GC.changed() {
		text += " The garbage collector's share of it " + r.GC.moved()
	}
	return text
}

// Notes returns what limits the comparison.
func (d *Diff) Notes() (notes []string) {
	before, after := d.Before, d.After
	for _, r := range []*Run{before, after} {
		if !r.Complete || r.Source != "trace" || r.Causes[attribute.Unknown].Value > leastShare {
			for _, note := range r.Notes {
				notes = append(notes, r.Name+": "+note)
			}
		}
	}
	switch {
	case before.Devices+after.Devices == 0:
		notes = append(notes, "Neither report holds GPU work, so only ranges are compared.")
	case before.Devices == 0 || after.Devices == 0:
		notes = append(notes, "Only one of the reports holds GPU work, so only ranges are compared.")
	case !d.sameWork():
		notes = append(notes, fmt.Sprintf("The work is %s in %s and %s in %s, so their idle times do not compare; --between NAME takes the same ranges in both.",
			workOf(before), before.Name, workOf(after), after.Name))
	case before.Devices != after.Devices:
		notes = append(notes, fmt.Sprintf("The number of devices differs: %d before, and %d after.", before.Devices, after.Devices))
	}
	if d.busyMachine() {
		notes = append(notes, fmt.Sprintf("The system denied the program %s of the CPU time that it wanted before, and %s after, so more counts as noise. Unless that is what you changed, record both on a quiet machine.",
			percentOf(before.crowding), percentOf(after.crowding)))
	}
	if (before.sites == nil) != (after.sites == nil) {
		notes = append(notes, "Only one of the reports has stacks, so sites are not compared.")
	}
	return slices.Compact(notes)
}

func workOf(r *Run) string {
	if r.Between == "" {
		return "the GPU's"
	}
	return fmt.Sprintf("ranges named %q", r.Between)
}
