package gcwatch

import (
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
func watch(t *testing.T, config Config) (*Watcher, *log) {
	percent := debug.SetGCPercent(-1)
	l := new(log)
	w, err := Start(config, l.add)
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
	var stats debug.GCStats
	debug.ReadGCStats(&stats)
	for range times {
		runtime.GC()
	}
	return uint64(stats.NumGC) + 1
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
			w, l := watch(t, Config{Topics: All, Source: source})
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
	w, l := watch(t, Config{Topics: All, AllocMin: 1})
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
		t.Errorf("got instants out of order: %+v", instants)
	}
	if n := len(slices.DeleteFunc(instants, func(e Event) bool { return e.Kind != Alloc || e.Bytes != 96<<10 })); n != 400 {
		t.Errorf("%d allocations, want 400", n)
	}
}

func TestEventsComeUnasked(t *testing.T) {
	_, l := watch(t, Config{Topics: GC})
	for collect(1); len(l.of(Cycle)) == 0; { // the test's own timeout bounds this
		time.Sleep(time.Millisecond)
	}
	if len(l.of(Pause)) < 2 || len(l.of(Blocked)) > 0 {
		t.Errorf("%+v", l.all())
	}
}

func TestSetTopicsAndStop(t *testing.T) {
	before := runtime.NumGoroutine()
	w, l := watch(t, Config{Topics: Frees})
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

func TestWatchersShareTheTrace(t *testing.T) {
	a, early := watch(t, Config{Topics: GC})
	first := collect(2)
	b, late := watch(t, Config{Topics: All})
	collect(3)
	a.Stop()
	collect(4)
	b.Stop()
	wantCycles(t, early, first, 5)
	wantCycles(t, late, first+2, 7)
	if got := [2]Source{a.Source(), b.Source()}; got != [2]Source{Trace, Trace} {
		t.Errorf("got sources %v, want the trace for both", got)
	}
}

func TestHandlerCallsGoexit(t *testing.T) {
	w, _ := Start(Config{Topics: GC}, func(e Event) {
		if e.Kind == Cycle {
			runtime.Goexit()
		}
	})
	collect(1)
	w.Flush()
	w.Stop()
	if rtrace.IsEnabled() {
		t.Error("got a tracer still running, want none")
	}
}

type mailbox[T any] chan T

//go:noinline
func (m mailbox[T]) await() { inlinedReceive(m) }

func inlinedReceive[T any](m mailbox[T]) { <-m }

func TestStacks(t *testing.T) {
	w, l := watch(t, Config{Topics: Sched})
	m := make(mailbox[int])
	go func() {
		for range 3 {
			time.Sleep(20 * time.Millisecond)
			m <- 1
		}
	}()
	for range 3 {
		m.await()
		w.Flush() // so that each is in a generation of its own
	}
	stacks := map[[2]Stack]bool{}
	for _, e := range l.of(Blocked) {
		if e.Reason == "chan receive" && e.Waker != 0 {
			stacks[[2]Stack{e.Stack, e.WakerStack}] = true
		}
	}
	var got []string
	for pair := range stacks {
		site, _ := pair[0].Site()
		waker, _ := pair[1].Site()
		frames := slices.Collect(pair[0].Frames())
		for _, f := range []Frame{site, frames[slices.Index(frames, site)+1], waker} {
			got = append(got, strings.TrimPrefix(f.Function, "github.com/gonvtx/gonvtx/gcwatch."))
		}
	}
	if want := []string{"inlinedReceive[...]", "mailbox[...].await", "TestStacks.func1"}; !slices.Equal(got, want) {
		t.Errorf("got the site, its caller and the waker's site %q, want %q", got, want)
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
