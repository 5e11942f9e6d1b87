// Package guarded has tests that go test passes, and that a profiler could make fail.
package guarded

import (
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gonvtx/gonvtx"
	"github.com/gonvtx/gonvtx/gcwatch"
	"github.com/gonvtx/gonvtx/hooks"
	"github.com/gonvtx/gonvtx/nvtx"
)

func TestBubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, cycles := time.Now(), 0
		watcher, _ := gcwatch.Start(gcwatch.Config{Topics: gcwatch.All}, func(e gcwatch.Event) {
			if e.Kind == gcwatch.Cycle {
				cycles++
			}
		})
		nvtx.Mark("in the bubble")
		runtime.GC()
		gonvtx.Flush()
		watcher.Stop()
		hooks.EnableSched(false)
		hooks.EnableGC(hooks.GC{})
		hooks.EnableGC(hooks.GC{Cycles: true})
		if passed := time.Since(began); passed != 0 || cycles == 0 {
			t.Error(passed, cycles)
		}
	})
}

// TestLeaks goes by the same list as goleak.
func TestLeaks(t *testing.T) {
	dump := make([]byte, 1<<20)
	for _, goroutine := range strings.Split(string(dump[:runtime.Stack(dump, true)]), "\n\n") {
		if !strings.Contains(goroutine, "testing.") {
			t.Error(goroutine)
		}
	}
}

func TestShort(t *testing.T) {
	if !testing.Short() {
		t.Error("not short")
	}
}

func TestShutdown(t *testing.T) { synctest.Test(t, func(*testing.T) { gonvtx.Shutdown() }) }
