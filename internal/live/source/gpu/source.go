//go:build cgo && linux && (amd64 || arm64)

package gpu

/*
#include "shim.h"
*/
import "C"

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/sys"
)

const (
	// readPeriod is how often CUPTI's buffers are emptied. The fastest launch loop fills 5 MiB in that time.
	readPeriod = 100 * time.Millisecond
	// patience bounds each wait for CUPTI, which takes the driver's locks and
	// so can be stuck behind the program. Attaching takes under a tenth of this.
	patience = 5 * time.Second
)

// inUse is true from a Start until its source has let go of CUPTI, which can be after Stop has given up.
var inUse atomic.Bool

// A Source records the GPU's work for one capture.
type Source struct {
	path string
	out  Output

	stop     chan struct{}
	stopOnce sync.Once
	started  chan struct{} // closed once the source records, waits for the driver, or has given up
	done     chan struct{}

	mu     sync.Mutex // held for every use of the reader
	reader *reader    // nil unless CUPTI is attached
}

// Start records to out from now on or, if the program has not loaded CUDA's
// driver yet, from when it does. path names a copy of CUPTI, or is empty to
// search for one. If recording is not possible, the source says why on stderr.
func Start(path string, out Output) *Source {
	s := &Source{
		path: path, out: out,
		stop: make(chan struct{}), started: make(chan struct{}), done: make(chan struct{}),
	}
	if inUse.Swap(true) {
		warn(errors.New("CUPTI has not finished with an earlier capture"))
		s.stopOnce.Do(func() {})
		close(s.done)
		return s
	}
	C.gonvtx_gpu_interrupt(0)
	sys.Go(s.run)
	await(s.started)
	return s
}

// await reports whether the channel was closed in time.
func await(closed <-chan struct{}) bool {
	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case <-closed:
		return true
	case <-timer.C:
		return false
	}
}

func (s *Source) run() {
	defer close(s.done)
	defer inUse.Store(false)
	markStarted := sync.OnceFunc(func() { close(s.started) })
	defer markStarted()
	if loadedLibrary(driverPrefix) == "" {
		markStarted()
		if C.gonvtx_gpu_await_driver() == 0 {
			return
		}
	}
	if err := s.attach(); err != nil {
		giveUp(s.out, err)
		return
	}
	markStarted()

	tick := time.NewTicker(readPeriod)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			s.Flush()
		case <-s.stop:
			s.detach()
			return
		}
	}
}

func (s *Source) attach() error {
	library, err := subscribe(s.path)
	if err != nil {
		return err
	}
	if C.gonvtx_gpu_open_buffers(C.bool(library.version < firstToSurviveRefusal)) == 0 {
		C.gonvtx_gpu_detach()
		return errors.New("there is no memory for CUPTI's buffers")
	}
	// A graph that was traced whole goes on making records between captures, and no buffer takes them.
	C.gonvtx_gpu_dropped()
	C.gonvtx_gpu_take_loss()
	began := sys.Now()
	if status := C.gonvtx_gpu_enable(C.bool(library.version >= firstOfCUDA13)); status != 0 {
		err := refusal(library.Path, status)
		C.gonvtx_gpu_disable()
		C.gonvtx_gpu_flush(1)
		release()
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reader = newReader(s.out, began, library)
	return nil
}

func (s *Source) detach() {
	s.mu.Lock()
	r := s.reader
	s.reader = nil
	s.mu.Unlock()

	stopped := sys.Now()
	C.gonvtx_gpu_disable()
	r.readLast(stopped)
	release()
}

// release lets go of CUPTI.
func release() {
	C.gonvtx_gpu_detach()
	C.gonvtx_gpu_close_buffers()
}

// Flush writes the records that CUPTI has finished. It does not wait for the GPU.
func (s *Source) Flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reader != nil {
		s.reader.read()
	}
}

// Stop writes the last records and detaches CUPTI.
func (s *Source) Stop() error {
	s.stopOnce.Do(func() {
		close(s.stop)
		C.gonvtx_gpu_interrupt(1)
	})
	if !await(s.done) {
		return ErrLate
	}
	return nil
}
