package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/samples"
)

// idler names what was idle. The ending makes it singular or plural.
func idler(r *Run, ending string) string {
	if r.Between != "" {
		return "device" + ending
	}
	return "GPU" + ending
}

// moved completes a sentence on an amount that has changed.
func (d Delta) moved(format func(Amount) string) string {
	verb := map[Change]string{Better: "fell", Worse: "rose"}[d.Change]
	return fmt.Sprintf("%s from %s to %s.", verb, format(d.Before), format(d.After))
}

var labels = map[Change]string{
	Better: "Better", Worse: "Worse", Noise: "No change beyond noise", Unknown: "Cannot tell",
}

// Verdict answers "did the change help?".
func (d *Diff) Verdict() string {
	lead, subject := d.leadingTime()
	times := d.timeSentences(lead, subject)
	_, ofRanges := d.rangesVerdict()
	switch {
	case !lead.Before.Known || !lead.After.Known:
		return ofRanges
	case d.rangesLead():
		return ofRanges + " " + capitalize(times)
	}
	return strings.Join(slices.Concat([]string{d.label(lead) + ": " + times}, d.explanations(lead)), " ")
}

// Change is the verdict in one word.
func (d *Diff) Change() Change {
	if d.rangesLead() {
		change, _ := d.rangesVerdict()
		return change
	}
	lead, _ := d.leadingTime()
	if lead.Change == Noise && d.busyMachine() {
		return Unknown
	}
	return lead.Change
}

// rangesLead reports whether the verdict goes by the lengths of ranges, and not by the clock.
func (d *Diff) rangesLead() bool {
	lead, _ := d.leadingTime()
	disagree := d.request().changed() && d.request().Change != lead.Change
	return !lead.Before.Known || !lead.After.Known || d.isAboutRanges() && (!lead.changed() || disagree)
}

// isAboutRanges reports whether the lengths of ranges can say more than the
// clock does. The time of a server's run is set by its load, however fast the server is.
func (d *Diff) isAboutRanges() bool {
	if d.Before.Request != "" || d.After.Request != "" {
		return true
	}
	return !d.sameWork() && slices.ContainsFunc(d.Ranges, func(r RangeDelta) bool { return r.Change != Unknown })
}

// request compares the ranges that the findings are about. Its Change is Unknown if there are none.
func (d *Diff) request() RangeDelta { return d.rangeDelta(cmp.Or(d.Before.Request, d.After.Request)) }

