package diff

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/runs"
	"github.com/gonvtx/gonvtx/internal/analysis/samples"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

var labels = map[Change]string{Better: "Better", Worse: "Worse", Noise: "No change beyond noise", Unknown: "Cannot tell"}

func percent(a Amount) string {
	if !a.IsKnown {
		return "?"
	}
	return runs.Percent(a.Value)
}

func length(a Amount) string {
	if !a.IsKnown {
		return "-"
	}
	return words.Duration(int64(a.Value))
}

// partFormat returns the format of what Shown returns.
func (d *Diff) partFormat() func(Amount) string {
	if d.comparesTime() {
		return length
	}
	return percent
}

// endsHideChange reports whether the working time has changed, and only the length of the start or the end
// keeps the whole from showing that. Time that has moved into the start or the end is no such change.
func (d *Diff) endsHideChange() bool {
	return d.Whole.Change == Noise && d.Working.IsChange() && d.Whole.Growth()/d.Working.Growth() >= 0.5
}

// lead returns the time that the verdict goes by, and what it is the time of.
func (d *Diff) lead() (_ Delta, subject string) {
	switch {
	case d.unit.isCounted():
		return d.Each, "each " + d.unit.String()
	case d.Whole.Before.IsKnown && d.Whole.After.IsKnown && d.isWhole() && !d.endsHideChange():
		return d.Whole, "the run"
	}
	return d.Working, "the work, from its first piece to its last,"
}

// Verdict answers "did the change help?", in a word and in sentences.
func (d *Diff) Verdict() (Change, string) {
	lead, subject := d.lead()
	times, request := d.timeSentences(lead, subject), d.rangeNamed(d.request()).Mean
	change, ofRanges := d.rangesVerdict()
	switch {
	case !lead.Before.IsKnown || !lead.After.IsKnown:
		return change, ofRanges
	case d.isAboutRanges() && (!lead.IsChange() || request.IsChange() && request.Change != lead.Change):
		return change, ofRanges + " " + capitalize(times)
	case lead.Change == Noise && d.isLoadUneven():
		lead.Change = Unknown
	}
	return lead.Change, strings.Join(slices.Concat([]string{d.label(lead) + ": " + times}, d.Explanations()), " ")
}

// isAboutRanges reports whether the lengths of ranges can say more than the
// clock does. The time of a server's run is set by its load, however fast the server is.
func (d *Diff) isAboutRanges() bool {
	return d.request() != "" || !d.HasSameWork() && slices.ContainsFunc(d.Ranges, func(r Range) bool { return r.Mean.Change != Unknown })
}

func (d *Diff) label(lead Delta) string {
	has := func(c Change) bool {
		return slices.ContainsFunc(append([]Part{d.GC}, d.Causes...), func(p Part) bool {
			return p.Time.Change == c && math.Abs(p.Time.Growth()) > leastLoneChange*d.Each.larger()
		})
	}
	switch isMoved := d.unit.kind == unknownWork && math.Abs(lead.Growth()) > lead.Noise; {
	case isMoved && lead.Growth() < 0:
		return "Shorter, if the work was the same"
	case isMoved:
		return "Longer, if the work was the same"
	case lead.Change != Noise:
		return labels[lead.Change]
	case has(Better) && has(Worse):
		return "No change in all"
	case has(Better):
		return "Partly better"
	case has(Worse):
		return "Partly worse"
	}
	return labels[Noise]
}

// timeSentences gives the leading time of both sides, and how sure its change is. It begins in lower case.
func (d *Diff) timeSentences(lead Delta, subject string) string {
	text := fmt.Sprintf("%s took %s before and %s after", subject, length(lead.Before), length(lead.After))
	before, after := max(lead.Before.Value, 1), max(lead.After.Value, 1)
	if lead.Change == Better {
		text += fmt.Sprintf(", which is %.2f times as fast", before/after)
	} else if lead.Change == Worse {
		text += fmt.Sprintf(", which is %.2f times as long", after/before)
	}
	switch e := lead.Interval; {
	case d.isLoadUneven() && !lead.IsChange() && d.unit.kind != unknownWork:
		text += ", but the machine's load differed, which could account for that or hide a change."
	case e.Bounded:
		text += fmt.Sprintf(". Those are the medians of %d and %d runs, and the time changed by %+.1f%% to %+.1f%% (%.0f%% confidence).",
			len(d.Before.Runs), len(d.After.Runs), 100*e.Low/before, 100*e.High/before, 100*samples.Confidence)
	case lead.Change == Noise && math.Abs(after-before) > leastLoneChange*before:
		text += ", but no cause that the program controls accounts for that."
	default:
		text += "."
	}
	if whole := d.Whole; d.unit.isCounted() && whole.Before.IsKnown && whole.After.IsKnown {
		text += fmt.Sprintf(" The runs did %d and %d of those, and took %s and %s in all.",
			d.unit.countIn(d.Before.middle), d.unit.countIn(d.After.middle), length(whole.Before), length(whole.After))
	} else if d.endsHideChange() {
		text += fmt.Sprintf(" The whole run took %s and %s.", length(whole.Before), length(whole.After))
	}
	return text
}

func capitalize(sentence string) string { return strings.ToUpper(sentence[:1]) + sentence[1:] }

// moved completes a sentence on an amount that has changed.
func (d Delta) moved(format func(Amount) string) string {
	verb := "fell"
	if d.Change == Worse {
		verb = "rose"
	}
	return fmt.Sprintf("%s from %s to %s.", verb, format(d.Before), format(d.After))
}

