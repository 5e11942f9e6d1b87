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
	isLast   bool          // set before stop is closed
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
	library, err := s.attach()
	if err != nil {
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
			s.detach(library)
			return
		}
	}
}

func (s *Source) attach() (Library, error) {
	library, err := subscribe(s.path)
	if err != nil {
		return library, err
	}
	if C.gonvtx_gpu_open_buffers() == 0 {
		C.gonvtx_gpu_detach(0)
		return library, errors.New("there is no memory for CUPTI's buffers")
	}
	began := sys.Now()
	if status := C.gonvtx_gpu_enable(); status != 0 {
		err := refusal(library.Path, status)
		C.gonvtx_gpu_disable()
		C.gonvtx_gpu_flush(1)
		release(library.CanDetach)
		return library, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reader = newReader(s.out, began)
	return library, nil
}

func (s *Source) detach(library Library) {
	s.mu.Lock()
	r := s.reader
	s.reader = nil
	s.mu.Unlock()

	stopped := sys.Now()
	C.gonvtx_gpu_disable()
	r.readLast(stopped)
	// A program that is about to exit gains nothing from the time and the risk of finalizing.
	release(library.CanDetach && !s.isLast)
}

// maxFinalized bounds what a process loses to CUPTI, which leaks 0.6 MiB on
// the device, and up to 2 MiB on the host, each time that it is finalized.
const maxFinalized = 8

// finalized counts those times.
var finalized int

// release lets go of CUPTI. It also finalizes it if that is wanted and does no harm.
func release(wantsFinalize bool) {
	var finalize C.int
	if wantsFinalize && finalized < maxFinalized && C.gonvtx_gpu_has_met_graph() == 0 {
		finalize = 1
		finalized++
	}
	C.gonvtx_gpu_detach(finalize)
	C.gonvtx_gpu_close_buffers(finalize)
}

// Flush writes the records that CUPTI has finished. It does not wait for the GPU.
func (s *Source) Flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reader != nil {
		s.reader.read()
	}
}

// Stop writes the last records and detaches CUPTI. isLast says that the program is about to exit.
func (s *Source) Stop(isLast bool) error {
	s.stopOnce.Do(func() {
		s.isLast = isLast
		close(s.stop)
		C.gonvtx_gpu_interrupt(1)
	})
	if !await(s.done) {
		return ErrLate
	}
	return nil
}
