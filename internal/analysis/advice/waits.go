package advice

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/bottleneck"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A wait is a cause of lost time that a change can end, with the words for that change.
type wait struct {
	kind   string
	match  func(*profile.Sample) bool
	effort effort
	least  float64
	change string
}

// loadingCall matches the CUDA calls that load or unload kernels.
var loadingCall = regexp.MustCompile(`^cu(da)?(Module|Library)(Load|Unload)`)

func inCUDA(classes ...model.CallClass) func(*profile.Sample) bool {
	return func(s *profile.Sample) bool { return s.Cause == profile.CUDAAPI && slices.Contains(classes, s.Class) }
}

func queuedBehind(class model.CallClass) func(*profile.Sample) bool {
	return func(s *profile.Sample) bool { return s.Cause == profile.Queued && s.Class == class }
}

func sleeps(s *profile.Sample) bool {
	return s.Outside == profile.OnTimer && s.Reason == event.ReasonSleep
}

// readsPipe leaves out the pipes of a command that is run anew each time, since several such can run at once.
func readsPipe(s *profile.Sample) bool {
	isPipe := s.Outside == profile.OnPipe || s.Outside == profile.OnFileOrPipe
	return isPipe && s.MeanWait() >= shortCall && !profile.Shows(s.Stack, "os/exec.")
}

func waitsForCPU(s *profile.Sample) bool {
	return s.Cause == profile.Runnable || s.Cause == profile.RunnableGC
}

// waits returns them in order: a sample belongs to the first that matches.
func (a *adviser) waits() []wait {
	hasHandOffs := a.hasManyHandOffs()
	return []wait{
		{"io", func(s *profile.Sample) bool { return s.InPID != 0 }, edit, half,
			"In the other process, take {site} out of the way of each request: keep its result, or run it ahead while the GPU works."},
		{"finalizer", profile.Because(profile.Finalizer), edit, half,
			"Free with a Close method, and not from the finalizer or cleanup that runs {site}."},
		{"lock", a.isBehindOthersLock, edit, half,
			"Do the slow work of {site} before taking the lock or after releasing it. Hold the lock only while you use what it guards."},
		{"long_copy", a.findLongCopies(), edit, nearlyAll,
			"In {site}, copy or clear large buffers in pieces of about 256 KiB, and call runtime.Gosched after each. " +
				"Go cannot interrupt one long copy, so every stop-the-world pause waits for it."},
		{"stw", func(s *profile.Sample) bool { return s.Cause == profile.STW && !s.IsGC && !s.IsHeldUp }, edit, nearlyAll,
			"Stop the world less often in {site}, or not at all. Its pauses stop every goroutine."},
		{"timer", sleeps, edit, nearlyAll,
			"Remove the sleep in {site}, unless it sets a pace that you want. If it polls, wait on a channel instead. " +
				"If it must wait, let several goroutines do so ahead of the GPU. On Linux, Go makes any shorter sleep last about 1 ms."},
		{"timer", func(s *profile.Sample) bool { return s.Outside == profile.OnTimer }, edit, half,
			"Shorten the wait for the timer in {site}, unless it sets a pace that you want. " +
				"If it waits for a batch to fill, send what is queued as soon as the GPU is free. " +
				"If a library waits, look for its option, such as a batch delay or a rate limit."},
		{"io", readsPipe, invent, half,
			"Make the program at the other end of the pipe that {site} waits on faster, unless it sets a pace that you want. " +
				"If that is a Go program too, profile the command that starts both."},
		{"c_calls", a.findSmallCalls(), edit, half,
			"Replace the many small C calls in {site} with one call that handles all the data. Entering C costs more than such a call's work."},
		{"hand_offs", func(s *profile.Sample) bool { return hasHandOffs && isHandOff(s) }, edit, half,
			"In {site}, pass many items through the channel at once, or give each goroutine many items. Waking a goroutine costs more than one item's work."},
		{"page_faults", profile.Because(profile.Paging), edit, half,
			"Keep the memory that {site} uses mapped, and reuse it. For a file, map it once with MAP_POPULATE, " +
				"or read the next batch ahead on another goroutine."},
		{"cpus", func(s *profile.Sample) bool { return s.IsBehind(profile.ByCPU) && a.StageOf(s) == nil && a.CPUs() > 1 }, edit, half,
			fmt.Sprintf("Run {site} on at most %s at once, so that a CPU stays free for the goroutine that launches. "+
				"Go lets a busy goroutine keep its CPU for 10 ms at a time.", words.Count(a.CPUs()-1, "goroutine"))},
		a.throttling(),
		{"pinned", func(s *profile.Sample) bool { return s.IsPageable }, edit, half,
			"In {site}, copy through pinned memory, allocated once with cuMemHostAlloc or cudaMallocHost. " +
				"If you then use the asynchronous copy, wait for it, with an event or by synchronizing its stream, before you " +
				"read or refill that buffer: the call returns while the copy is under way."},
		a.deviceAllocation(),
		{"setup", func(s *profile.Sample) bool {
			return s.Cause == profile.CUDAAPI && loadingCall.MatchString(s.Reason) && a.Subject != bottleneck.StartUp
		}, edit, nearlyAll,
			"Load the GPU code of {site} once, outside the loop, and keep its handle."},
		{"queued", queuedBehind(model.HostFunctionCall), edit, half,
			"Shorten the host functions that the work of {site} waits behind, or give them a stream of their own."},
		{"queued", queuedBehind(model.GraphLaunchCall), invent, half,
			"Take host nodes and waits out of the CUDA graph that {site} launches."},
		{"queued", queuedBehind(model.BarrierCall), invent, half,
			"Check whether the stream of {site} has to wait for that event."},
		{"queued", profile.Because(profile.Queued), invent, half,
			"Check with nvidia-smi whether another process uses the GPU. The work of {site} was launched, and did not start."},
		{"other_process", profile.Because(profile.OtherProcess), invent, half,
			fmt.Sprintf("Give process %d a GPU of its own. Another process was using the GPU while this one had work for it.", a.Process.PID)},
		a.launching(),
		{"copies", func(s *profile.Sample) bool {
			return s.Kind == profile.Work && s.WorkKind == model.Copy && a.Work.Mostly((*profile.Sample).IsCopy)
		}, invent, half,
			"Copy less in {site}: keep data on the GPU between steps, and send it in a smaller type."},
	}
}

