package gcwatch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"runtime"
	"runtime/debug"
	rtrace "runtime/trace"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var sink []byte

// A log keeps events, which go on coming after a Flush.
type log struct {
	mu     sync.Mutex
	events []Event
}

func (l *log) add(e Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.events = append(l.events, e)
}

func (l *log) all() []Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.events)
}

func (l *log) of(kind Kind) []Event {
	return slices.DeleteFunc(l.all(), func(e Event) bool { return e.Kind != kind })
}

// watch turns automatic collection off, so that a test knows every cycle.
func watch(t *testing.T, config Config, newRecorder func() flightRecorder) (*Watcher, *log) {
	percent := debug.SetGCPercent(-1)
	l := new(log)
	w, err := start(config, l.add, newRecorder)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		w.Stop()
		debug.SetGCPercent(percent)
	})
	return w, l
}

func collect(times int) (first uint64) {
	first = newGauges().read().cycles + 1
	for range times {
		runtime.GC()
	}
	return first
}

func wantCycles(t *testing.T, l *log, first uint64, count int) {
	t.Helper()
	cycles := l.of(Cycle)
	if len(cycles) != count {
		t.Fatalf("%d cycles, want %d", len(cycles), count)
	}
	for i, e := range cycles {
		if e.Cycle != first+uint64(i) || !e.Forced || e.End.Before(e.Start) {
			t.Errorf("cycle %d is %+v", first+uint64(i), e)
		}
	}
}

func TestEveryCycleOnce(t *testing.T) {
	for _, source := range []Source{Trace, Metrics} {
		t.Run(source.String(), func(t *testing.T) {
			w, l := watch(t, Config{Topics: All, Source: source}, newFlightRecorder)
			var stop atomic.Bool
			var wg sync.WaitGroup
			wg.Go(func() { // so that cycles straddle generations
				for !stop.Load() {
					w.Flush()
				}
			})
			first := collect(100)
			stop.Store(true)
			wg.Wait()
			w.Flush()
			wantCycles(t, l, first, 100)
			if changes := l.of(SourceChange); w.Source() != source || len(changes) != 1 || changes[0].Source != source || l.all()[0].Kind == Cycle {
				t.Errorf("source changes: %+v", changes)
			}
		})
	}
}

func TestInstantsAreInOrder(t *testing.T) {
	w, l := watch(t, Config{Topics: All, AllocMin: 1}, newFlightRecorder)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for i := range 100 {
				runtime.KeepAlive(make([]byte, 96<<10-i))
				if i%20 == 0 {
					w.Flush()
				}
			}
		})
	}
	wg.Wait()
	w.Stop()
	instants := slices.DeleteFunc(l.all(), func(e Event) bool { return !slices.Contains([]Kind{Alloc, Free, OnThread, Decoded}, e.Kind) })
	if !slices.IsSortedFunc(instants, func(a, b Event) int { return a.End.Compare(b.End) }) {
		t.Error("out of order")
	}
	if n := len(slices.DeleteFunc(instants, func(e Event) bool { return e.Kind != Alloc || e.Bytes != 96<<10 })); n != 400 {
		t.Errorf("%d allocations, want 400", n)
	}
}

func TestEventsComeUnasked(t *testing.T) {
	_, l := watch(t, Config{Topics: GC}, newFlightRecorder)
	for collect(1); len(l.of(Cycle)) == 0; { // the test's own timeout bounds this
		time.Sleep(time.Millisecond)
	}
	if len(l.of(Pause)) < 2 || len(l.of(Blocked)) > 0 {
		t.Errorf("%+v", l.all())
	}
}

func TestSetTopicsAndStop(t *testing.T) {
	before := runtime.NumGoroutine()
	w, l := watch(t, Config{Topics: Frees}, newFlightRecorder)
	collect(1)
	w.SetTopics(GC)
	first := collect(2)
	w.Stop()
	collect(1)
	w.Flush()
	w.Stop()
	wantCycles(t, l, first, 2)
	for runtime.NumGoroutine() > before { // the test's own timeout bounds this
		time.Sleep(time.Millisecond)
	}
	if _, err := Start(Config{}, nil); err == nil {
		t.Error("a nil handler was accepted")
	}
}

func TestPollerAllocatesNothingAndStopsNothing(t *testing.T) {
	g := newGauges()
	p := &poller{w: &Watcher{config: Config{Topics: All, AllocMin: 1}, handle: func(Event) {}}, gauges: g, last: g.read()}
	w, l := watch(t, Config{Topics: GC}, newFlightRecorder)
	w.Flush()
	pauses := len(l.of(Pause))
	for range 100 {
		p.poll(g.read())
	}
	if w.Stop(); len(l.of(Pause)) != pauses {
		t.Errorf("pauses: %+v", l.of(Pause))
	}
	if n := testing.AllocsPerRun(100, func() {
		now := g.read()
		now.cycles, now.forced = p.last.cycles+3, p.last.forced+1
		p.poll(now)
	}); n != 0 {
		t.Errorf("%v allocations a poll", n)
	}
}

