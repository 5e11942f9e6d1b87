package tracefile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	rtrace "runtime/trace"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/trace/wire"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

// releases have one format each. scripts/make-traces makes their fixtures.
var releases = []string{"go1.22", "go1.24", "go1.25", "go1.26"}

func fixture(t testing.TB, release string) []byte {
	data, err := os.ReadFile(testenv.Unpack(t, filepath.Join("testdata", release+".trace.gz")))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// A story is all the events of a trace.
type story struct {
	events []event.Event
	stacks map[event.StackID]event.Stack
}

func newStory() *story { return &story{stacks: map[event.StackID]event.Stack{}} }

func (s *story) add(e *event.Event) {
	if e.Kind == event.StackDefinition {
		s.stacks[e.Stack] = e.Frames
		return
	}
	s.events = append(s.events, *e)
}

func launch() { rtrace.StartRegion(context.Background(), "kernel").End() }

func readStory(in io.Reader) (s *story, isCutShort bool, err error) {
	s = newStory()
	isCutShort, err = Read(bufio.NewReader(in), s.add)
	return s, isCutShort, err
}

func (s *story) count(kind event.Kind) (n int) {
	for _, e := range s.events {
		if e.Kind == kind {
			n++
		}
	}
	return n
}

func (s *story) site(id event.StackID) string {
	if i := s.stacks[id].Site(); i >= 0 {
		return s.stacks[id][i].Function
	}
	return ""
}

func TestEveryFormatTellsTheSameStory(t *testing.T) {
	for _, release := range releases {
		s, isCutShort, err := readStory(bytes.NewReader(fixture(t, release)))
		if err != nil || isCutShort {
			t.Errorf("%s: got %v, cut short: %v; want a whole trace", release, err, isCutShort)
			continue
		}
		var covered, waited time.Duration
		var forced uint64
		for _, e := range s.events {
			switch {
			case e.Kind == event.Decoded && e.End-int64(e.Span) == int64(covered) && e.MaxProcs > 0:
				covered += time.Duration(e.Span)
			case e.Kind == event.Cycle && e.Cycle == forced+1:
				forced += e.Forced
			case e.Kind == event.Blocked && s.site(e.Stack) == "main.main" && s.site(e.WakerStack) == "main.produce":
				waited += time.Duration(e.Busy)
			}
		}
		if s.count(event.Region) != 20 || forced != 3 || s.count(event.Decoded) != 2 || s.count(event.Shutdown) != 1 {
			t.Errorf("%s: got %d regions, %d forced cycles, %d generations and %d ends; want 20, 3, 2 and 1",
				release, s.count(event.Region), forced, s.count(event.Decoded), s.count(event.Shutdown))
		}
		if covered < 1200*time.Millisecond || covered > 1500*time.Millisecond || waited < covered*8/10 {
			t.Errorf("%s: got %v from 0 on, with main waiting %v for produce; want 1.2 s, nearly all waiting",
				release, covered, waited)
		}
	}
}

func TestTruncatedTraceIsCutShort(t *testing.T) {
	for _, release := range releases {
		data, read := fixture(t, release), 0
		for size := 1; size < len(data); size += len(data) / 100 {
			s, isCutShort, err := readStory(bytes.NewReader(data[:size]))
			switch {
			case err == errNothingWhole && read == 0:
			case err == nil && isCutShort && s.count(event.Region) >= 10 && s.count(event.Shutdown) == 0:
				read++
			case err == nil && s.count(event.Decoded) == 1 && read == 0: // it ends with its first generation
			default:
				t.Fatalf("%s, %d of %d bytes: got %v, cut short: %v", release, size, len(data), err, isCutShort)
			}
		}
		if read == 0 {
			t.Errorf("%s: got nothing from any part, want the first generation", release)
		}
	}
}

func TestBadTracesAreRefusedByName(t *testing.T) {
	whole := fixture(t, "go1.26")
	body := string(whole[len(wire.Header):])
	for content, want := range map[string]string{
		"go 1.21 trace\x00\x00\x00" + body:                   "damaged or cut short",
		"go 1.5 trace\x00\x00\x00\x00" + body:                "format of Go 1.5, which gonvtx cannot read",
		"go 1.29 trace\x00\x00\x00" + body:                   "format of Go 1.29, which this gonvtx does not know",
		wire.Header:                                          "cut short",
		wire.Header + body + body:                            "damaged",
		wire.Header + strings.ReplaceAll(body, "\n", "\r\n"): "damaged",
	} {
		if _, _, err := readStory(strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.16q: got %v, want %q", content, err, want)
		}
	}
	failure := errors.New("the disk failed")
	failing := io.MultiReader(bytes.NewReader(whole[:len(whole)-10]), iotest.ErrReader(failure))
	if _, _, err := readStory(failing); err != failure {
		t.Errorf("got %v, want %v", err, failure)
	}
}

// A dump begins in the middle of the program, with a generation that is not the first.
func TestFlightRecordersDump(t *testing.T) {
	recorder := rtrace.NewFlightRecorder(rtrace.FlightRecorderConfig{MinAge: time.Nanosecond, MaxBytes: 1})
	if err := recorder.Start(); err != nil {
		t.Fatal(err)
	}
	defer recorder.Stop()
	var dump bytes.Buffer
	for range 5 {
		dump.Reset()
		launch()
		time.Sleep(time.Millisecond)
		if _, err := recorder.WriteTo(&dump); err != nil {
			t.Fatal(err)
		}
	}
	s, isCutShort, err := readStory(&dump)
	if err != nil || isCutShort {
		t.Fatalf("got %v, cut short: %v; want a whole trace", err, isCutShort)
	}
	regions, sleeps := s.count(event.Region), 0
	for _, e := range s.events {
		if e.Kind == event.Blocked && e.Reason == event.ReasonSleep {
			sleeps++
		}
	}
	if regions == 0 || regions == 5 || sleeps == 0 {
		t.Errorf("got %d regions and %d sleeps, want those of the last generations", regions, sleeps)
	}
}

func TestMemoryDoesNotGrowWithTheTrace(t *testing.T) {
	const generations, each = 40, 5000
	recorder := rtrace.NewFlightRecorder(rtrace.FlightRecorderConfig{MinAge: time.Hour, MaxBytes: 1 << 30})
	if err := recorder.Start(); err != nil {
		t.Fatal(err)
	}
	var dump bytes.Buffer
	for i := range generations {
		for range each {
			launch()
		}
		to := io.Discard
		if i == generations-1 {
			to = &dump
		}
		recorder.WriteTo(to) // which ends a generation
	}
	recorder.Stop()

	var heaps []int64
	regions := 0
	_, err := Read(bufio.NewReader(&dump), func(e *event.Event) {
		if e.Kind == event.Region {
			regions++
		}
		if e.Kind == event.Region && (regions == 2*each || regions == generations*each) {
			var stats runtime.MemStats
			runtime.GC()
			runtime.GC()
			runtime.ReadMemStats(&stats)
			heaps = append(heaps, int64(stats.HeapAlloc))
		}
	})
	// The trace has over 2 MiB.
	if err != nil || len(heaps) != 2 || heaps[1]-heaps[0] > 512<<10 {
		t.Errorf("got %v, and heaps of %v bytes early and late; want them alike", err, heaps)
	}
}

func FuzzRead(f *testing.F) {
	for _, release := range releases {
		for _, seed := range testenv.Mutants(150, fixture(f, release)) {
			f.Add(seed)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		s, _, err := readStory(bytes.NewReader(data))
		if err == nil && s.count(event.Decoded) == 0 {
			t.Error("got neither an error nor any decoded time")
		}
	})
}
