package tracefile

import (
	"bytes"
	"context"
	"fmt"
	"go/build"
	"io"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	rtrace "runtime/trace"
	"slices"
	"strings"
	"testing"
	"time"

	exptrace "golang.org/x/exp/trace"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/trace"
	"github.com/gonvtx/gonvtx/internal/live/source/trace/wire"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

// bothWays decodes a trace of today's format as the hooks do, and through x/exp.
func bothWays(t *testing.T, data []byte) (live, file *story) {
	t.Helper()
	var splicer wire.Splicer
	splicer.Begin()
	_, err := splicer.Write(data)
	must(t, err)
	generations, err := splicer.End()
	must(t, err)
	live = newStory()
	replay := trace.NewReplay(live.add)
	for _, g := range generations {
		must(t, replay.Decode(g))
	}
	replay.End(false)
	file, _, err = readStory(bytes.NewReader(data))
	must(t, err)
	return live, file
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// describe gives all of an event but its times.
func (s *story) describe(e event.Event) string {
	frames := func(id event.StackID) (list []event.Frame) {
		for _, f := range s.stacks[id] {
			list = append(list, *f)
		}
		return list
	}
	return fmt.Sprintln(e.Kind, e.Goroutine, e.Thread, e.Detail, e.Reason, e.Task, e.Count, e.Bytes, e.Cycle, e.Live,
		frames(e.Stack), e.Waker, frames(e.WakerStack))
}

func TestLiveDecoderAgreesWithGosReader(t *testing.T) {
	live, file := bothWays(t, fixture(t, "go1.26"))
	times := func(s *story) map[string][]int64 {
		found := map[string][]int64{}
		for _, e := range s.events {
			found[s.describe(e)] = append(found[s.describe(e)], e.Start, e.End)
		}
		return found
	}
	// x/exp gives no two events the same time, which moves some by less than one of the trace's ticks.
	isNear := func(a, b int64) bool { return time.Duration(a-b).Abs() < 64 }
	got, want := times(live), times(file)
	for what := range want {
		if !slices.EqualFunc(got[what], want[what], isNear) {
			t.Errorf("%sgot the times %v from the live decoder, want %v", what, got[what], want[what])
		}
	}
	if len(got) != len(want) || live.count(event.Blocked) == 0 {
		t.Errorf("got %d different events from the live decoder, want %d, with waits among them", len(got), len(want))
	}
}

// This fails when the Go that runs it writes what only one of the two understands.
func TestLiveDecoderAgreesOnThisGo(t *testing.T) {
	var data bytes.Buffer
	must(t, rtrace.Start(&data))
	ctx, task := rtrace.NewTask(context.Background(), "run")
	next, stop := iter.Pull(slices.Values([]int{1, 2, 3}))
	for range 3 {
		done := make(chan struct{})
		go func() {
			defer close(done)
			defer rtrace.StartRegion(ctx, "collect").End()
			runtime.GC()
		}()
		<-done
		n, _ := next()
		rtrace.Logf(ctx, "step", "%d", n)
	}
	stop()
	task.End()
	rtrace.Stop()

	// How waits are merged depends on their times, so only a recorded trace can compare those.
	counts := func(s *story) map[string]int {
		found := map[string]int{}
		for _, e := range s.events {
			if e.Kind == event.Region || e.Kind == event.Log || e.Kind == event.Pause || e.Kind == event.Cycle {
				found[s.describe(e)]++
			}
		}
		return found
	}
	live, file := bothWays(t, data.Bytes())
	if got, want := counts(live), counts(file); !maps.Equal(got, want) || live.count(event.Region) != 4 || live.count(event.Log) != 3 {
		t.Errorf("got %v from the live decoder, want %v, with 4 regions and 3 logs", got, want)
	}
}

// Go's own tests have traces of the formats of Go 1.11, 1.19 and 1.21. What x/exp
// says of each goroutine is counted here with no decoder, and so with no threads.
func TestOldFormats(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads twelve traces three times each")
	}
	paths, _ := filepath.Glob(filepath.Join(build.Default.GOROOT, "src", "internal", "trace", "internal", "tracev1", "testdata", "*_good"))
	if len(paths) == 0 {
		testenv.Missing(t, "the traces of Go's own tests", "install Go from go.dev/dl, whose archive has them")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data, err := os.ReadFile(path)
			must(t, err)
			s, isCutShort, err := readStory(bytes.NewReader(data))
			if err != nil || isCutShort {
				t.Fatalf("got %v, cut short: %v; want a whole trace", err, isCutShort)
			}
			var got tally
			for _, e := range s.events {
				switch {
				case e.Kind == event.Cycle:
					got.cycles++
				case e.Kind == event.Pause:
					got.paused += time.Duration(e.End - e.Start)
				case e.Kind == event.Region && e.IsTask == 0:
					got.regions++
				case e.Kind == event.Sample:
					got.samples++
				}
			}
			want, waits := tallyOf(t, data)
			if got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
			checked := 0
			for _, e := range s.events {
				if e.Kind == event.Blocked && e.Count <= 1 && e.Goroutine != 0 && e.Reason != event.ReasonGCEnd { // that stands for all of runtime.GC
					if checked++; !waits[wait{e.Goroutine, e.End}] {
						t.Errorf("got a wait of goroutine %d (%s) that ends at %d, want none", e.Goroutine, e.Reason, e.End)
					}
				}
			}
			if checked == 0 {
				t.Error("got no waits, want some")
			}
			if _, _, err := readStory(bytes.NewReader(data[:len(data)/2])); err == nil || !strings.Contains(err.Error(), "cut short") {
				t.Errorf("half of it: got %v, want an error", err)
			}
		})
	}
}

