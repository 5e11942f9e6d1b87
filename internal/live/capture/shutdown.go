package capture

import (
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/sink"
	"github.com/gonvtx/gonvtx/internal/live/sink/inject"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// stopTimeout bounds the wait for the services at shutdown. They can be stuck
// behind the program: the runtime delivers no trace while the writer given to
// trace.Start blocks.
const stopTimeout = 30 * time.Second

var ending struct {
	sync.Mutex
	done      bool
	underNsys bool
}

// Flush returns once every event so far has reached the back end.
func Flush() {
	if !Active.Load() {
		return
	}
	life.Lock()
	services := life.services
	life.Unlock()
	for _, s := range slices.Backward(services) {
		if s.Flush != nil {
			s.Flush()
		}
	}
	Backend.Flush()
}

// Profiled reports whether anything records this process, through NVTX or not.
func Profiled() bool {
	return Attached.Load() || !Disabled() &&
		(os.Getenv("CUDA_INJECTION64_PATH") != "" || strings.Contains(os.Getenv("LD_PRELOAD"), "libToolsInjection"))
}

// Shutdown ends recording for good. A second caller waits for the first.
func Shutdown() {
	ending.Lock()
	defer ending.Unlock()
	if ending.done || !Profiled() {
		return
	}
	ending.done = true
	life.Lock()
	life.over = true
	services := life.services
	life.Unlock()

	if Active.Load() {
		complete := stopServices(services)
		Active.Store(false)
		endOpenRanges(false)
		if complete {
			d := NewDomain(event.Domain)
			m := d.Register("shutdown").Message()
			Backend.Mark(sink.Event{Domain: &d.Domain, Message: &m.Message, Color: m.Color})
		}
		endOpenRanges(true)
		Backend.Close()
	}
	var err error
	if ending.underNsys, err = inject.SaveNsys(); err != nil {
		sys.Warn("the profile may be incomplete: " + err.Error())
	}
}

func stopServices(services []Service) (complete bool) {
	done := make(chan struct{})
	sys.Go(func() {
		for _, s := range slices.Backward(services) {
			if s.Stop != nil {
				s.Stop()
			}
		}
		close(done)
	})
	select {
	case <-done:
		return true
	case <-time.After(stopTimeout):
		sys.Warn("the profile is incomplete: gave up waiting for the last runtime events after " + stopTimeout.String())
		return false
	}
}

// Exit shuts down and ends the process.
func Exit(code int) {
	Shutdown()
	ending.Lock() // for good: C's exit must not run twice
	// Nothing is known of another tool but that it expects C's exit.
	if ending.done && !ending.underNsys && (life.injected || os.Getenv("CUDA_INJECTION64_PATH") != "") {
		inject.Exit(code)
	}
	ending.Unlock() // os.Exit runs exit hooks, which may call Shutdown
	os.Exit(code)
}