func (d *Diff) label(lead Delta) string {
	has := func(c Change) bool {
		changed := func(cause CauseDelta) bool { return cause.Time.Change == c }
		return d.Times.GC.Change == c || slices.ContainsFunc(d.Causes, changed)
	}
	switch {
	case d.unit.kind == unknownWork && math.Abs(lead.Growth()) > lead.Noise && lead.Growth() < 0:
		return "Shorter, if the work was the same"
	case d.unit.kind == unknownWork && math.Abs(lead.Growth()) > lead.Noise:
		return "Longer, if the work was the same"
	case lead.Change != Noise:
		return labels[lead.Change]
	case d.busyMachine():
		return labels[Unknown]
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
	if lead.changed() {
		text += ", which is " + speedChange(lead)
	}
	percentOfBefore := func(ns float64) float64 { return 100 * ns / max(lead.Before.Value, 1) }
	switch e := lead.Interval; {
	case d.busyMachine() && !lead.changed() && d.unit.kind != unknownWork:
		text += ", but the machine's load differed, which could account for that or hide a change."
	case e.Bounded:
		text += fmt.Sprintf(". Those are the medians of %d and %d runs, "+
			"and the time changed by %+.1f%% to %+.1f%% (%.0f%% confidence).",
			len(lead.Before.runs), len(lead.After.runs),
			percentOfBefore(e.Low), percentOfBefore(e.High), 100*samples.Confidence)
	case lead.Change == Noise:
		text += fmt.Sprintf(", and single runs can differ by %.0f%%.", percentOfBefore(lead.Noise))
	default:
		text += "."
	}
	if whole := d.Times.Whole; d.unit.isCounted() && whole.Before.Known && whole.After.Known {
		text += fmt.Sprintf(" The runs did %d and %d of those, and took %s and %s in all.",
			d.unit.countIn(d.Before), d.unit.countIn(d.After), length(whole.Before), length(whole.After))
	} else if d.Times.endsHideChange() {
		text += fmt.Sprintf(" The whole run took %s and %s.", length(whole.Before), length(whole.After))
	}
	return text
}

func speedChange(time Delta) string {
	before, after := max(time.Before.Value, 1), max(time.After.Value, 1)
	if time.Change == Better {
		return fmt.Sprintf("%.2f times as fast", before/after)
	}
	return fmt.Sprintf("%.2f times as long", after/before)
}

func capitalize(sentence string) string { return strings.ToUpper(sentence[:1]) + sentence[1:] }

// explanations says where the time went or came from.
func (d *Diff) explanations(lead Delta) (sentences []string) {
	add := func(subject string, delta Delta, format func(Amount) string) {
		if delta.changed() {
			sentences = append(sentences, subject+" "+delta.moved(format))
		}
	}
	t, format := &d.Times, d.partFormat()
	add("The time before the first work", t.Start, length)
	add("The time after the last work", t.End, length)
	add(fmt.Sprintf("The %s busy time%s", idler(d.After, "'s"), d.unit.suffix()), t.Busy, length)
	if gc := d.shown(d.GC, t.GC); gc.changed() {
		measure := map[bool]string{true: "time", false: "share"}[d.comparesTime()]
		add("The garbage collector's "+measure+d.unit.suffix(), gc, format)
	} else if len(d.Causes) > 0 {
		add("Of the causes, "+d.Causes[0].Cause, d.shown(d.Causes[0].Delta, d.Causes[0].Time), format)
	}
	if len(d.Sites) > 0 {
		s := d.Sites[0]
		subject := fmt.Sprintf("The largest change is in %s, where %s",
			profile.ShortName(s.Site().Function), s.Site().Cause)
		add(subject, d.shown(s.Delta, s.Time), format)
	}
	if len(d.Ranges) > 0 && d.Ranges[0].changed() {
		switch r := d.Ranges[0]; {
		case lead.Change != Unknown && r.Change != lead.Change:
			sentences = append(sentences, "But "+r.sentence())
		case d.isAboutRanges() || lead.Change == Unknown || len(sentences) == 0:
			sentences = append(sentences, capitalize(r.sentence()))
		}
	}
	return sentences
}

func (d *Diff) rangesVerdict() (Change, string) {
	has := func(c Change) bool {
		return slices.ContainsFunc(d.Ranges, func(r RangeDelta) bool { return r.Change == c })
	}
	switch request := d.request(); {
	case request.changed():
		return request.Change, labels[request.Change] + ": " + request.sentence()
	case request.Change == Noise && !has(Better) && !has(Worse):
		return Noise, "No change in length beyond noise: " + request.sentence()
	case has(Better) && has(Worse):
		return Unknown, "Some ranges are shorter and some longer. Most of all, " + d.Ranges[0].sentence()
	case has(Better) || has(Worse):
		return d.Ranges[0].Change, labels[d.Ranges[0].Change] + ": " + d.Ranges[0].sentence()
	case has(Noise):
		return Noise, "No change: no range differs by more than noise could."
	}
	return Unknown, "Cannot tell: the reports have no work and too few ranges in common."
}

func (r RangeDelta) sentence() string {
	text := fmt.Sprintf("a range named %q took %s on average before, and %s after.", r.Name, length(r.Before), length(r.After))
	if r.GC.changed() {
		text += " The garbage collector's share of it " + r.GC.moved(percent)
	}
	return text
}
