package run

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/tool/child"
	"github.com/gonvtx/gonvtx/internal/tool/console"
)

var (
	// ErrBusy says that a process could not take a window because another capture was running.
	ErrBusy = errors.New("another capture is running in the program")
	// ErrEnded says that a process ended before a window did.
	ErrEnded = errors.New("the program ended before the window did")

	errNoAnswer = errors.New("a process of the program does not answer")
)

// A Service is a running program whose hooks are off, except during Record.
type Service struct {
	program *child.Process
	signals <-chan os.Signal
	link    *link
	linkErr error // the program runs all the same
}

// StartService starts a program with no capture. It takes over, for good, the signals that may cancel ctx,
// which counts only until the program starts. The caller must call Wait. The program does not inherit
// the entries of the environment that have the prefix leftOut.
func StartService(ctx context.Context, c child.Command, leftOut string, stderr *console.Console) (*Service, error) {
	if !canLink {
		return nil, errors.New("only Linux and macOS can start the program; give the URL of its hooks/web handler")
	}
	s := new(Service)
	s.link, s.linkErr = listenToAll() // the program may call setuid, or be started through gosu
	s.signals, _ = child.StandIn()
	// With an output, the program would record from its start, and refuse every window.
	cmd := c.Cmd(leftOut, "GO_NVTX_OUTPUT=")
	cmd.Env = append(cmd.Env, capture.WatchVariable+"="+s.link.address)
	err := ctx.Err()
	if err == nil {
		s.program, err = child.Start(cmd)
	}
	if err != nil {
		s.link.close()
		return nil, err
	}
	go s.link.accept(func(p *peer) bool { return p.uid == os.Geteuid() || s.program.Leads(p.pid) })
	go func() {
		if lacks(c.Binary, capture.WatchVariable) {
			stderr.Say(`warning: %s has no gonvtx hooks, or those of a release without watch, `+
				`so every window will fail. Build it with "gonvtx build", or give "gonvtx watch" its package`, c.Binary)
		}
	}()
	return s, nil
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

// A Recording is one process's part of a window.
type Recording struct {
	PID int // 0 if it is not known
	// File, if not nil, is good until Release. With ErrEnded there is one, which may or may not be whole.
	File    *os.File
	Release func()
	Err     error
}

// NewRecording returns what record writes into an empty file.
func NewRecording(pid int, record func(*os.File) error) Recording {
	file, release, err := capture.NewWindowFile()
	if err != nil {
		return Recording{PID: pid, Err: err}
	}
	err = record(file)
	if err != nil && err != ErrEnded {
		release()
		return Recording{PID: pid, Err: err}
	}
	return Recording{PID: pid, File: file, Release: release, Err: err}
}

// Record takes one window in every process of the program that has the hooks.
// It returns at least one recording. Calls must not overlap.
func (s *Service) Record(ctx context.Context, length time.Duration) []Recording {
	peers := s.link.current()
	switch {
	case s.linkErr != nil:
		return []Recording{{Err: s.linkErr}}
	case len(peers) == 0 && isClosed(s.link.first):
		return []Recording{{Err: ErrEnded}}
	case len(peers) == 0:
		return []Recording{{Err: errors.New("no process of the program has the gonvtx hooks")}}
	}
	ctx, cancel := context.WithTimeout(ctx, length+answerTimeout)
	defer cancel()
	recordings := make([]Recording, len(peers))
	var windows sync.WaitGroup
	for i, p := range peers {
		windows.Go(func() {
			recordings[i] = NewRecording(p.pid, func(file *os.File) error {
				return p.record(ctx, capture.Window{File: file, Length: length})
			})
		})
	}
	windows.Wait()
	return recordings
}

func (p *peer) record(ctx context.Context, w capture.Window) error {
	// Requests must not pile up in a process that is stopped, or it would record them all in a row.
	if p.owesAnswer {
		select {
		case <-p.answers:
		default:
			return errNoAnswer
		}
	}
	conn, err := p.conn.SyscallConn()
	if err == nil {
		err = capture.AskForWindow(conn, w)
	}
	if err != nil && !within(time.Second, p.gone) {
		return err
	}
	p.owesAnswer = true
	select {
	case <-ctx.Done():
		return errNoAnswer
	case <-p.gone:
		return ErrEnded
	case answer := <-p.answers:
		p.owesAnswer = false
		switch answer {
		case capture.ControlDone:
			return nil
		case capture.ControlBusy:
			return ErrBusy
		}
		return errors.New("a process of the program could not record")
	}
}
