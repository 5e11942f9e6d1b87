package run

import (
	"bytes"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/tool/child"
)

// ErrBusy says that the program could not take a window because another capture was running.
var ErrBusy = errors.New("another capture is running in the program")

// A Service is a running program whose hooks are off, except during Record.
type Service struct {
	program *child.Process
	link    *link
	signals <-chan os.Signal
}

// StartService starts the run's program with no capture. It takes over the signals that
// may cancel ctx, which counts only until the program starts. The caller must call Wait.
func (r *Run) StartService(ctx context.Context) (*Service, error) {
	if !canLink {
		return nil, errors.New("only Linux and macOS can start the program; give the URL of its hooks/web handler")
	}
	if cannotBeWatched(r.Binary) {
		r.Console.Say(`warning: %s has no gonvtx hooks, or those of a release without watch, `+
			`so every window will fail. Build it with "gonvtx build", or give "gonvtx watch" its package`, r.Binary)
	}
	link, err := listen(func(*peer) {})
	if err != nil {
		return nil, err
	}
	s := &Service{link: link}
	var stop func() // called only on failure, since a late signal must not replace the program's status
	s.signals, stop = child.StandIn()
	// With an output, the program would record from its start, and refuse every window.
	r.Env = nil
	cmd := r.Cmd("GO_NVTX_OUTPUT=")
	cmd.Env = append(cmd.Env, capture.WatchVariable+"="+link.path)
	err = ctx.Err()
	if err == nil {
		s.program, err = child.Start(cmd)
	}
	if err != nil {
		stop()
		link.close()
		return nil, err
	}
	return s, nil
}

// cannotBeWatched is false of what is no Go binary, since that may start one.
func cannotBeWatched(path string) bool {
	if _, err := buildinfo.ReadFile(path); err != nil {
		return false
	}
	content, err := os.ReadFile(path)
	return err == nil && !bytes.Contains(content, []byte(capture.WatchVariable))
}

// Wait passes signals on until the program ends, and returns its exit status as Run.Wait does.
func (s *Service) Wait() (status int) {
	defer s.link.close()
	for {
		select {
		case sig := <-s.signals:
			s.program.Signal(sig)
		case <-s.program.Gone:
			return s.program.Wait().Status
		}
	}
}

// Record takes one window in every process of the program that has the hooks, and
// returns the paths of the recordings in dir. Calls must not overlap.
func (s *Service) Record(ctx context.Context, length time.Duration, dir string) (paths []string, _ error) {
	s.link.mu.Lock()
	peers := slices.Clone(s.link.peers)
	s.link.mu.Unlock()
	if len(peers) == 0 {
		return nil, errors.New("no process of the program has the gonvtx hooks")
	}
	ctx, cancel := context.WithTimeout(ctx, length+answerTimeout)
	defer cancel()
	errs := make([]error, len(peers))
	var windows sync.WaitGroup
	for i, p := range peers {
		path := filepath.Join(dir, fmt.Sprintf("process-%d.json", i))
		paths = append(paths, path)
		windows.Go(func() { errs[i] = p.record(ctx, length, path) })
	}
	windows.Wait()
	// A helper process that was about to end when it was asked has left nothing.
	paths = slices.DeleteFunc(paths, func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return nil, errs[i]
	}
	if len(paths) == 0 {
		return nil, errors.New("the program ended before it could record")
	}
	return paths, nil
}

var errNoAnswer = errors.New("a process of the program does not answer")

func (p *peer) record(ctx context.Context, length time.Duration, path string) error {
	// Requests must not pile up in a process that is stopped, or it would record them all in a row.
	if p.owesAnswer {
		select {
		case <-p.answers:
		default:
			return errNoAnswer
		}
	}
	p.owesAnswer = true
	p.conn.Write(capture.WindowRequest(length, path))
	select {
	case <-ctx.Done():
		return errNoAnswer
	case <-p.gone:
		return nil // its recording says whether it is whole
	case answer := <-p.answers:
		p.owesAnswer = false
		switch answer {
		case capture.ControlDone:
			return nil
		case capture.ControlBusy:
			return ErrBusy
		}
		return errors.New("a process of the program could not record; its stderr says why")
	}
}
