package trace

import (
	"errors"
	"io"
	"runtime"
	"runtime/debug"
	rtrace "runtime/trace"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/ballast"
	"github.com/gonvtx/gonvtx/internal/live/source/metrics"
	"github.com/gonvtx/gonvtx/internal/live/source/outlet"
	"github.com/gonvtx/gonvtx/internal/live/source/trace/wire"
)

const everything = ^event.Topics(0)

// A rig drives a source by hand, with automatic collection off so that the test knows every cycle.
type rig struct {
	*Source
	t      *testing.T
	events []event.Event
	first  uint64 // the number of the first cycle
	// change, if not nil, gets each lot of generations before the source does.
	change func([]generation) ([]generation, error)
}

type tampered struct {
	recorder
	rig *rig
}

func (r tampered) take(advance bool) ([]generation, bool, error) {
	fresh, advanced, err := r.recorder.take(advance)
	if r.rig.change != nil {
		fresh, err = r.rig.change(fresh)
	}
	return fresh, advanced, err
}

func newRig(t *testing.T, open func() recorder) *rig {
	percent := debug.SetGCPercent(-1)
	r := &rig{t: t}
	out := outlet.New(everything, 1<<20, func(e *event.Event) { r.events = append(r.events, *e) })
	totals := metrics.NewTotals(out, new(ballast.Load))
	r.Source, r.first = NewSource(out, totals, false), totals.Last.Cycles+1
	r.open = func() recorder { return tampered{open(), r} }
	t.Cleanup(func() {
		r.Close()
		debug.SetGCPercent(percent)
	})
	r.collect(0)
	return r
}

// collect runs cycles, and then flushes.
func (r *rig) collect(times int) {
	r.t.Helper()
	for range times {
		runtime.GC()
	}
	if err := r.Deliver(true, false); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) of(kind event.Kind) []event.Event {
	return slices.DeleteFunc(slices.Clone(r.events), func(e event.Event) bool { return e.Kind != kind })
}

// want checks which cycles came, counted from 0, and that all others and all time are accounted for.
func (r *rig) want(delivered []uint64, lost uint64, reason string) {
	r.t.Helper()
	var numbers []uint64
	var admitted uint64
	var reasons []string
	var covered int64
	for _, e := range r.events {
		switch e.Kind {
		case event.Cycle:
			numbers = append(numbers, e.Cycle-r.first)
		case event.Dropped:
			admitted, reasons = admitted+e.Cycles, append(reasons, e.Reason)
			fallthrough
		case event.Decoded:
			if from := e.End - int64(e.Span); covered != 0 && from != covered {
				r.t.Errorf("got a %v from %d, want it from %d, where the last ended", e.Kind, from, covered)
			}
			covered = e.End
		}
	}
	if got := strings.Join(slices.Compact(reasons), ", "); !slices.Equal(numbers, delivered) || admitted != lost || got != reason {
		r.t.Errorf("got cycles %v and %d lost (%s), want %v and %d lost (%s)", numbers, admitted, got, delivered, lost, reason)
	}
}

func eachRecorder(t *testing.T, test func(*rig)) {
	if newEmptiedRecorder() == nil {
		t.Fatalf("the flight recorder of %s has changed inside, so its backlog stays on the heap", runtime.Version())
	}
	t.Run("emptied", func(t *testing.T) { test(newRig(t, newRecorder)) })
	t.Run("copied", func(t *testing.T) { test(newRig(t, func() recorder { return newCopiedRecorder() })) })
}

func TestStrayStop(t *testing.T) {
	eachRecorder(t, func(r *rig) {
		runtime.GC()
		rtrace.Stop()
		r.collect(2)
		r.collect(2)
		r.want([]uint64{0, 3, 4}, 2, event.DroppedStopped)
	})
}

// The program's own trace starts the tracer again before the source has noticed.
func TestStrayStopThenStart(t *testing.T) {
	r := newRig(t, newRecorder)
	rtrace.Stop()
	runtime.GC()
	rtrace.Start(io.Discard)
	r.collect(2)
	rtrace.Stop()
	r.collect(0)
	r.collect(1)
	r.want([]uint64{1, 2, 3}, 1, event.DroppedStopped)
}

