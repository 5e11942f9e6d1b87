package watch

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/gonvtx/gonvtx/internal/tool/run"
)

// A source records windows of a running program.
type source interface {
	// Record returns each process's recording, and at least one.
	Record(ctx context.Context, length time.Duration) []run.Recording
}

// A watcher takes the windows, and puts what they show on the board. One goroutine uses it.
type watcher struct {
	*Job
	target  string // as the status page names it
	board   *board
	keeper  *keeper // nil if no pages are kept
	analyze func(context.Context, question, *os.File) (*answer, error)
	driver  func(context.Context) driverStates

	counters *counters
	roster   *roster
	recent   []*window
	last     *window

	toldAt        map[outcome]time.Time
	hasComplained bool // since the last window that counted
	// keepFailed says that the last try at keeping a page failed, and that the user has been told.
	keepFailed bool
}

// run takes windows until ctx ends, the first of them after a wait.
func (w *watcher) run(ctx context.Context, from source, wait time.Duration) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		next := time.Now().Add(w.Length + w.pause())
		w.takeSafely(ctx, from)
		wait = time.Until(next)
	}
}

// takeSafely outlives a fault of its own, since the end of watch can be the end of the service's container.
func (w *watcher) takeSafely(ctx context.Context, from source) {
	defer func() {
		if fault := recover(); fault != nil {
			w.tell(&window{Outcome: failed, Verdict: fmt.Sprint("a fault in gonvtx watch: ", fault)})
		}
	}()
	if taken := w.take(ctx, from); ctx.Err() == nil {
		w.add(taken)
	}
}

// pause returns a time between two windows. It varies by half either way, so that windows
// keep step neither with the program's own periodic work nor with other replicas' windows.
func (w *watcher) pause() time.Duration {
	return time.Duration(float64(w.Every-w.Length) * (0.5 + rand.Float64()))
}

func (w *watcher) take(ctx context.Context, from source) *window {
	recordings := from.Record(ctx, w.Length)
	now := time.Now()
	q := question{
		Length: w.Length, MinGap: w.Profile.Options.MinGap, Between: w.Profile.Options.Between,
		PageFrom: math.MaxFloat64, Title: fmt.Sprintf("%s at %s UTC", w.target, now.UTC().Format(time.DateTime)),
	}
	if w.keeper != nil {
		q.PageFrom = w.keeper.threshold(now)
	}
	var answers []*answer
	for _, r := range recordings {
		answers = append(answers, w.answerFor(ctx, q, r))
	}
	taken := w.roster.combine(answers, func() driverStates { return w.driver(ctx) })
	taken.End = time.Now()
	return taken
}

func (w *watcher) answerFor(ctx context.Context, q question, r run.Recording) *answer {
	err := r.Err
	if r.File != nil {
		defer r.Release()
		a, failure := w.analyze(ctx, q, r.File)
		// That a process which has ended left no whole recording is no fault.
		if failure == nil && (err == nil || a.Outcome != incomplete) {
			return a
		}
		err = cmp.Or(err, failure)
	}
	return &answer{Outcome: outcomeOf(err), PID: uint32(r.PID), Verdict: err.Error()}
}

func (w *watcher) add(taken *window) {
	w.counters.add(taken)
	if len(taken.page) > 0 {
		err := w.keeper.offer(taken.page, taken.End, taken.figures.badness())
		if err != nil && !w.keepFailed {
			w.Profile.Console.Say("cannot keep a window: %v", err)
		}
		w.keepFailed, taken.page = err != nil, nil
	}
	if taken.Counts() {
		// Views share the old list, so it is not changed in place.
		w.recent = slices.Concat(w.recent, []*window{taken})
		for len(w.recent) > heldCount || len(w.recent) > recentCount && time.Since(w.recent[0].End) > clientMemory {
			w.recent = w.recent[1:]
		}
	}
	w.last = taken
	w.publish()
	w.tell(taken)
}

// complaintPeriod is the least time between two lines about one outcome, since stderr is the service's log too.
const complaintPeriod = time.Hour

// tell writes a line when a window does not count, and one when windows count again.
func (w *watcher) tell(taken *window) {
	switch {
	case taken.Counts() && w.hasComplained:
		w.Profile.Console.Say("windows count again")
		w.hasComplained = false
	case taken.Outcome == ended: // nothing is wrong
	case !taken.Counts() && time.Since(w.toldAt[taken.Outcome]) >= complaintPeriod:
		w.Profile.Console.Say("a window does not count (%s): %s", taken.Outcome, taken.reason())
		w.toldAt[taken.Outcome], w.hasComplained = time.Now(), true
	}
}

func (w *watcher) publish() {
	v := &view{
		Target: w.target, Every: w.Every, Length: w.Length,
		Last: w.last, recent: w.recent, metrics: w.counters.metrics(),
	}
	if w.keeper != nil {
		v.Kept, v.keepDir = slices.Clone(w.keeper.pages), w.keeper.dir
	}
	w.board.view.Store(v)
}