// A tampered recorder passes each snapshot through change.
type tampered struct {
	flightRecorder
	change func([]byte) ([]byte, error)
}

func (r tampered) WriteTo(w io.Writer) (int64, error) {
	var snapshot bytes.Buffer
	r.flightRecorder.WriteTo(&snapshot)
	changed, err := r.change(snapshot.Bytes())
	if err != nil {
		return 0, err
	}
	n, err := w.Write(changed)
	return int64(n), err
}

func TestFallback(t *testing.T) {
	for name, c := range map[string]struct {
		atStart bool
		change  func([]byte) ([]byte, error)
		reason  string
	}{
		"a newer format": {true, func(b []byte) ([]byte, error) { return append([]byte("go 1.99"), b[7:]...), nil }, "version go 1.99"},
		"an error":       {false, func([]byte) ([]byte, error) { return nil, errors.New("broken") }, "broken"},
		"a panic":        {false, func([]byte) ([]byte, error) { panic("in the decoder") }, "in the decoder"},
		"a new batch":    {false, func(b []byte) ([]byte, error) { return append(b, 99), nil }, "unknown kind of batch"},
		"an unknown event": {false, func(b []byte) ([]byte, error) {
			var s splicer
			s.begin()
			s.Write(b)
			return append(binary.AppendUvarint(append(b, tagBatch), s.last+1), 1, 1, 2, 120, 0, tagEndGeneration), nil
		}, "cannot decode"},
	} {
		t.Run(name, func(t *testing.T) {
			var broken atomic.Bool
			broken.Store(c.atStart)
			w, l := watch(t, Config{Topics: All}, func() flightRecorder {
				return tampered{newFlightRecorder(), func(b []byte) ([]byte, error) {
					if broken.Load() {
						return c.change(b)
					}
					return b, nil
				}}
			})
			first := collect(3)
			w.Flush()
			collect(3)
			broken.Store(true)
			w.Flush()
			collect(3)
			w.Flush()
			wantCycles(t, l, first, 9)
			changes := l.of(SourceChange)
			if last := changes[len(changes)-1]; w.Source() != Metrics || !strings.Contains(last.Reason, c.reason) || (len(changes) == 1) != c.atStart {
				t.Errorf("%+v", changes)
			}
			own := newFlightRecorder()
			if err := own.Start(); err != nil {
				t.Fatalf("the flight recorder was not released: %v", err)
			}
			own.Stop()
		})
	}
}

// While the handler is stuck, the program goes on and the recorder forgets.
func TestFallingBehind(t *testing.T) {
	var stuck sync.Mutex
	var entered atomic.Bool
	l := new(log)
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	w, _ := start(Config{Topics: GC}, func(e Event) {
		entered.Store(true)
		stuck.Lock()
		defer stuck.Unlock()
		l.add(e)
	}, func() flightRecorder { return rtrace.NewFlightRecorder(rtrace.FlightRecorderConfig{MaxBytes: 1}) })
	defer w.Stop()
	stuck.Lock()
	for entered.Store(false); !entered.Load(); {
		time.Sleep(time.Millisecond)
	}
	collect(5)
	rtrace.Start(io.Discard) // which begins new generations
	rtrace.Stop()
	stuck.Unlock()
	w.Flush()
	last := collect(1)
	w.Flush()

	var lost uint64
	for _, e := range l.of(Dropped) {
		if lost += e.Cycle; e.Count == 0 || !e.End.After(e.Start) {
			t.Errorf("%+v", e)
		}
	}
	// With so small a recorder, the runtime's own generations can cost the last cycle too.
	if cycles := l.of(Cycle); lost < 5 || lost+uint64(len(cycles)) != 6 || len(cycles) == 1 && cycles[0].Cycle != last || w.Source() != Trace {
		t.Errorf("%d cycles lost, and %+v", lost, cycles)
	}
}

// BenchmarkDelay reports how long after its end a cycle is delivered, at worst.
func BenchmarkDelay(b *testing.B) {
	var worst time.Duration
	w, _ := Start(Config{Topics: All}, func(e Event) {
		if e.Kind == Cycle {
			worst = max(worst, time.Since(e.End))
		}
	})
	for end := time.Now().Add(10 * time.Second); time.Now().Before(end); {
		sink = make([]byte, 16<<10)
	}
	w.Stop()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(worst.Seconds()*1000, "worst-ms")
}
