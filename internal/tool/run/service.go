package run

import (
	"bytes"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/tool/console"
)

// ErrBusy says that the program could not take a window because another capture was running.
var ErrBusy = errors.New("another capture is running in the program")

// A Service is a running program whose hooks are off, except during Record.
type Service struct {
	cmd     *exec.Cmd
	link    *link
	signals chan os.Signal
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
	s := &Service{link: link, signals: make(chan os.Signal, 8)}
	for _, sig := range forwarded {
		if !signal.Ignored(sig) { // as under nohup; the program then inherits that
			signal.Notify(s.signals, sig)
		}
	}
	// With an output, the program would record from its start, and refuse every window.
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GO_NVTX_OUTPUT=")
	})
	s.cmd = exec.Command(r.Binary, r.Args...)
	s.cmd.Env = append(env, capture.WatchVariable+"="+link.path)
	s.cmd.Stdin, s.cmd.Stdout, s.cmd.Stderr = r.Stdin, r.Stdout, r.Stderr
	console.Detach(s.cmd)
	err = ctx.Err()
	if err == nil {
		err = s.cmd.Start()
	}
	if err != nil {
		signal.Stop(s.signals)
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
func (s *Service) Wait() (status int, err error) {
	defer s.link.close()
	p := &process{pid: s.cmd.Process.Pid, group: s.cmd.Process.Pid, gone: make(chan struct{})}
	go func() {
		status, err = waitFor(s.cmd)
		close(p.gone)
	}()
	for {
		select {
		case sig := <-s.signals:
			p.forward(sig)
		case <-p.gone:
			return status, err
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
