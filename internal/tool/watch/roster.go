package watch

import (
	"cmp"
	"maps"
	"slices"
	"sync"
)

// A roster remembers the program's devices, and makes one window of its processes' answers. A recording names only
// the devices that ran something, and without the roster a device that had stalled for good would leave the metrics.
type roster struct {
	devices map[uint32]seat // by number
	// doubtful is for how many more windows silence proves nothing, since long work has been seen.
	doubtful int
	// isLocal says that the program runs on this machine, so that its GPUs are among the driver's.
	isLocal bool
}

// A seat is who last used a device, and which GPU it was.
type seat struct {
	pid  uint32
	uuid string
}

// doubtfulWindows is how long the sight of long work lasts. A window sees
// the launch of work that is ten times its length once in about that many.
const doubtfulWindows = 10

// combine takes at least one answer. A process whose answer cannot be
// used is left out with its devices, and does not spoil the others' part.
func (r *roster) combine(answers []*answer, askDriver func() driverStates) *window {
	w := new(window)
	r.doubtful = max(r.doubtful-1, 0)
	for _, a := range answers {
		w.figures.add(&a.figures)
		for device := range a.figures.devices() {
			if _, isKnown := r.devices[device]; isKnown || len(r.devices) < maxDevices {
				r.devices[device] = seat{a.PID, a.UUIDs[device]}
			}
		}
		if a.HasLongWork {
			r.doubtful = doubtfulWindows
		}
	}
	lead := slices.MaxFunc(answers, func(a, b *answer) int { return cmp.Compare(r.claim(a), r.claim(b)) })
	w.Outcome, w.Verdict, w.Notes, w.Advice, w.page = lead.Outcome, lead.Verdict, lead.Notes, lead.Advice, lead.Page

	askDriver = sync.OnceValue(askDriver)
	var states []state
	for device, user := range r.silentDevices(w, answers) {
		s := r.stateOf(device, user, askDriver)
		states = append(states, s)
		if s != inDoubt {
			w.figures.addObserved(device, user.Seen)
		}
		if s == atRest {
			w.figures.addUnused(device, user.Seen)
		}
	}
	if w.Outcome == noWork {
		w.explainSilence(states)
	}
	return w
}

// claim says how well an answer stands for the window. One with figures comes first, and of those the one
// with the worst outcome and then the worst stall. The trouble of a helper, which has no device, comes last.
func (r *roster) claim(a *answer) float64 {
	const helpers, silent, troubled, counted = 0, 100, 200, 300
	worse := float64(slices.Index(outcomes, a.Outcome))
	hasDevice := a.HasGPU || slices.ContainsFunc(slices.Collect(maps.Values(r.devices)), func(s seat) bool { return s.pid == a.PID })
	switch {
	case a.counts():
		return counted + worse + a.figures.badness()
	case a.Outcome != noWork && (hasDevice || a.HasWork):
		return troubled + worse
	case a.Outcome == noWork:
		return silent
	}
	return helpers + worse
}

// silentDevices returns the devices on which the window has no work, each with the answer of its process.
func (r *roster) silentDevices(w *window, answers []*answer) map[uint32]*answer {
	silent, working := map[uint32]*answer{}, w.figures.devices()
	for device, s := range r.devices {
		at := slices.IndexFunc(answers, func(a *answer) bool { return a.PID == s.pid })
		if at < 0 && w.Outcome == noWork { // the program has restarted, and has yet to show what it uses
			at = slices.IndexFunc(answers, func(a *answer) bool { return a.Outcome == noWork })
		}
		switch _, hasWork := working[device]; {
		case hasWork:
		case at < 0 && w.Counts():
			delete(r.devices, device)
		case at >= 0 && (answers[at].Outcome == noWork || answers[at].counts()):
			silent[device] = answers[at]
		}
	}
	at := slices.IndexFunc(answers, func(a *answer) bool { return a.Outcome == noWork && (a.HasGPU || a.HasLongWork) })
	if w.Outcome == noWork && len(silent) == 0 && at >= 0 {
		silent[0] = answers[at] // whatever the program can see, its first device has that number
	}
	return silent
}

// stateOf weighs the evidence on a silent device. Work that was launched
// before a window has no record in it, so silence alone does not show rest.
// Only recorded work says which GPU a device is. Until there is some, all of the machine's GPUs must agree.
func (r *roster) stateOf(device uint32, user *answer, askDriver func() driverStates) state {
	said := inDoubt
	if uuid := r.devices[device].uuid; uuid != "" {
		said = askDriver()[uuid]
	} else if user.HasGPU && r.isLocal {
		said = askDriver().ofAll()
	}
	switch {
	case said == atWork:
		return atWork
	case user.HasLongWork:
		return inDoubt
	case said == atRest, !user.MayAwaitWork && r.doubtful == 0:
		return atRest
	}
	return inDoubt
}

// explainSilence words a window in which no device has any work, from their states.
func (w *window) explainSilence(states []state) {
	switch {
	case len(states) == 0:
		w.Outcome = noGPU
		w.Verdict = "The program has not loaded CUDA, and the window has no ranges that stand for a GPU's work."
	case slices.Contains(states, atWork):
		w.Outcome, w.Notes, w.Advice = longWork, nil, nil
		w.Verdict = "The driver says that the GPU is busy, with work that is too long for the window or another program's."
	case !w.Counts():
		w.Outcome, w.Notes, w.Advice = incomplete, nil, nil
		w.Verdict = "The GPU may have run work that is too long for the window, and nvidia-smi does not settle it. Raise --for."
	}
}
