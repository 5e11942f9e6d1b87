// Package run runs a program under nsys or the recorder, so that it
// behaves as it would alone and leaves a report however it ends.
package run

import (
	"bytes"
	"debug/buildinfo"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/sys"
	"github.com/gonvtx/gonvtx/internal/tool/console"
	"github.com/gonvtx/gonvtx/internal/tool/nsys"
)

// A Run is one profiled run of a binary.
type Run struct {
	Binary    string
	Args      []string
	Callbacks string
	NsysFlags []string
	Nsys      *nsys.Tool // set by ChooseTool; nil for the recorder

	report string               // an absolute path, set by ChooseReport
	older  map[string]time.Time // reports of that name from before the run

	Stdin, Stdout, Stderr *os.File
	Console               *console.Console
}

const noHooks = `it has no gonvtx hooks, so the runtime's events are missing and nsys may lose its kernels. Build it with "gonvtx build", or give "gonvtx profile" its package`

// Wait runs the program to its end and returns its exit status, which is 128
// plus the signal's number if it died of one.
func (r *Run) Wait() (status int, err error) {
	warned := lacksHooks(r.Binary)
	if warned {
		r.Console.Say("warning: %s: %s", r.Binary, noHooks)
	}
	link, err := listen()
	if err != nil {
		return 0, err
	}
	defer link.close()
	signals := make(chan os.Signal, 8)
	for _, sig := range forwarded {
		if !signal.Ignored(sig) { // as under nohup; the program then inherits that
			signal.Notify(signals, sig)
		}
	}
	defer signal.Stop(signals)

	start := r.startRecorded
	if r.Nsys != nil {
		start = r.startUnderNsys
	}
	p, err := start(r.environment(link.path))
	if err != nil {
		return 0, err
	}
	status, err = r.supervise(p, link, signals)
	if err == nil && !warned && link.path != "" && !link.everConnected() {
		r.Console.Say("warning: nothing reported in from %s. Either it could not attach, or %s", r.Binary, noHooks)
	}
	return status, err
}

// A process is the running program, with nsys around it or not.
type process struct {
	pid  int
	wait func() (status int, err error)
	// stopCapture, if not nil, ends the capture from outside.
	stopCapture func()
}

// supervise passes signals on, the first fatal one only after the capture has
// ended. Another signal cuts that wait short.
func (r *Run) supervise(p *process, link *link, signals <-chan os.Signal) (status int, err error) {
	exited, ended := make(chan struct{}), make(chan struct{}, 1)
	go func() {
		status, err = p.wait()
		close(exited)
	}()
	var held os.Signal
	ending := false
	for {
		select {
		case <-exited:
			return status, err
		case <-ended:
			if held != nil {
				forward(p.pid, held)
			}
			held = nil
		case sig := <-signals:
			if ending || !endsCapture(sig) {
				if endsCapture(sig) {
					held = nil
				}
				forward(p.pid, sig)
				continue
			}
			ending, held = true, sig
			r.Console.Say("%v: ending the capture, then passing the signal on", sig)
			go func() {
				if !link.shutDown() && p.stopCapture != nil {
					p.stopCapture()
				}
				ended <- struct{}{}
			}()
		}
	}
}

func (r *Run) environment(socket string) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "GO_NVTX_OUTPUT" || name == sys.TakenVariable || name == "NVTX_INJECTION64_PATH"
	})
	return append(env, "GO_NVTX_CALLBACKS="+r.Callbacks, capture.ControlVariable+"="+socket)
}

// literal keeps nsys and the recorder from expanding % in a path.
func literal(path string) string { return strings.ReplaceAll(path, "%", "%%") }

func (r *Run) startRecorded(env []string) (*process, error) {
	cmd := exec.Command(r.Binary, r.Args...)
	cmd.Env = append(env, "GO_NVTX_OUTPUT="+literal(r.report))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = r.Stdin, r.Stdout, r.Stderr
	detach(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &process{pid: cmd.Process.Pid, wait: func() (int, error) { return waitFor(cmd) }}, nil
}

func waitFor(cmd *exec.Cmd) (int, error) {
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return 0, err
	}
	return exitStatus(cmd.ProcessState), nil
}

// lacksHooks is true only of a Go binary. Anything else may start one that has them.
func lacksHooks(path string) bool {
	if _, err := buildinfo.ReadFile(path); err != nil {
		return false
	}
	content, err := os.ReadFile(path)
	return err == nil && !bytes.Contains(content, []byte(capture.ControlVariable))
}
