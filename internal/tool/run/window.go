package run

import (
	"slices"
	"sync"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/tool/console"
)

// A Window is the part of a run that is captured. The zero Window is all of it.
type Window struct {
	Delay    time.Duration // from the program's start
	Duration time.Duration // 0 for the rest of the run
}

// startTimeout is how long a window waits for a process to capture, before its time runs regardless.
const startTimeout = 5 * time.Second

// A shutter opens and closes a window in every peer, whenever it joins.
type shutter struct {
	Window
	console *console.Console

	opened, closed chan struct{}
	settled        chan struct{} // closed once the capture is saved, or there will be no window
	capturing      chan struct{} // closed once a peer is, or has failed to
	noteCapturing  func()

	mu       sync.Mutex
	steering []chan struct{} // one for each peer, closed when its capture has ended
}

func newShutter(w Window, c *console.Console) *shutter {
	s := &shutter{Window: w, console: c, opened: make(chan struct{}), closed: make(chan struct{}), settled: make(chan struct{}), capturing: make(chan struct{})}
	s.noteCapturing = sync.OnceFunc(func() { close(s.capturing) })
	if w.Delay == 0 {
		close(s.opened)
	}
	return s
}

// join admits every peer.
func (s *shutter) join(p *peer) bool {
	done := make(chan struct{})
	s.mu.Lock()
	s.steering = append(slices.DeleteFunc(s.steering, func(c chan struct{}) bool { return isClosed(c) }), done)
	s.mu.Unlock()
	go func() {
		defer close(done)
		s.steer(p)
	}()
	return true
}

func (s *shutter) steer(p *peer) {
	until := func(c <-chan struct{}) bool {
		select {
		case <-c:
			return true
		case <-p.gone:
			return false
		}
	}
	if s.Delay == 0 {
		s.noteCapturing() // since before it connected
	}
	if !until(s.opened) {
		return
	}
	if s.Delay > 0 {
		switch {
		case isClosed(p.gone), isClosed(s.closed):
			return
		case !p.ask(capture.ControlStart):
			s.console.Say("warning: a process of the program could not start its capture")
			s.noteCapturing()
			return
		}
	}
	s.noteCapturing()
	if !until(s.closed) {
		return
	}
	if !p.ask(capture.ControlStop) {
		s.console.Say("warning: a process of the program could not end its capture, so the report may lack its last events")
	}
}

// run takes the window, and reports whether it ended before the program did.
func (s *shutter) run(p *process, expectPeers bool) bool {
	defer close(s.settled)
	if s.Delay > 0 {
		if within(s.Delay, p.Gone) {
			return false
		}
		if err := p.startCollecting(); err != nil {
			if !isClosed(p.Gone) {
				s.console.Say("%v", err)
			}
			return false
		}
		close(s.opened)
	}
	if s.Window != (Window{}) {
		if expectPeers {
			select {
			case <-s.capturing:
			case <-p.Gone:
				return false
			case <-time.After(startTimeout):
			}
		}
		if s.Duration > 0 {
			s.console.Say("capturing for %v", s.Duration)
		} else {
			s.console.Say("capturing until the program ends")
		}
	}
	var timeUp <-chan time.Time
	if s.Duration > 0 {
		timeUp = time.After(s.Duration)
	}
	select {
	case <-p.Gone:
		return false
	case <-p.toolLeft:
		s.close()
	case <-timeUp:
		s.close()
		if err := p.stopCollecting(); err != nil && !isClosed(p.Gone) {
			s.console.Say("%v", err)
			return false
		}
	}
	return !isClosed(p.Gone)
}

// close ends the peers' captures.
func (s *shutter) close() {
	close(s.closed)
	s.mu.Lock()
	steering := slices.Clone(s.steering)
	s.mu.Unlock()
	for _, done := range steering {
		<-done
	}
}
