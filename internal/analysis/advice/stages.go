package advice

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/bottleneck"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/event"
)

// isWork reports whether a goroutine was running its own code, in Go or in C.
func isWork(s *profile.Sample) bool {
	return s.Kind != profile.Work && !s.IsBehind(profile.ByCPU) && (s.Cause == profile.Running || s.Cause == profile.Native)
}

// isTask reports whether a sample is work or I/O that the program needs done between launches.
func (a *adviser) isTask(s *profile.Sample) bool {
	return (isWork(s) || s.Outside.IsIO() || s.Cause == profile.Paging) && s.InPID == 0 && !a.IsLaunching(s) && !readsPipe(s)
}

// isEditable reports whether a place is in the user's own module.
func isEditable(place profile.Place) bool {
	return place.Frame != nil && place.Frame.Origin == event.MainModule
}

// onThreads warns of what goes wrong when code that uses CUDA moves to another goroutine.
const onThreads = " If that code calls CUDA, lock each goroutine to its thread with runtime.LockOSThread, and set " +
	"the device or the context there first: both belong to a thread."

func (a *adviser) onStages() {
	for _, st := range a.Stages {
		switch tasks := st.Samples().Where(a.isTask).Without(a.Launches); {
		case len(tasks) == 0 || st.WaitsInLineInC():
		case st.Queue != nil:
			a.onQueue(st)
		// A server's clients decide how many handlers run at once.
		case !profile.IsHandler(st.Role):
			a.onNarrowStage(st, tasks)
		}
	}
}

// worthMoving is the part of a stage's work that a second or third function must have, to be moved with the first.
const worthMoving = 0.15

// mostNamed keeps the list of functions to move short enough to read.
const mostNamed = 4

func (a *adviser) onNarrowStage(st *bottleneck.Stage, tasks profile.Samples) {
	units := a.Profile.UnitsOf(tasks)
	first := units[0]
	if first.Frame != nil && !isEditable(first) {
		return
	}
	units = slices.DeleteFunc(units, func(u profile.Place) bool { return profile.Ratio(u.Samples.Time(), first.Samples.Time()) < worthMoving })
	isMoved := func(s *profile.Sample) bool {
		isIn := func(u profile.Place) bool { return u.Holds(s) }
		goesWithTask := profile.Because(profile.Assist, profile.Sweep, profile.Runnable, profile.RunnableGC, profile.Throttled)
		return (a.isTask(s) || goesWithTask(s)) && !a.Launches(s) && slices.ContainsFunc(units, isIn)
	}
	// More goroutines would not make the collector's work any less.
	if moved := st.Samples().Where(isMoved); 3*moved.Where(a.isTask).Time() < moved.Time() {
		return
	}
	spreading := bottleneck.Spreading{Stage: st, IsMoved: isMoved}
	active := int(math.Round(st.Active))
	if st.Workers >= 2*active && !st.Launches {
		spreading.Most = st.Workers
	}
	gain, workers := a.Spread(spreading)

	r := Remedy{Kind: "overlap", Place: first, Saves: st.Lost.Where(isMoved).Time(), effort: restructure, gain: gain}
	var change string
	switch {
	case spreading.Most > 0:
		r.Kind = "idle_workers"
		change = fmt.Sprintf("Keep more of the %d goroutines that run {site} busy. Only about %d work at a time. Share the work out in "+
			"smaller pieces, and let them start on the next batch without waiting for the slowest.", st.Workers, active)
	case st.RunsBeside && workers > active:
		r.Kind = "parallelize"
		change = fmt.Sprintf("Run {site} on %s, and not on %d. Give each its own memory, and keep the results in order if that matters.",
			words.Count(workers, "goroutine"), active)
	default:
		change = fmt.Sprintf("Run {site} on %s of its own, while the GPU works on another batch. Pass the batches through a buffered "+
			"channel, each in its own memory, and in order if that matters. Give each goroutine its own copy of what that code changes. "+
			"If each batch needs the result of the one before, they cannot overlap: make that code faster instead.",
			words.Count(workers, "goroutine"))
		if st.IsLongLived && !st.Launches && !st.RunsBeside && workers == active {
			change = "Let {site} run ahead of the GPU. Pass whole batches through a buffered channel, each in its own memory, so that neither side waits for the other."
		}
	}
	if first.Samples.Mostly(func(s *profile.Sample) bool { return s.Outside.IsIO() }) {
		r.Kind = "io"
		change += " If one call can carry many items, do that too."
	}
	for _, other := range units[1:min(len(units), mostNamed)] {
		change += " Move " + other.String() + " too."
	}
	if len(units) > mostNamed {
		change += fmt.Sprintf(" Move the %s that the same loop calls as well.", words.Count(len(units)-mostNamed, "other slow function"))
	}
	a.add(r, change+onThreads, describeCallees(first))
}

