package gonvtx_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"runtime/trace"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx"
	"github.com/gonvtx/gonvtx/gcwatch"
	"github.com/gonvtx/gonvtx/hooks"
	"github.com/gonvtx/gonvtx/nvtx"
)

var (
	early    = nvtx.NewDomain("early")
	category = early.NameCategory(3, "three")
)

type recorded struct {
	Name, Cat, Ph, ID string
	TID               int
	Args              struct {
		CategoryName string `json:"category_name"`
	}
}

// parse checks that a recording is whole, and counts its events by name.
func parse(t *testing.T, content []byte) map[string]int {
	t.Helper()
	var events []recorded
	if err := json.Unmarshal(content, &events); err != nil {
		t.Errorf("got %v, want a JSON array", err)
	}
	counts, open := map[string]int{}, map[string]int{}
	for _, e := range events {
		switch key := fmt.Sprint(e.Name, " ", e.ID); e.Ph {
		case "b", "B":
			open[key]++
		case "e", "E":
			open[key]--
			continue
		}
		counts[e.Name]++
		if e.Name == "own" && (e.Cat != "early" || e.Args.CategoryName != "three") {
			t.Errorf("got %+v, want the domain early and the category three", e)
		}
	}
	for name, n := range open {
		if n != 0 {
			t.Errorf("got %d more starts than ends of %s, want 0", n, name)
		}
	}
	return counts
}

func record(t *testing.T, config gonvtx.Config, f func()) map[string]int {
	t.Helper()
	var out bytes.Buffer
	config.Writer = &out
	c, err := gonvtx.Start(config)
	if err != nil {
		t.Fatal(err)
	}
	f()
	if err := c.Stop(); err != nil {
		t.Fatal(err)
	}
	return parse(t, out.Bytes())
}

// resources is what a capture could leak.
type resources struct {
	goroutines, files, threads int
	tracing                    bool
}

func held() resources {
	files, _ := os.ReadDir("/proc/self/fd")
	threads, _ := os.ReadDir("/proc/self/task")
	return resources{runtime.NumGoroutine(), len(files), len(threads), trace.IsEnabled()}
}

// wantReleased waits for the runtime's own goroutines, which end a moment after the tracer.
func wantReleased(t *testing.T, before resources) {
	t.Helper()
	// The runtime keeps a thread for each goroutine that was in a system call at once.
	before.threads += 24 + 4*runtime.GOMAXPROCS(0)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		if got := held(); got.goroutines <= before.goroutines && got.files <= before.files && got.threads <= before.threads && !got.tracing {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("got %+v, want at most %+v", got, before)
		}
	}
}

var captureCount = flag.Int("captures", 1000, "how many captures TestThousandCaptures takes")

func TestThousandCaptures(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts and stops the tracer a thousand times")
	}
	record(t, gonvtx.Config{Callbacks: "all"}, func() {}) // for the poller's descriptors
	before, dir := held(), t.TempDir()
	var done atomic.Bool
	var annotators, starters sync.WaitGroup
	for range 2 {
		annotators.Go(func() {
			for ; !done.Load(); time.Sleep(20 * time.Microsecond) {
				r := early.Start("start")
				early.Push("push")
				nvtx.Push("push beside")
				early.MarkAt(time.Now(), "past")
				early.Pop()
				nvtx.Pop()
				r.End()
			}
		})
	}
	var captures atomic.Int32
	for i := range 3 {
		starters.Go(func() {
			for path := filepath.Join(dir, fmt.Sprint(i, ".json")); int(captures.Load()) < *captureCount && !t.Failed(); {
				c, err := gonvtx.Start(gonvtx.Config{Callbacks: "all", Output: path})
				if errors.Is(err, gonvtx.ErrRunning) {
					gonvtx.Flush()
					continue
				} else if err != nil {
					t.Error(err)
					return
				}
				captures.Add(1)
				early.Mark("own", nvtx.Category(category))
				starters.Go(func() { c.Stop() })
				err = c.Stop()
				content, _ := os.ReadFile(path)
				if got := parse(t, content); err != nil || got["own"] != 1 || got["shutdown"] != 1 || got["source trace"] != 1 || got["dropped"] != 0 {
					t.Errorf("got %v and events %v, want one each of own, shutdown and source trace", err, got)
				}
			}
		})
	}
	starters.Wait()
	done.Store(true)
	annotators.Wait()
	wantReleased(t, before)
}

