package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/event"
)

// This file says in words what went on at a place.

// explain says which function or else the collector has most of the samples' time, and returns that place.
func explain(p *profile.Profile, samples profile.Samples, whole int64) (string, profile.Place) {
	known := samples.Where(func(s *profile.Sample) bool { return s.IsIdle() && s.Cause != profile.Unknown && !s.AwaitsDemand() })
	if len(known) == 0 {
		return "This report cannot tell the reason for most of that.", profile.Place{}
	}
	top := p.PlaceOf(known)
	if gc := known.Where(func(s *profile.Sample) bool { return s.IsGC }); gc.Time() > top.Samples.Time() {
		top = p.PlaceOf(gc)
		return fmt.Sprintf("%s the garbage collector: %s.", mainReason(gc.Time(), whole), story(top)), top
	}
	return fmt.Sprintf("%s that %s.", mainReason(top.Samples.Time(), whole), story(top)), top
}

// mainReason opens the sentence on the largest part of some time.
func mainReason(part, whole int64) string {
	if 2*part >= whole {
		return fmt.Sprintf("The main reason (%.0f%%) is", 100*profile.Ratio(part, whole))
	}
	return fmt.Sprintf("The largest of several reasons (%.0f%%) is", 100*profile.Ratio(part, whole))
}

// story says what was done at a place, as a clause. It names a second cause if that is large too.
func story(place profile.Place) string {
	causes := profile.GroupBy(place.Samples, func(s *profile.Sample) profile.Cause { return s.Cause })
	main, who := causes[0].Main(), place.String()
	switch {
	case place.Frame != nil:
	case main.Goroutine != "":
		who = "the goroutine " + profile.ShortName(main.Goroutine)
	case len(main.Chain) > 0:
		who = "a goroutine that feeds the launcher"
	default:
		who = "the goroutine that launches"
	}
	if main.IsBehind(profile.ByLock) {
		who += " held a lock while it"
	}
	text := who + " " + doing(causes[0])
	var callees string
	if main.Outside != profile.OnTimer && main.Cause != profile.CUDAAPI {
		callees = place.CalleesText()
	}
	if under := withC(callees, causes[0]); under != "" {
		text += ", " + under
	}
	if len(causes) > 1 && profile.Ratio(causes[1].Time(), place.Samples.Time()) >= noticeable && doing(causes[1]) != doing(causes[0]) {
		text += ", and also " + doing(causes[1])
	}
	return text
}

// doing says what the code of some samples with one cause did, as a predicate such as "was running Go code".
func doing(samples profile.Samples) string {
	s := samples.Main()
	var reason string
	if s.Reason != "" && s.Reason != event.ReasonMixed {
		reason = " (" + s.Reason + ")"
	}
	switch {
	case s.InPID != 0:
		return fmt.Sprintf("was running in process %d, for which this one waited (inferred)", s.InPID)
	case s.IsHeldUp && s.Cause == profile.STW:
		return "kept a stop-the-world pause waiting"
	case s.IsHeldUp:
		return "kept the garbage collector waiting"
	case s.IsBehind(profile.ByCPU) && s.Cause == profile.RunnableGC:
		return "kept the CPUs busy that the GC had left"
	case s.IsBehind(profile.ByCPU):
		return "kept the CPUs busy, so that other goroutines waited for one"
	case s.Outside != "":
		// One call can wait at several of its lines, so only the waits of the main one count the calls.
		waits := samples.Largest(profile.Samples.ByLine).Sum()
		return "waited for " + s.Outside.Words() + " " + words.Waits(waits.Count, waits.WaitTime)
	case s.IsBrokenOff && wakerText(s) != "" && len(s.Chain) == 0:
		return "waited for " + wakerText(s) + reason
	case sampledInC(samples) != nil:
		return doingInC(samples.InC())
	case s.Cause == profile.Blocked:
		return "was blocked" + reason
	case s.Cause == profile.STW && s.Frame != nil:
		return "stopped the world" + reason
	case s.Cause == profile.Finalizer && s.Frame != nil:
		return "ran in a finalizer or cleanup, for which the program waited"
	case s.Cause == profile.CUDAAPI && s.Reason != "":
		return "was in the CUDA call " + s.Reason
	case s.Cause == profile.Queued && s.Class == model.HostFunctionCall:
		return "launched work that waited behind host functions"
	case s.Cause == profile.Queued:
		return "launched work that waited in its stream" + reason
	}
	return s.Cause.Meaning()
}

