package trace

import (
	"context"
	"iter"
	"os"
	"runtime"
	rtrace "runtime/trace"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/event"
)

// A story is the events of a traced function.
type story struct {
	events []event.Event
	stacks map[event.StackID]event.Stack
}

func newStory() *story { return &story{stacks: map[event.StackID]event.Stack{}} }

func (s *story) add(e *event.Event) {
	if e.Kind == event.StackDefinition {
		s.stacks[e.Stack] = e.Frames
	} else {
		s.events = append(s.events, *e)
	}
}

func storyOf(t *testing.T, f func()) *story {
	s := newStory()
	if err := decodeAll(traceOf(t, f), s.add); err != nil {
		t.Fatal(err)
	}
	return s
}

// has reports whether a stack has a frame of one of this package's functions, or of a closure in it.
func (s *story) has(id event.StackID, function string) bool {
	return slices.ContainsFunc(s.stacks[id], func(f *event.Frame) bool {
		return strings.Contains(f.Function, "/trace."+function)
	})
}

// in returns the events of a kind whose stacks have that function.
func (s *story) in(kind event.Kind, function string) (found []event.Event) {
	for _, e := range s.events {
		if e.Kind == kind && s.has(e.Stack, function) {
			found = append(found, e)
		}
	}
	return found
}

// launch makes its goroutine a caller.
func launch() { rtrace.StartRegion(context.Background(), "kernel").End() }

// relay waits for a new goroutine, which waits for another, and so on. The last one sleeps.
func relay(depth int) {
	if depth == 0 {
		sleepAtTheEnd()
		return
	}
	done := make(chan struct{})
	go func() {
		relay(depth - 1)
		close(done)
	}()
	<-done
}

func sleepAtTheEnd() { time.Sleep(3 * time.Millisecond) }

// crowd starts goroutines whose waits use up the budget of those without a rank.
func crowd() (stop func()) {
	var stopped atomic.Bool
	var all sync.WaitGroup
	for range 50 {
		all.Go(func() {
			for !stopped.Load() {
				time.Sleep(time.Millisecond)
			}
		})
	}
	return func() {
		stopped.Store(true)
		all.Wait()
	}
}

func TestChainOfNewGoroutinesSurvivesACrowd(t *testing.T) {
	const batches, depth = 30, 8
	s := storyOf(t, func() {
		defer crowd()()
		launch()
		for range batches {
			relay(depth)
			launch()
		}
	})
	if !slices.ContainsFunc(s.events, func(e event.Event) bool { return e.Reason == event.ReasonOverflow }) {
		t.Error("got no overflow, want the crowd to be past its budget")
	}
	created, waits := map[uint64]event.Event{}, map[uint64]event.Event{}
	for _, e := range s.in(event.Created, "relay") {
		created[e.Goroutine] = e
	}
	for _, e := range s.in(event.Blocked, "relay") {
		waits[e.Goroutine] = e
	}
	whole := 0
	for _, wait := range s.in(event.Blocked, "TestChainOfNewGoroutines") {
		hops := 0
		for created[wait.Waker].Creator == wait.Goroutine && s.has(created[wait.Waker].StartStack, "relay") {
			wait = waits[wait.Waker]
			hops++
		}
		if hops == depth && s.has(wait.Stack, "sleepAtTheEnd") {
			whole++
		}
	}
	// On a busy machine a goroutine can end before its creator has begun to wait.
	if whole < batches*2/3 {
		t.Errorf("got %d whole chains from a launch to the sleep, want about %d", whole, batches)
	}
}

func waitForTimer() { <-time.After(2 * time.Millisecond) }

func waitForDeadline() {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Millisecond)
	defer cancel()
	<-ctx.Done()
}

func waitForCondition() {
	var mu sync.Mutex
	changed := sync.NewCond(&mu)
	mu.Lock()
	go func() {
		time.Sleep(time.Millisecond)
		mu.Lock()
		defer mu.Unlock()
		changed.Signal()
	}()
	changed.Wait()
}

func TestWhatEndsAWait(t *testing.T) {
	s := storyOf(t, func() {
		launch()
		for range 5 { // on a busy machine a timer can be due before its wait begins
			waitForTimer()
			waitForDeadline()
			waitForCondition()
		}
	})
	startedByTimer := func(goroutine uint64) bool {
		return slices.ContainsFunc(s.events, func(e event.Event) bool {
			return e.Kind == event.Created && e.Goroutine == goroutine && e.Timer == 1 && e.Creator == 0
		})
	}
	for function, isRight := range map[string]func(event.Event) bool{
		"waitForTimer":    func(e event.Event) bool { return e.Timer == 1 && e.Waker == 0 },
		"waitForDeadline": func(e event.Event) bool { return e.Timer == 0 && startedByTimer(e.Waker) },
		"waitForCondition": func(e event.Event) bool {
			return e.Reason == "sync.(*Cond).Wait" && s.has(e.WakerStack, "waitForCondition")
		},
	} {
		if waits := s.in(event.Blocked, function); !slices.ContainsFunc(waits, isRight) {
			t.Errorf("%s: got %+v, want a wait that says what ended it", function, waits)
		}
	}
}