// onQueue is for a stage that has goroutines enough, of which a lock or a pool lets only a few work.
func (a *adviser) onQueue(st *bottleneck.Stage) {
	place, main := a.Profile.PlaceOf(st.Queue), st.Queue.Main()
	isHeld := func(s *profile.Sample) bool { return !a.IsLaunching(s) && !s.AwaitsDemand() }
	gain, _ := a.Spread(bottleneck.Spreading{Stage: st, IsMoved: isHeld, Most: st.Workers})
	r := Remedy{Kind: "held_slot", Place: place, Saves: st.Lost.Where(isHeld).Time(), gain: gain}
	change := "Raise the size of the pool or the semaphore that {site} waits for, or give the slot back before the slow work."
	switch {
	case profile.Shows(main.Stack, profile.Pools...):
		r.Kind = "io"
		change = fmt.Sprintf("Let the client that {site} uses open %d connections. With net/http, raise the Transport's MaxConnsPerHost "+
			"and MaxIdleConnsPerHost. With database/sql, call SetMaxOpenConns and SetMaxIdleConns.", st.Workers)
	case main.Callee != nil:
		r.Kind = "lock"
		change = "Give each goroutine its own copy of what {site} shares when it calls {callee}. The goroutines wait for each other inside that call."
	case profile.Shows(main.Stack, profile.Mutexes...):
		r.Kind = "lock"
		change = "Do the slow work of {site} before taking the lock or after releasing it. If the lock guards that work, " +
			"give each goroutine its own copy of what it guards."
	}
	evidence := fmt.Sprintf("Of %d goroutines, only about %.0f worked at a time, mostly in %s.",
		st.Workers, st.Active, a.Profile.PlaceOf(st.Samples()))
	a.add(r, withCallee(change, place), evidence)
}

// leastGrowth is more than a machine's load makes of steady work. Work that grows evenly from nothing shows over 3.
const leastGrowth = 2.5

// onOwnCode offers what is always possible: to make the slowest code faster.
func (a *adviser) onOwnCode() {
	place := a.Profile.PlaceOf(a.measured.Where(a.isTask))
	if len(place.Samples) == 0 || place.Frame != nil && !isEditable(place) {
		return
	}
	r := Remedy{Kind: "running", Place: place, effort: invent}
	change := "Make {site} do less, or keep its results and use them again."
	switch split := place.Samples.Split(); split.Top() {
	case profile.Native:
		r.Kind = "native"
		change = "Make {site} ask less of its C library: call it less often, keep what it returns, or choose cheaper options."
	case profile.Blocked:
		r.Kind = "io"
		change = "Make {site} wait less: ask for many items at once, or keep what it gets."
	}
	evidence := describeCallees(place)
	if st := a.StageOf(place.Samples.Main()); st != nil && st.WaitsInLineInC() && st.Own.Where((*profile.Sample).WaitsForCLock) != nil {
		evidence = "Its goroutines take turns at a lock inside the library, so more of them would gain nothing. " + evidence
	}
	if growth := a.Growth(place.Samples); growth >= leastGrowth {
		r.effort = edit
		change = "Find what grows from step to step under {site}, and keep it short or go through only its new part."
		evidence = fmt.Sprintf("For the same work, it took %.1f times as long in the last quarter of the run as in the first. %s", growth, evidence)
	}
	isThere := func(s *profile.Sample) bool { return place.Holds(s) && (a.isTask(s) || s.Cause == profile.Throttled) }
	r.Saves = a.Lost.Where(isThere).Time()
	// Code that does less makes less garbage too.
	cycles := profile.Ratio(a.charges.Where(place.Holds).Time(), a.charges.Time())
	r.gain = a.Remove(bottleneck.Removal{Share: whole(isThere), Cycles: cycles, Least: half})
	a.add(r, change, evidence)
}

// describeCallees says what the calls are that take a place's time. The report cannot tell whether they are needed.
func describeCallees(place profile.Place) string {
	callees := place.CalleesText()
	if callees == "" {
		return ""
	}
	return "Its time is " + callees + ". If such a call gives the same result each time, or is not needed, it is simpler to make it once, or not at all."
}

// withCallee puts the library's function that a place calls for {callee}.
func withCallee(change string, place profile.Place) string {
	callee := profile.ShortName(profile.FunctionOf(place.Samples.Main().Callee))
	return strings.ReplaceAll(change, "{callee}", cmp.Or(callee, "the library's function"))
}