func TestStartErrors(t *testing.T) {
	for want, config := range map[string]gonvtx.Config{
		"no profiler":  {},
		`"bogus"`:      {Writer: io.Discard, Callbacks: "gc|bogus"},
		"not a size":   {Writer: io.Discard, AllocMin: "1MB"},
		"but not both": {Writer: io.Discard, Output: "run.json"},
		"run.json":     {Output: filepath.Join(t.TempDir(), "none", "run.json")},
	} {
		if c, err := gonvtx.Start(config); err == nil || !strings.Contains(err.Error(), want) || c.Stop() != nil || nvtx.IsActive() {
			t.Errorf("%+v: got %v, want an error with %q", config, err, want)
		}
	}
}

func TestEachCaptureHasItsOwnCallbacks(t *testing.T) {
	defer hooks.EnableGC(hooks.GC{})
	got := [4]int{record(t, gonvtx.Config{Callbacks: "gc"}, runtime.GC)["GC"], record(t, gonvtx.Config{}, runtime.GC)["GC"]}
	hooks.EnableGC(hooks.GC{Cycles: true})
	got[2], got[3] = record(t, gonvtx.Config{}, runtime.GC)["GC"], record(t, gonvtx.Config{}, runtime.GC)["GC"]
	if got[0] == 0 || got[1] != 0 || got[2] == 0 || got[3] == 0 {
		t.Errorf("got cycles %v, want some in all but the second capture", got)
	}
}

func TestBesideTheProgramsWatcher(t *testing.T) {
	var cycles atomic.Int32
	w, _ := gcwatch.Start(gcwatch.Config{Topics: gcwatch.GC}, func(e gcwatch.Event) {
		if e.Kind == gcwatch.Cycle && e.Forced && e.Source == gcwatch.Trace {
			cycles.Add(1)
		}
	})
	got := record(t, gonvtx.Config{Callbacks: "gc"}, runtime.GC)
	runtime.GC()
	if w.Stop(); got["source trace"] != 1 || got["GC"] == 0 || cycles.Load() != 2 {
		t.Errorf("got %v, and %d exact cycles in the watcher; want the trace in both, and 2", got, cycles.Load())
	}
}

func TestSizeLimit(t *testing.T) {
	before, path := held(), filepath.Join(t.TempDir(), "run.json")
	c, err := gonvtx.Start(gonvtx.Config{Callbacks: "all", Output: path, OutputLimit: "8MiB"})
	if err != nil {
		t.Fatal(err)
	}
	for nvtx.IsActive() {
		early.Start("filler").End()
	}
	<-c.Done()
	wantReleased(t, before)
	content, _ := os.ReadFile(path)
	const why = "stopped at the size limit of 8 MiB"
	if got, err := parse(t, content), c.Stop(); got[why] != 1 || got["shutdown"] != 0 || err == nil || !strings.Contains(err.Error(), why) {
		t.Errorf("got %v, with %d such marks and %d of shutdown; want %q in both, and no shutdown", err, got[why], got["shutdown"], why)
	}
	if len(content) > 8<<20 || len(content) < 6<<20 {
		t.Errorf("got %d bytes, want a little under 8 MiB", len(content))
	}
}

func TestPastEventsAreNotKept(t *testing.T) {
	live := func() uint64 {
		runtime.GC()
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	c, err := gonvtx.Start(gonvtx.Config{Writer: io.Discard})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Stop()
	before := live()
	for i := range 100_000 {
		now := time.Now()
		early.MarkAt(now, fmt.Sprint("mark ", i))
		early.RangeAt(now, now, fmt.Sprint("range ", i))
	}
	// The cache of messages and the recorder's buffers have their own bounds.
	if after := live(); after > before+6<<20 {
		t.Errorf("got %d more bytes live, want under 6 MiB", after-before)
	}
}

func TestEnvironmentIsLeftAlone(t *testing.T) {
	want := strings.Join(os.Environ(), "\n")
	c, err := gonvtx.Start(gonvtx.Config{Output: filepath.Join(t.TempDir(), "run.json")})
	if got := strings.Join(os.Environ(), "\n"); errors.Join(err, c.Stop()) != nil || got != want {
		t.Errorf("got %v and %d bytes of variables, want the same %d", err, len(got), len(want))
	}
}
