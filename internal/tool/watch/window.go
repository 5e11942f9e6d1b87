package watch

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/totals"
	"github.com/gonvtx/gonvtx/internal/tool/run"
)

// A window is what one look at the program found, in all of its processes.
type window struct {
	End     time.Time
	Outcome outcome
	// Verdict is the analysis's, or says why there is none.
	Verdict       string
	Notes, Advice []string

	totals   totals.Totals // empty unless the window counts towards the metrics
	profiles [][]byte
	page     []byte
}

// Counts reports whether the window's time is in the metrics.
func (w *window) Counts() bool { return len(w.totals) > 0 }

func failedWindow(err error) *window {
	if errors.Is(err, run.ErrBusy) {
		return &window{Outcome: busy, Verdict: err.Error()}
	}
	return &window{Outcome: failed, Verdict: err.Error()}
}

// A roster remembers which process last used each device. A recording names only the devices that
// ran something, and without the roster a device that had stalled for good would leave the metrics.
type roster map[string]uint32

// combine makes a window of its processes' answers, of which there is at least one.
func (r roster) combine(answers []*answer) *window {
	lead := slices.MaxFunc(answers, compareClaims)
	w := &window{Outcome: lead.Outcome, Verdict: lead.Verdict, Notes: lead.Notes, Advice: lead.Advice}
	// Half of a window would say that the other process's devices were not observed, or not used.
	if w.Outcome != noWork && len(lead.Totals) == 0 {
		return w
	}
	w.totals, w.page = totals.Totals{}, lead.Page
	for _, a := range answers {
		w.totals.Add(a.Totals)
		for device := range a.Totals {
			if _, isKnown := r[device]; isKnown || len(r) < maxDevices {
				r[device] = a.PID
			}
		}
		if len(a.Profile) > 0 {
			w.profiles = append(w.profiles, a.Profile)
		}
	}
	r.addUnused(w, answers)
	if len(w.totals) == 0 {
		w.Outcome = noGPU
		w.Verdict = "The program has not loaded CUDA, and has no ranges that stand for a GPU's work."
	}
	return w
}

// compareClaims orders answers by how much they say of the window: one that cannot be used
// comes before one that can, then the worse outcome, and then the worse stall.
func compareClaims(a, b *answer) int {
	claim := func(a *answer) float64 {
		switch {
		case a.Outcome == noWork: // as a helper process has
			return -1
		case len(a.Totals) == 0:
			return float64(len(outcomes) + slices.Index(outcomes, a.Outcome))
		}
		return float64(slices.Index(outcomes, a.Outcome)) + badness(a.Totals)
	}
	return cmp.Compare(claim(a), claim(b))
}

// addUnused adds the devices that ran nothing in the window, as idle for all of it.
func (r roster) addUnused(w *window, answers []*answer) {
	add := func(device string, a *answer) {
		d := w.totals.Device(device)
		d.Observed = a.Seen
		d.AddIdle(totals.NoWork, totals.NoFunction, a.Seen)
	}
	for device, pid := range r {
		user := slices.IndexFunc(answers, func(a *answer) bool { return a.PID == pid })
		switch {
		case w.totals[device] != nil:
		case user >= 0:
			add(device, answers[user])
		case w.Outcome == noWork: // the program has restarted, and has yet to show what it uses
			add(device, answers[0])
		default:
			delete(r, device)
		}
	}
	withGPU := slices.IndexFunc(answers, func(a *answer) bool { return a.HasGPU })
	if len(w.totals) == 0 && withGPU >= 0 {
		add("0", answers[withGPU]) // whatever the program can see, its first device has that number
	}
}

// reason says why a window does not count.
func (w *window) reason() string {
	if len(w.Notes) == 0 || w.Outcome == noGPU {
		return w.Verdict
	}
	return strings.Join(w.Notes, " ")
}