// everywhere is the kinds whose change ends the wait wherever it is, or whose places belong together, as allocating and freeing do.
var everywhere = []string{"quota", "c_threads", "crowded", "other_process", "cuda_api", "device_memory", "launches", "hand_offs", "pinned"}

func (a *adviser) onWaits() {
	waits, known := a.waits(), map[*profile.Sample]int{}
	for _, s := range slices.Concat(a.Lost, a.Own, a.Work) {
		known[s] = slices.IndexFunc(waits, func(w wait) bool { return w.match(s) && (s.Kind != profile.Work || s.WorkKind == model.Copy) })
	}
	measured := slices.Concat(a.measured, a.Work)
	for i, w := range waits {
		matches := func(s *profile.Sample) bool { return known[s] == i }
		// What the launcher waited behind is not in its own samples.
		samples := measured.Where(matches)
		if lost := a.Lost.Where(matches); lost.Time() > samples.Time() {
			samples = lost
		}
		if len(samples) == 0 {
			continue
		}
		place := a.Profile.PlaceOf(samples)
		isThere := func(s *profile.Sample) bool {
			return matches(s) && (slices.Contains(everywhere, w.kind) || place.Holds(s))
		}
		removal := bottleneck.Removal{Least: w.least, Share: func(s *profile.Sample) float64 {
			if s.Kind == profile.Work { // a copy gets faster, and does not go
				return half * whole(isThere)(s)
			}
			return whole(isThere)(s)
		}}
		// If a sleep polls, what it polls for takes the time, but for the last sleep of each step.
		if count := place.Samples.Sum().Count; w.kind == "timer" && count > 2*int64(a.Steps) {
			removal.Least = profile.Ratio(int64(a.Steps), count)
		}
		r := Remedy{Kind: w.kind, Place: place, effort: w.effort, gain: a.Remove(removal)}
		r.Saves = slices.Concat(a.Lost, a.Work).Where(isThere).Time()
		r.isForGC, r.isForever = w.kind == "finalizer", w.kind == "device_memory"
		a.add(r, w.change, describeWaits(place))
	}
	a.onFewProcs()
}

func describeWaits(place profile.Place) string {
	main, sum := place.Samples.Main(), place.Samples.Sum()
	switch {
	case main.Kind == profile.Work:
		return fmt.Sprintf("It copied %s in %s.", words.Bytes(sum.Bytes), words.Duration(sum.Time))
	case main.InPID != 0:
		return fmt.Sprintf("Process %d ran that code while this one waited. The link is inferred.", main.InPID)
	case main.Outside != "" && sum.Count > 0:
		return fmt.Sprintf("It waited %s.", words.Waits(sum.Count, sum.WaitTime))
	case main.Cause == profile.CUDAAPI && main.Reason != "":
		return "Most of the time went to " + main.Reason + "."
	}
	return ""
}

