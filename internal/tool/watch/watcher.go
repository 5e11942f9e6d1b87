package watch

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"time"
)

// A source records windows of a running program.
type source interface {
	// Record returns the path of each process's recording, in dir.
	Record(ctx context.Context, length time.Duration, dir string) (paths []string, err error)
}

// A watcher takes the windows, and puts what they show on the board. One goroutine uses it.
type watcher struct {
	*Job
	target  string // as the status page names it
	board   *board
	keeper  *keeper // nil if no pages are kept
	analyze func(context.Context, question) (*answer, error)

	counters *counters
	roster   roster
	recent   []*window
	last     *window

	toldAt        map[outcome]time.Time
	hasComplained bool // since the last window that counted
	// keepFailed says that the last try at keeping a page failed, and that the user has been told.
	keepFailed bool
}

// run takes windows until ctx ends, the first of them after a wait.
func (w *watcher) run(ctx context.Context, from source, wait time.Duration) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		next := time.Now().Add(w.Length + w.pause())
		taken := w.take(ctx, from)
		if ctx.Err() != nil {
			return
		}
		w.add(taken)
		wait = time.Until(next)
	}
}

// pause returns a time between two windows. It varies by half either way, so that windows
// keep step neither with the program's own periodic work nor with other replicas' windows.
func (w *watcher) pause() time.Duration {
	return time.Duration(float64(w.Every-w.Length) * (0.5 + rand.Float64()))
}

func (w *watcher) take(ctx context.Context, from source) *window {
	answers, err := w.recordAndAnalyze(ctx, from)
	var taken *window
	if err != nil {
		taken = failedWindow(err)
	} else {
		taken = w.roster.combine(answers)
	}
	taken.End = time.Now()
	return taken
}

func (w *watcher) recordAndAnalyze(ctx context.Context, from source) (answers []*answer, _ error) {
	// A new folder each time outlives whatever cleans the temporary folder of a machine.
	dir, err := os.MkdirTemp("", "gonvtx-window-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	paths, err := from.Record(ctx, w.Length, dir)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	q := question{
		Length: w.Length, MinGap: w.Profile.Options.MinGap, Between: w.Profile.Options.Between,
		PageFrom: math.MaxFloat64, Title: fmt.Sprintf("%s at %s UTC", w.target, now.UTC().Format(time.DateTime)),
	}
	if w.keeper != nil {
		q.PageFrom = w.keeper.threshold(now)
	}
	for _, q.Path = range paths {
		a, err := w.analyze(ctx, q)
		if err != nil {
			return nil, err
		}
		answers = append(answers, a)
	}
	return answers, nil
}

func (w *watcher) add(taken *window) {
	w.counters.add(taken)
	if len(taken.page) > 0 {
		err := w.keeper.offer(taken.page, taken.End, badness(taken.totals))
		if err != nil && !w.keepFailed {
			w.Profile.Console.Say("cannot keep a window: %v", err)
		}
		w.keepFailed, taken.page = err != nil, nil
	}
	if taken.Counts() {
		// Views share the old list, so it is not changed in place.
		w.recent = slices.Concat(w.recent[max(len(w.recent)+1-recentCount, 0):], []*window{taken})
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