type tally struct {
	cycles, regions, samples int
	paused                   time.Duration
}

type wait struct {
	goroutine uint64
	end       int64
}

// tallyOf also returns the ends of all waits and system calls. Those that are open end with the trace.
func tallyOf(t *testing.T, data []byte) (sum tally, waits map[wait]bool) {
	reader, err := exptrace.NewReader(bytes.NewReader(data))
	must(t, err)
	first, err := reader.ReadEvent()
	must(t, err)
	waits = map[wait]bool{}
	isWaiting := map[exptrace.GoID]bool{}
	var pauseStart exptrace.Time
	var last int64
	for e, err := reader.ReadEvent(); err != io.EOF; e, err = reader.ReadEvent() {
		must(t, err)
		kind := e.Kind()
		if kind != exptrace.EventSync && kind != exptrace.EventStackSample {
			last = int64(e.Time() - first.Time())
		}
		switch {
		case kind == exptrace.EventRegionBegin:
			sum.regions++
		case kind == exptrace.EventStackSample:
			sum.samples++
		case kind == exptrace.EventRangeBegin && strings.HasPrefix(e.Range().Name, "stop"):
			pauseStart = e.Time()
		case kind == exptrace.EventRangeEnd && strings.HasPrefix(e.Range().Name, "stop") && pauseStart != 0:
			sum.paused += e.Time().Sub(pauseStart)
		case kind == exptrace.EventRangeEnd && strings.Contains(e.Range().Name, "mark phase"):
			sum.cycles++
		case kind == exptrace.EventStateTransition && e.StateTransition().Resource.Kind == exptrace.ResourceGoroutine:
			g := e.StateTransition().Resource.Goroutine()
			_, to := e.StateTransition().Goroutine()
			waits[wait{uint64(g), last}] = isWaiting[g]
			isWaiting[g] = to == exptrace.GoWaiting || to == exptrace.GoSyscall
		}
	}
	for g, is := range isWaiting {
		waits[wait{uint64(g), last}] = waits[wait{uint64(g), last}] || is
	}
	return sum, waits
}