// isBehindOthersLock leaves out a lock that a stage's workers queue for, since ending that wait only lets them work at once.
func (a *adviser) isBehindOthersLock(s *profile.Sample) bool {
	st := a.StageOf(s)
	return s.IsBehind(profile.ByLock) && (st == nil || st.Queue == nil)
}

// findLongCopies matches the time that others lost to a goroutine which could not be stopped, if it was seen to copy.
// The system can also keep a goroutine from stopping, by taking its CPU away.
func (a *adviser) findLongCopies() func(*profile.Sample) bool {
	holders := a.Lost.Where(func(s *profile.Sample) bool { return s.IsHeldUp }).ByOwner()
	if len(holders) == 0 {
		return func(*profile.Sample) bool { return false }
	}
	holder := holders[0]
	copies := a.Own.Where(holder.Holds).Where(profile.Because(profile.Running)).Mostly(func(s *profile.Sample) bool {
		return profile.Shows(s.Stack, "runtime.memmove", "runtime.memclr")
	})
	return func(s *profile.Sample) bool {
		return (copies || !a.Process.HasSamples) && (s.IsHeldUp || s.IsBehind(profile.ByCPU)) && holder.Holds(s)
	}
}

const (
	// manySmall steps for each launch are more than a launch's own few calls and wake-ups can explain.
	manySmall = 50
	// Entering C takes about 0.1 µs, and 0.3 µs with Go's tracer on. Code that
	// takes smallCall or less for each call, its loop included, is mostly doing that.
	smallCall = 2000
	// A hand-off takes about a microsecond, and several if it has to wake a thread.
	smallItem = 10_000
)

// findSmallCalls matches the time of the function that makes most C calls, if that goes to entering C.
func (a *adviser) findSmallCalls() func(*profile.Sample) bool {
	place := a.Profile.PlaceOf(a.InProcess(profile.Calls).Where(profile.Because(profile.Native)).Without(a.Launches))
	isThere := func(s *profile.Sample) bool {
		return (isWork(s) || s.Cause == profile.Throttled) && place.Holds(s) && !a.Launches(s)
	}
	count := place.Samples.Sum().Count
	areSmall := count >= manySmall*int64(a.Steps) && a.measured.Where(isThere).Where(isWork).Time() <= count*smallCall
	return func(s *profile.Sample) bool { return areSmall && isThere(s) }
}

func isHandOff(s *profile.Sample) bool {
	_, direct := framesUnder(s)
	return s.Cause == profile.Runnable || s.Cause == profile.Running && profile.Shows(direct, "runtime.chan", "runtime.selectgo", "runtime.newproc")
}

func (a *adviser) hasManyHandOffs() bool {
	wakeUps := a.Own.Where(waitsForCPU).Sum().Count
	return wakeUps >= manySmall*int64(a.Steps) && a.Lost.Where(isHandOff).Time() <= wakeUps*smallItem
}

func (a *adviser) throttling() wait {
	w := wait{"crowded", profile.Because(profile.Throttled), restructure, half,
		"Give the program CPUs of its own, or stop what else runs on this machine. The system kept its threads waiting to run others."}
	switch crowding, cpus := a.Process.Crowding, a.Heap.UsableCPUs(); {
	// A pool usually has a thread for each CPU, which leaves none for Go.
	case cpus > 0 && crowding.CThreads >= nearlyAll*float64(cpus):
		w.kind, w.effort = "c_threads", edit
		w.change = fmt.Sprintf("Make the C library's thread pool smaller than the number of CPUs, or stop its threads from spinning. "+
			"For OpenMP, set OMP_NUM_THREADS or OMP_WAIT_POLICY=passive. C code in this process kept about %s busy.",
			words.Count(int(math.Round(crowding.CThreads)), "thread"))
	case crowding.IsOverQuota && a.Heap.Settings != nil:
		w.kind, w.effort = "quota", edit
		w.change = fmt.Sprintf("Raise the container's quota of %g CPUs, or use less CPU in it. The system stopped the program each time that the quota was used up.",
			float64(a.Heap.Settings.ContainerMilliCPUs)/1000)
	}
	return w
}

