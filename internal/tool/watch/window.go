package watch

import (
	"errors"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/internal/tool/run"
)

// A window is what one look at the program found, in all of its processes.
type window struct {
	End     time.Time
	Outcome outcome
	// Verdict is the analysis's, or says why there is none.
	Verdict       string
	Notes, Advice []string

	figures figures // empty unless the window counts towards the metrics
	page    []byte
}

// Counts reports whether the window's time is in the metrics.
func (w *window) Counts() bool { return len(w.figures.profile.Devices) > 0 }

// reason says why a window does not count.
func (w *window) reason() string {
	if len(w.Notes) == 0 || w.Outcome == noGPU {
		return w.Verdict
	}
	return strings.Join(w.Notes, " ")
}

// An outcome says how a window went. Its name is a label's value, so none may change.
type outcome string

const (
	ok         outcome = "ok"
	longWork   outcome = "long_work"
	noWork     outcome = "no_work"
	ended      outcome = "ended"
	distorted  outcome = "distorted"
	incomplete outcome = "incomplete"
	noGPU      outcome = "no_gpu"
	busy       outcome = "busy"
	failed     outcome = "failed"
)

// outcomes is in order from the best to the worst.
var outcomes = []outcome{ok, longWork, noWork, ended, distorted, incomplete, noGPU, busy, failed}

// outcomeOf returns the outcome of a recording that could not be made, or not be analysed.
func outcomeOf(err error) outcome {
	switch {
	case errors.Is(err, run.ErrBusy):
		return busy
	case errors.Is(err, run.ErrEnded):
		return ended
	}
	return failed
}