// Explanations says in sentences where the time went or came from. It is empty if no part has changed.
func (d *Diff) Explanations() (sentences []string) {
	add := func(subject string, delta Delta, format func(Amount) string) {
		if delta.IsChange() {
			sentences = append(sentences, subject+" "+delta.moved(format))
		}
	}
	add("The time before the first work", d.Start, length)
	add("The time after the last work", d.End, length)
	add(fmt.Sprintf("The %s's busy time%s", d.After.middle.Idler(), d.unit.suffix()), d.Busy.Time, length)
	switch gc := d.Shown(d.GC); {
	case gc.IsChange() && d.comparesTime():
		add("The garbage collector's time"+d.unit.suffix(), gc, length)
	case gc.IsChange():
		add("The garbage collector's share", gc, percent)
	case len(d.Causes) > 0:
		add("Of the causes, "+d.Causes[0].Name, d.Shown(d.Causes[0]), d.partFormat())
	}
	if len(d.Sites) > 0 {
		s := d.Sites[0]
		add(fmt.Sprintf("The largest change is in %s, where %s", profile.ShortName(s.Name), s.Samples()[0].Cause), d.Shown(s.Part), d.partFormat())
	}
	if len(d.Ranges) > 0 && d.Ranges[0].Mean.IsChange() {
		lead, _ := d.lead()
		switch r := d.Ranges[0]; {
		case lead.Change != Unknown && r.Mean.Change != lead.Change:
			sentences = append(sentences, "But "+r.sentence())
		case d.isAboutRanges() || lead.Change == Unknown || len(sentences) == 0:
			sentences = append(sentences, capitalize(r.sentence()))
		}
	}
	return sentences
}

func (d *Diff) rangesVerdict() (Change, string) {
	has := func(c Change) bool {
		return slices.ContainsFunc(d.Ranges, func(r Range) bool { return r.Mean.Change == c })
	}
	switch request := d.rangeNamed(d.request()); {
	case request.Mean.IsChange():
		return request.Mean.Change, labels[request.Mean.Change] + ": " + request.sentence()
	case request.Mean.Change == Noise && !has(Better) && !has(Worse):
		return Noise, "No change in length beyond noise: " + request.sentence()
	case has(Better) && has(Worse):
		return Unknown, "Some ranges are shorter and some longer. Most of all, " + d.Ranges[0].sentence()
	case has(Better) || has(Worse):
		return d.Ranges[0].Mean.Change, labels[d.Ranges[0].Mean.Change] + ": " + d.Ranges[0].sentence()
	case has(Noise):
		return Noise, "No change: no range differs by more than noise could."
	}
	return Unknown, "Cannot tell: the reports have no work and too few ranges in common."
}

func (r Range) sentence() string {
	text := fmt.Sprintf("a range named %q took %s on average before, and %s after.", r.Name, length(r.Mean.Before), length(r.Mean.After))
	if r.GC.IsChange() {
		text += " The garbage collector's share of it " + r.GC.moved(percent)
	}
	return text
}

// notes returns those of all the side's reports.
func (s *Side) notes() []string { return slices.Concat(s.Runs...).Notes() }

// Notes returns what limits the comparison.
func (d *Diff) Notes() (notes []string) {
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	switch fewest := min(len(d.Before.Runs), len(d.After.Runs)); {
	case fewest == 1:
		note("One run does not show how much runs vary, so only a large change of a cause counts here. " +
			"gonvtx prove finds a small change, with a confidence interval.")
	case fewest < samples.Enough:
		note("With only %d runs on a side, a small change is lost in noise. Five find much smaller ones.", fewest)
	}
	for _, s := range []*Side{d.Before, d.After} {
		if !s.all(func(r *run) bool {
			return r.Complete && r.Source == "trace" && r.cause(profile.Unknown).Value <= leastShare
		}) {
			notes = append(notes, s.notes()...)
		}
	}
	before, after := d.Before.middle, d.After.middle
	switch {
	case !before.HasDevice() && !after.HasDevice():
		note("Neither report holds GPU work, so only the runs' lengths and their ranges are compared. " +
			"Unless the ranges show otherwise, the runs are taken to have done the same work.")
	case !before.HasDevice() || !after.HasDevice():
		note("Only one of the reports holds GPU work, so only the runs' lengths and their ranges are compared.")
	case !d.HasSameWork():
		note("The work is %s in %s and %s in %s, so their idle times do not compare; --between NAME takes the same ranges in both.",
			workOf(before), d.Before.Name, workOf(after), d.After.Name)
	case d.unit.kind == unknownWork:
		note("The runs did %d and %d pieces of work, of different lengths, so only shares of time are compared. "+
			"If the work was the same, a range around each equal step of it would show that.", before.WorkCount(), after.WorkCount())
	}
	if d.HasSameWork() && len(before.Devices) != len(after.Devices) {
		note("The number of devices differs: %d before, and %d after.", len(before.Devices), len(after.Devices))
	}
	if d.isLoadUneven() {
		note("The system denied the program %s of the CPU time that it wanted before, and %s after, "+
			"so more counts as noise. Unless that is what you changed, record both on a quiet machine.",
			runs.Percent(d.Before.crowding()), runs.Percent(d.After.crowding()))
	}
	if before.HasStacks != after.HasStacks {
		note("Only one of the reports has stacks, so sites are not compared.")
	}
	return slices.Compact(notes)
}

func workOf(r *run) string {
	if r.Between == "" {
		return "the GPU's"
	}
	return fmt.Sprintf("ranges named %q", r.Between)
}