func TestFastCoroutineKeepsItsWaker(t *testing.T) {
	const items = 100_000
	s := storyOf(t, func() {
		launch()
		next, stop := iter.Pull(func(yield func(int) bool) {
			for yield(0) {
			}
		})
		defer stop()
		for range items {
			next()
		}
	})
	var linked, others uint64
	for _, e := range s.events {
		switch {
		case e.Kind != event.Blocked:
		case e.Reason == event.ReasonCoroutine && e.Waker != 0:
			linked += e.Count
		case e.Goroutine == 0:
			others += e.Count
		}
	}
	// On a slow machine, as under the race detector, a few switches end in an overflow.
	if linked < 2*items*9/10 {
		t.Errorf("got %d switches with wakers and %d in overflows, want about %d with wakers", linked, others, 2*items)
	}
}

// hogTheProc makes a call, since the trace's stacks can miss a function that makes none.
func hogTheProc(stopped *atomic.Bool) {
	for !stopped.Load() {
		runtime.KeepAlive(time.Now())
	}
}

func sleepBriefly() { time.Sleep(100 * time.Microsecond) }

func TestLateTimerNamesWhoHadTheProc(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const rounds = 10
	var stopped atomic.Bool
	busy := storyOf(t, func() {
		launch()
		go hogTheProc(&stopped)
		for range rounds {
			sleepBriefly()
		}
		stopped.Store(true)
	})
	late := 0
	for _, sleep := range busy.in(event.Blocked, "sleepBriefly") {
		isHeld := func(e event.Event) bool { return e.Start == sleep.End && busy.has(e.HolderStack, "hogTheProc") }
		// The scheduler leaves a goroutine alone for 10 ms.
		if sleep.Late > 5e6 && slices.ContainsFunc(busy.in(event.Runnable, "sleepBriefly"), isHeld) {
			late++
		}
	}
	if late == 0 {
		t.Errorf("got %+v, want sleeps that were late behind hogTheProc", busy.in(event.Blocked, "sleepBriefly"))
	}

	idle := storyOf(t, func() {
		for range rounds {
			sleepAtTheEnd()
		}
	})
	late = 0
	for _, sleep := range idle.in(event.Blocked, "sleepAtTheEnd") {
		late += int(min(sleep.Late, 1))
	}
	if late > rounds/2 {
		t.Errorf("got %d of %d sleeps late with the P idle, want none but behind the tracer", late, rounds)
	}
}

func copyAtLength(stopped *atomic.Bool) {
	to, from := make([]byte, 32<<20), make([]byte, 32<<20)
	for !stopped.Load() {
		copyOnce(to, from)
	}
}

// copyOnce makes a call, so that it has a point at which it can be stopped.
//
//go:noinline
func copyOnce(to, from []byte) {
	runtime.KeepAlive(time.Now())
	copy(to, from)
}

func stopTheWorld() { runtime.ReadMemStats(new(runtime.MemStats)) }

func TestPauseNamesTheLastToStop(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	s := storyOf(t, func() {
		var stopped atomic.Bool
		defer stopped.Store(true)
		go copyAtLength(&stopped)
		for range 20 {
			time.Sleep(5 * time.Millisecond)
			stopTheWorld()
		}
	})
	var held uint64
	for _, pause := range s.in(event.Pause, "stopTheWorld") {
		if s.has(pause.HolderStack, "copyAtLength") {
			held += pause.Stopping
		}
		if int64(pause.Stopping) > pause.End-pause.Start {
			t.Errorf("got %+v, want the world stopped before the pause ends", pause)
		}
	}
	// A copy takes over a millisecond, and some pause must come early in one.
	if held < uint64(200*time.Microsecond) {
		t.Errorf("got %d ns of waiting for copyAtLength to stop, want much of a copy's time", held)
	}
}

func TestDecoderMakesNoGarbageForAnEvent(t *testing.T) {
	const batches = 10_000
	data := traceOf(t, func() {
		launch()
		for range batches {
			var all sync.WaitGroup
			all.Go(func() {})
			all.Wait()
		}
	})
	if got := testing.AllocsPerRun(1, func() { decodeAll(data, func(*event.Event) {}) }); got > batches/2 {
		t.Errorf("got %v allocations for %d goroutines, want only those of the tables", got, batches)
	}
}

func writeByteByByte(file *os.File, count int) {
	for range count {
		file.Write([]byte{0})
	}
}

func TestShortCallsAreCountedExactly(t *testing.T) {
	const want = 5000
	file, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	s := storyOf(t, func() { writeByteByByte(file, want) })
	var got uint64
	for _, e := range s.in(event.Calls, "writeByteByByte") {
		if e.Reason == event.ReasonSyscall && e.Goroutine != 0 {
			got += e.Count
		}
	}
	if got != want {
		t.Errorf("got %d calls, want %d", got, want)
	}
}
