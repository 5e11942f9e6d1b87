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

// Windows with the first three outcomes count. A distorted one counts only where understatesStall says so.
const (
	ok         outcome = "ok"
	longWork   outcome = "long_work"  // no work was recorded, and the driver says that the GPU is busy
	noWork     outcome = "no_work"    // no work was recorded, and the device was idle
	ended      outcome = "ended"      // the program ended before the window did
	distorted  outcome = "distorted"  // profiling cost enough to change the verdict
	incomplete outcome = "incomplete" // events were lost, CUPTI could not record, or the work may be too long
	noGPU      outcome = "no_gpu"     // the program has not loaded CUDA, and no ranges stand for its work
	busy       outcome = "busy"       // another capture was running
	failed     outcome = "failed"     // the program did not answer or refused, or the analysis failed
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
