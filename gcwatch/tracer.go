package gcwatch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	rtrace "runtime/trace"
	"strings"
	"time"

	"golang.org/x/exp/trace"
)

const (
	// snapshotPeriod leaves 100 ms for decoding within the promised 250.
	snapshotPeriod = 150 * time.Millisecond
	// Each snapshot visits every goroutine, so with very many it comes later,
	// up to the period at which the runtime starts a generation anyway.
	periodPerGoroutine = 20 * time.Microsecond
	maxSnapshotPeriod  = time.Second

	// The flight recorder holds this much for a decoder that has fallen behind.
	// It holds it on the Go heap, and at all times, so more is not better.
	backlogAge   = 5 * time.Second
	backlogBytes = 4 << 20
)

type flightRecorder interface {
	Start() error
	Stop()
	WriteTo(io.Writer) (int64, error)
}

func newFlightRecorder() flightRecorder {
	return rtrace.NewFlightRecorder(rtrace.FlightRecorderConfig{MinAge: backlogAge, MaxBytes: backlogBytes})
}

var (
	errStopped = errors.New("stopped")
	errGap     = errors.New("generations are missing")
)

// A tracer is the Trace source. The decoder pulls: when it asks for more
// bytes, it has yielded all events of the last snapshot, so Read is where a
// snapshot is finished off and the next one is waited for.
type tracer struct {
	w        *Watcher
	gauges   *gauges
	recorder flightRecorder
	splicer  splicer
	model    *model
	timer    *time.Timer

	unread []byte
	cut    reading // taken just before the snapshot being decoded
	last   reading // the cut up to which everything has been delivered
	halt   error   // why Read ended the stream
	lost   bool    // the snapshot follows a gap
}

// run returns nil once the watcher is stopped, or why it cannot go on.
func (t *tracer) run() (err error) {
	if err := t.recorder.Start(); err != nil {
		return fmt.Errorf("the runtime's flight recorder is taken: %w", err)
	}
	defer t.recorder.Stop()
	defer func() {
		if t.w.inHandler {
			return // the caller's own panic
		}
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%v", failure)
		}
		if err != nil {
			text, _, _ := strings.Cut(err.Error(), "\n")
			err = fmt.Errorf("cannot decode the execution trace of %s: %s", runtime.Version(), text)
		}
	}()
	markHeapSize()
	t.last = t.gauges.read()
	t.timer = time.NewTimer(snapshotPeriod)
	defer t.timer.Stop()
	if err := t.snapshot(); err != nil {
		return err
	}
	for announce := true; ; announce = false {
		switch err := t.decode(announce); err {
		case errGap:
			t.halt, t.lost = nil, true
		case errStopped:
			return nil
		default:
			return err
		}
	}
}

// markHeapSize puts the heap's size into the trace. A large allocation shows
// as a jump in that size, so the program's first one needs a size before it.
func markHeapSize() {
	size := 128 << 10 // a variable, to keep it off the stack
	runtime.KeepAlive(make([]byte, size))
}

// decode reads one unbroken run of generations.
func (t *tracer) decode(announce bool) error {
	reader, err := trace.NewReader(io.MultiReader(bytes.NewReader(bytes.Clone(t.splicer.header)), t))
	if err != nil {
		return err
	}
	t.model = newModel(t.w, t.last)
	if announce {
		t.w.emit(Event{Kind: SourceChange}, t.last.at, t.last.at)
	}
	for {
		e, err := reader.ReadEvent()
		if t.halt != nil {
			return t.halt
		}
		if err != nil {
			return err
		}
		t.model.add(&e)
	}
}

func (t *tracer) Read(p []byte) (int, error) {
	for len(t.unread) == 0 && t.halt == nil {
		t.halt = t.advance()
	}
	if t.halt != nil {
		return 0, t.halt
	}
	n := copy(p, t.unread)
	t.unread = t.unread[n:]
	return n, nil
}

func (t *tracer) advance() error {
	t.finish()
	if t.w.stopping() {
		return errStopped
	}
	t.w.answer()
	select {
	case <-t.timer.C:
	case r := <-t.w.requests:
		t.w.take(r)
	}
	if err := t.snapshot(); err != nil {
		return err
	}
	if t.splicer.skipped > 0 {
		t.model.abandon(t.last.at)
		return errGap
	}
	return nil
}

func (t *tracer) snapshot() error {
	t.cut = t.gauges.read()
	t.timer.Reset(min(max(snapshotPeriod, time.Duration(t.cut.goroutines)*periodPerGoroutine), maxSnapshotPeriod))
	t.splicer.begin()
	if _, err := t.recorder.WriteTo(&t.splicer); err != nil {
		return err
	}
	t.unread = t.splicer.fresh
	return t.splicer.end()
}

// finish delivers what was waiting for the whole snapshot.
func (t *tracer) finish() {
	m, from := t.model, t.last.at
	if t.lost {
		t.lost, from = false, max(from, min(m.began, t.cut.at))
		rate := float64(m.events) / float64(max(t.cut.at-from, 1))
		t.w.emit(Event{
			Kind:  Dropped,
			Count: max(1, uint64(rate*float64(from-t.last.at))),
			Cycle: t.cut.cycles - t.last.cycles - uint64(m.cycles.endedBy(t.cut.at)),
		}, t.last.at, from)
	}
	m.finish(t.cut, t.w.stopping())
	t.w.emitTotals(t.last.freed, t.cut)
	t.w.emit(Event{Kind: Decoded, Topics: t.w.config.Topics, MaxProcs: t.cut.maxProcs, Age: m.cycles.ageAt(t.cut.at)}, from, t.cut.at)
	t.last = t.cut
}
