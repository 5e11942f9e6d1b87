package released

import (
	"image/color"
	"os"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx"
	"github.com/gonvtx/gonvtx/gcwatch"
	"github.com/gonvtx/gonvtx/hooks"
	_ "github.com/gonvtx/gonvtx/hooks/wall"
	"github.com/gonvtx/gonvtx/nvtx"
	"github.com/gonvtx/gonvtx/threads"
)

// The compiler checks these: each function keeps its exact type.
var (
	_, _ func()             = gonvtx.Flush, gonvtx.Shutdown
	_    func(int)          = gonvtx.Exit
	_    func(...os.Signal) = gonvtx.ShutdownOnSignal

	_ func(hooks.GC) error = hooks.EnableGC
	_ func(bool) error     = hooks.EnableSched
	_                      = hooks.GC(struct{ Cycles, Alloc, Free bool }{})

	_ func() uint32                  = threads.Gettid
	_ func(uint32, string)           = threads.Name
	_ func(func(uint32, int) string) = threads.NameAll
	_ func(string) func()            = threads.Pin

	domain *nvtx.Domain

	_    func() bool                           = nvtx.IsActive
	_    func() error                          = nvtx.Activate
	_, _ func()                                = nvtx.Initialize, nvtx.Range{}.End
	_    func(string) *nvtx.Domain             = nvtx.NewDomain
	_    func() *nvtx.Domain                   = nvtx.PackageDomain
	_, _ func(string, ...nvtx.Attr)            = nvtx.Mark, domain.Mark
	_, _ func(string, ...nvtx.Attr) nvtx.Range = nvtx.Start, domain.Start
	_, _ func(...nvtx.Attr) nvtx.Range         = nvtx.Func, domain.Func
	_, _ func(string, ...nvtx.Attr) int        = nvtx.Push, domain.Push
	_, _ func() int                            = nvtx.Pop, domain.Pop
	_, _ func(uint32, string) uint32           = nvtx.NameCategory, domain.NameCategory
	_    func(string) nvtx.StringHandle        = domain.Register
	_    func(string) nvtx.Counter             = domain.NewCounter
	_    func(float64)                         = nvtx.Counter{}.Set
	_, _ func(uint32) nvtx.Attr                = nvtx.Color, nvtx.Category
	_    func(color.Color) nvtx.Attr           = nvtx.ColorOf
	_    func(nvtx.StringHandle) nvtx.Attr     = nvtx.Message
	_    func(time.Duration) nvtx.Attr         = payload[time.Duration]
	_    func(float32) nvtx.Attr               = payload[float32]

	_ func(time.Time, string, ...nvtx.Attr) bool            = domain.MarkAt
	_ func(time.Time, time.Time, string, ...nvtx.Attr) bool = domain.RangeAt

	watcher *gcwatch.Watcher

	_    func(gcwatch.Config, func(gcwatch.Event)) (*gcwatch.Watcher, error) = gcwatch.Start
	_, _ func()                                                              = watcher.Flush, watcher.Stop
	_    func(gcwatch.Topics)                                                = watcher.SetTopics
	_    func() gcwatch.Source                                               = watcher.Source

	_ = gcwatch.Config{Topics: gcwatch.All, Source: gcwatch.Trace, AllocMin: uint64(0)}
	_ = gcwatch.Event{
		Kind: gcwatch.Cycle, Source: gcwatch.Trace, Start: time.Time{}, End: time.Time{},
		Goroutine: uint64(0), Waker: uint64(0), Thread: uint32(0), Reason: string(""), Busy: time.Second, Age: time.Second,
		Count: uint64(0), Bytes: uint64(0), Cycle: uint64(0), HeapBefore: uint64(0), Live: uint64(0), Goal: uint64(0),
		Goroutines: int(0), MaxProcs: int(0), Topics: gcwatch.All, Forced: true, Profiler: true, Moved: true,
	}

	// These can be compared, and be a map's keys.
	_ map[struct {
		gcwatch.Event
		gcwatch.Config
		nvtx.Range
		nvtx.Attr
		nvtx.Counter
		nvtx.StringHandle
	}]bool
)

func payload[T nvtx.Number](v T) nvtx.Attr { return nvtx.Payload(v) }

func TestConstants(t *testing.T) {
	for i, kind := range []gcwatch.Kind{
		gcwatch.SourceChange, gcwatch.Cycle, gcwatch.CycleStart, gcwatch.Pause, gcwatch.Assist, gcwatch.Sweep, gcwatch.Heap,
		gcwatch.Alloc, gcwatch.Free, gcwatch.Runnable, gcwatch.Blocked, gcwatch.OnThread, gcwatch.Decoded, gcwatch.Dropped,
	} {
		name := []string{"SourceChange", "Cycle", "CycleStart", "Pause", "Assist", "Sweep", "Heap", "Alloc", "Free", "Runnable", "Blocked", "OnThread", "Decoded", "Dropped"}[i]
		if int(kind) != i+1 || kind.String() != name {
			t.Errorf("got kind %d %q, want %d %q", kind, kind, i+1, name)
		}
	}
	got := [...]int{int(gcwatch.GC), int(gcwatch.Allocs), int(gcwatch.Frees), int(gcwatch.Sched), int(gcwatch.All), int(gcwatch.Trace), int(gcwatch.Metrics), gcwatch.DefaultAllocMin, gcwatch.SmallestAllocMin}
	if want := [...]int{1, 2, 4, 8, 15, 0, 1, 1 << 20, 81 << 10}; got != want {
		t.Errorf("got constants %v, want %v", got, want)
	}
	if got, want := gcwatch.Trace.String()+" "+gcwatch.Metrics.String(), "trace metrics"; got != want {
		t.Errorf("got sources %q, want %q", got, want)
	}
}