func TestProgramsOwnTraceLosesNothing(t *testing.T) {
	eachRecorder(t, func(r *rig) {
		rtrace.Start(io.Discard)
		runtime.GC()
		rtrace.Stop()
		r.collect(1)
		r.want([]uint64{0, 1}, 0, "")
	})
}

// lose forgets a generation with that many cycles, as a full flight recorder does.
func (r *rig) lose(cycles int) {
	for range cycles {
		runtime.GC()
	}
	r.change = func([]generation) ([]generation, error) { return nil, nil }
	r.subscription.take(true)
	r.change = nil
}

func TestFallingBehind(t *testing.T) {
	r := newRig(t, newRecorder)
	r.lose(3)
	r.collect(1)
	r.want([]uint64{3}, 3, event.DroppedBehind)

	r.behindAt = 1 << 62 // so that the next time is soon after, however slow this machine
	r.lose(1)
	r.collect(1)
	if rtrace.IsEnabled() {
		t.Error("got a tracer that runs after falling behind twice, want it resting")
	}
	r.restTo = 1 << 62
	r.collect(2)
	r.restTo = 0
	r.collect(0)
	r.collect(1)
	r.want([]uint64{3, 5, 8}, 6, event.DroppedBehind)
}

// Whatever else may take cycles out of the trace, the runtime's own count shows it.
func TestCyclesMissingFromAWholeTrace(t *testing.T) {
	r := newRig(t, newRecorder)
	r.change = func(fresh []generation) ([]generation, error) {
		for i, g := range fresh {
			fresh[i].Batches = slices.DeleteFunc(g.Batches, func(data []byte) bool {
				var tables wire.Tables
				var events wire.Queue
				tables.Load(wire.Generation{Batches: [][]byte{data}}) // which lacks a clock
				events.Begin(&tables)
				return len(events.Threads) > 0
			})
		}
		return fresh, nil
	}
	r.collect(2)
	r.want(nil, 2, event.DroppedCycles)
}

func TestUndecodableTrace(t *testing.T) {
	add := func(batch ...byte) func([]generation) ([]generation, error) {
		return func(fresh []generation) ([]generation, error) {
			fresh[0].Batches = append(fresh[0].Batches, batch)
			return fresh, nil
		}
	}
	for want, change := range map[string]func([]generation) ([]generation, error){
		"unknown version go 1.99": func([]generation) ([]generation, error) {
			return nil, wire.CheckHeader([]byte("go 1.99 trace\x00\x00\x00"))
		},
		"broken":                func([]generation) ([]generation, error) { return nil, errors.New("broken") },
		"in the decoder":        func([]generation) ([]generation, error) { panic("in the decoder") },
		"unknown kind of batch": add(99),
		"unknown kind of event": add(wire.TagBatch, 1, 1, 1, 2, 120, 0),
		"cut short":             add(wire.TagBatch, 1, 1, 1, 2, wire.TagGoStart, 0),
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t, newRecorder)
			r.change = change
			if err := r.Deliver(true, false); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an error with %q", err, want)
			}
			if r.Close(); rtrace.IsEnabled() {
				t.Error("got a tracer still running, want none")
			}
		})
	}
}

// With very many goroutines, the source leaves it to the runtime to end generations.
func TestManyGoroutines(t *testing.T) {
	r := newRig(t, newRecorder)
	park := make(chan struct{})
	defer close(park)
	for range runtimePeriod/periodPerGoroutine + 1 {
		go func() { <-park }()
	}
	runtime.GC()
	runtime.GC()
	for len(r.of(event.Cycle)) < 2 { // the test's own timeout bounds this
		if err := r.Deliver(false, false); err != nil {
			t.Fatal(err)
		}
		time.Sleep(r.Period())
	}
	r.want([]uint64{0, 1}, 0, "")
}

func TestSlowStopIsNotWaitedFor(t *testing.T) {
	r := newRig(t, newRecorder)
	r.slowToStop = 1
	feed.Lock() // holds the stop up
	r.Close()
	feed.Unlock()
	for running := true; running; time.Sleep(time.Millisecond) { // the test's own timeout bounds this
		feed.Lock()
		running = feed.recorder != nil
		feed.Unlock()
	}
	if rtrace.IsEnabled() {
		t.Error("got a running tracer, want it stopped")
	}
}
