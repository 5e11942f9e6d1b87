// Package hooks puts the Go runtime's events on the profiler's timeline, in
// the domain "Go". GO_NVTX_CALLBACKS switches the hooks on for a whole run;
// this package lets a program do so for a part of one.
//
// The functions may be called from any goroutine, any number of times. While
// nothing is recording they only note the state, which takes effect on
// activation.
package hooks

import (
	"errors"
	"sync"

	"github.com/gonvtx/gonvtx/gcwatch"
	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// GC selects the hooks on the garbage collector.
type GC struct {
	Cycles bool // cycles, pauses, assists, sweeps and the heap's counters
	Alloc  bool // large allocations
	Free   bool // bytes freed
}

var errNoSched = errors.New("sched needs the trace source, so goroutines' waits are not recorded")

var state struct {
	sync.Mutex
	topics   gcwatch.Topics
	running  bool // between activation and shutdown
	watcher  *gcwatch.Watcher
	timeline *timeline
}

func init() {
	capture.Register(capture.Service{
		Start: func() { setRunning(true) },
		Stop:  func() { setRunning(false) },
		Flush: flush,
	})
}

// EnableGC sets which GC hooks are on, so the zero GC switches them all off.
// Events so far are delivered first.
func EnableGC(hooks GC) error {
	state.Lock()
	defer state.Unlock()
	topics := state.topics & gcwatch.Sched
	if hooks.Cycles {
		topics |= gcwatch.GC
	}
	if hooks.Alloc {
		topics |= gcwatch.Allocs
	}
	if hooks.Free {
		topics |= gcwatch.Frees
	}
	return apply(topics)
}

// EnableSched switches the scheduler's hooks on or off: goroutines' waits, and
// which goroutine calls C on which thread. It returns an error if they cannot
// be recorded because the metrics source is in force.
func EnableSched(on bool) error {
	state.Lock()
	defer state.Unlock()
	if !on {
		return apply(state.topics &^ gcwatch.Sched)
	}
	if err := apply(state.topics | gcwatch.Sched); err != nil {
		return err
	}
	if state.watcher != nil && state.watcher.Source() == gcwatch.Metrics {
		return errNoSched
	}
	return nil
}

func setRunning(running bool) {
	state.Lock()
	defer state.Unlock()
	state.running = running
	if err := apply(state.topics); err != nil {
		sys.Warn(err.Error())
	}
}

func flush() {
	state.Lock()
	w := state.watcher
	state.Unlock()
	if w != nil {
		w.Flush()
	}
}

func apply(topics gcwatch.Topics) (err error) {
	changed := topics != state.topics
	state.topics = topics
	switch wanted := state.running && topics != 0; {
	case wanted && state.watcher == nil:
		if state.timeline == nil {
			state.timeline = newTimeline()
		}
		config := configFromEnv()
		config.Topics = topics
		state.watcher, err = gcwatch.Start(config, state.timeline.handle)
	case !wanted && state.watcher != nil:
		state.watcher.Stop()
		state.watcher = nil
	case wanted && changed:
		state.watcher.SetTopics(topics)
	}
	if topics&gcwatch.GC == 0 || state.watcher == nil {
		state.timeline.endLiveCycle()
	}
	if state.watcher != nil {
		warnOfLimits(topics, state.watcher.Source())
	}
	return err
}