func (a *adviser) deviceAllocation() wait {
	isAllocation := inCUDA(model.AllocateCall, model.FreeCall, model.PinCall)
	w := wait{"cuda_api", isAllocation, edit, nearlyAll,
		"Allocate the memory of {site} once, outside the loop, and reuse it."}
	if m := a.Process.DeviceMemory; m.IsLeftToFinalizers() {
		w.kind = "device_memory"
		w.change = fmt.Sprintf("Reuse the device memory of {site}, or free it as soon as you are done with it. Finalizers made %s of the %s "+
			"calls that free it. They run only after a GC cycle, and the GC does not know the memory's size.",
			words.Number(int64(m.ByFinalizers)), words.Number(int64(m.Frees)))
		if m.Peak > 0 {
			w.change += fmt.Sprintf(" The peak was %s, and up to %s was waiting for a cycle.", words.Bytes(uint64(m.Peak)), words.Bytes(uint64(m.Waiting)))
		}
	}
	return w
}

func (a *adviser) launching() wait {
	isOnGPU := a.Subject == bottleneck.Gaps && a.Profile.Between == ""
	w := wait{"launches", func(s *profile.Sample) bool { return isOnGPU && a.IsLaunching(s) }, restructure, half,
		"Launch fewer and larger kernels from {site}, as with a larger batch, or replay them as a CUDA graph. Synchronize once for many of them."}
	if copies := a.Work.Where((*profile.Sample).IsCopy).Sum(); 2*copies.Count > a.Work.Sum().Count {
		w.kind, w.effort = "copies", edit
		w.change = fmt.Sprintf("Gather the data that {site} copies into one buffer, and copy that in one call. It made %s copies of about %s each.",
			words.Number(copies.Count), words.Bytes(copies.Bytes/uint64(copies.Count)))
	}
	return w
}

func (a *adviser) onFewProcs() {
	procs, cpus := a.Heap.MaxProcs, a.Heap.UsableCPUs()
	r := Remedy{Kind: "gomaxprocs", Saves: a.Lost.Where(waitsForCPU).Time()}
	r.gain = a.Remove(bottleneck.Removal{Share: whole(waitsForCPU), Least: half, Procs: cmp.Or(cpus, 2*procs)})
	switch {
	case procs == 0:
	case cpus == 0:
		a.add(r, fmt.Sprintf("Raise GOMAXPROCS from %d, if there are CPUs to spare.", procs), "Goroutines waited for a CPU.")
	case cpus > procs:
		r.Env = map[string]string{"GOMAXPROCS": fmt.Sprint(cpus)}
		a.add(r, fmt.Sprintf("Raise GOMAXPROCS from %d to %d, the number of CPUs that the program may use.", procs, cpus), "Goroutines waited for a CPU.")
	}
}

func (a *adviser) onSource() {
	place, sum := a.Profile.PlaceOf(a.Source), a.Source.Sum()
	isSource := func(s *profile.Sample) bool {
		return s.Location == a.Source[0].Location && s.Cause == a.Source[0].Cause
	}
	room := a.Remove(bottleneck.Removal{Share: whole(isSource), Least: 1})
	r := Remedy{Kind: Paced, Place: place, Saves: a.Lost.Where(isSource).Time(), NextLimit: "the source", isForever: true}
	rate := profile.Ratio(sum.Count*1e9, a.Length)
	if main := a.Source.Main(); sleeps(main) && !main.KeepsTime {
		// A sleep that stands for a source leaves the same record as one that polls.
		a.add(r, fmt.Sprintf("Nothing, if the sleep in {site} is meant to set a rate of %.0f a second; if it polls or backs off, wait on a channel instead.", rate),
			fmt.Sprintf("Without that sleep, there is room for about %.1f times the rate.", room.Subject.High))
		return
	}
	a.add(r, fmt.Sprintf("Nothing, if %.0f a second is the rate that you want.", rate),
		fmt.Sprintf("The program keeps up, with room for about %.1f times that. Only a shorter wait in %s would make it faster.", room.Subject.High, place))
}

func (a *adviser) onNoDemand() {
	r := Remedy{Kind: NoDemand, Saves: a.Lost.Where((*profile.Sample).AwaitsDemand).Time(), NextLimit: "the rate of requests", isForever: true}
	a.add(r, "Nothing: waiting for requests is no stall. To see the server's limit, send it more requests at once.",
		"If its clients had more to send, look at what delays them.")
}