// Detail says what else is known of one line's samples: the callee, the call, what a wait was for.
func Detail(line profile.Samples) string {
	s, sum := line.Main(), line.Sum()
	var parts []string
	var callee string
	if s.Callee != nil && s.Outside != profile.OnTimer {
		callee = "in " + s.Callee.ShortFunction()
	}
	if under := withC(callee, line); under != "" {
		parts = append(parts, under)
	}
	switch {
	case s.InPID != 0:
		parts = append(parts, fmt.Sprintf("in process %d (inferred)", s.InPID))
	case s.Outside != "" && sum.Count == 0:
		parts = append(parts, "waiting for "+s.Outside.Words())
	case s.Outside != "":
		parts = append(parts, fmt.Sprintf("waiting for %s, %s of %s", s.Outside.Words(), words.Count(int(sum.Count), "wait"), words.Duration(sum.MeanWait())))
	case s.IsHeldUp:
		parts = append(parts, "a pause waited for it to stop")
	case s.Reason == "" || s.Reason == event.ReasonMixed || s.Cause == profile.Finalizer:
	case s.Cause == profile.Queued && s.Class == model.HostFunctionCall:
		parts = append(parts, "behind host functions ("+s.Reason+")")
	case s.Cause == profile.Queued && s.Class == model.GraphLaunchCall:
		parts = append(parts, "inside a graph ("+s.Reason+")")
	case s.Cause == profile.Queued:
		parts = append(parts, "behind "+s.Reason)
	default:
		parts = append(parts, s.Reason)
	}
	if waker := wakerText(s); s.IsBrokenOff && len(s.Chain) == 0 && waker != "" {
		parts = append(parts, "woken by "+waker)
	}
	if s.IsBehind(profile.ByLock) {
		parts = append(parts, "holding a lock")
	} else if s.IsBehind(profile.ByCPU) {
		parts = append(parts, "holding a CPU")
	}
	return strings.Join(parts, ", ")
}

// Describe returns where one line's samples are, and their Detail.
func Describe(line profile.Samples) string {
	where, detail := line.Main().Where(), Detail(line)
	if where == "" || detail == "" {
		return where + detail
	}
	return where + ": " + detail
}

func wakerText(s *profile.Sample) string {
	switch at := s.WakerAt; {
	case at.Frame == nil:
		return profile.ShortName(s.Waker)
	case s.Waker != "" && at.Function() != s.Waker && profile.FunctionOf(at.Caller) != s.Waker:
		return profile.ShortName(s.Waker) + " in " + at.Frame.String()
	}
	return s.WakerAt.String()
}

var meansWords = map[profile.Means]string{
	profile.ByChannel: "waits on a channel for", profile.ByLock: "waits for a lock held by",
	profile.ByWaitGroup: "waits in a WaitGroup for", profile.ByCond: "waits on a Cond for",
	profile.ByIterator: "waits for the iterator", profile.ByStart: "has yet to be started by",
	profile.ByCPU: "waits for a CPU behind", profile.ByProcess: "waits for another process, which runs",
	profile.ByPipe: "waits on a pipe for another process, which runs", profile.ByOther: "waits for",
}

// WaitWords goes between the name of a goroutine and that of the one it waits for.
func WaitWords(means profile.Means) string { return meansWords[means] }

// ChainText says in one sentence how the launcher came to wait for a sample's culprit.
// It is empty if the launcher is the culprit, or the culprit has no name.
func ChainText(s *profile.Sample) string {
	if len(s.Chain) == 0 || s.Frame == nil && s.Goroutine == "" {
		return ""
	}
	var b strings.Builder
	for i, step := range s.Chain {
		b.WriteString(nameOf(step))
		// Several goroutines can wait on one line, as in a helper that sends on a channel.
		isNamesake := func(other profile.Step) bool { return other.At.Frame == step.At.Frame && other.At != step.At }
		if step.At.Caller != nil && slices.ContainsFunc(s.Chain, isNamesake) {
			b.WriteString(" in " + step.At.Caller.ShortFunction())
		}
		if i > 0 {
			b.WriteString(", which")
		}
		b.WriteString(" " + meansWords[step.Means] + " ")
	}
	return b.String() + nameOf(profile.Step{Goroutine: s.Goroutine, At: s.Location}) + "."
}

func nameOf(step profile.Step) string {
	if step.At.Frame != nil {
		return step.At.Frame.String()
	}
	return cmp.Or(profile.ShortName(step.Goroutine), "a goroutine")
}
