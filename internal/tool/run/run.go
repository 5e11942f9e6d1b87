// Package run runs a program under nsys or the recorder, so that it
// behaves as it would alone and leaves a report however it ends.
//
// A [Run] is one such run, and a [Report] the name that it has reserved (report.go). Every process of the program that
// has the hooks connects to a link, which is a Unix socket (link.go). Over that, a shutter opens and closes the run's
// [Window] in all of them (window.go). A signal that finds the capture open ends it first, and is then passed on.
//
// The recorder is a part of the hooks, so it needs only a variable. nsys starts the program through a shell script and
// [Launch], which give it its own standard files and environment (nsys.go, nsysflags.go). When the capture is over,
// the run takes the environment out of nsys's reports, makes the files private, and calls Captured.
//
// A [Service] is a program that runs with no capture, for gonvtx watch (service.go). It is asked over its
// link for a window now and then, and each request carries the open file that the recording goes into.
package run

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/tool/child"
	"github.com/gonvtx/gonvtx/internal/tool/console"
	"github.com/gonvtx/gonvtx/internal/tool/nsys"
)

// WallVariable names the wall profile's file.
const WallVariable = "GO_NVTX_WALL_OUTPUT"

// A Run is one profiled run of a binary.
type Run struct {
	child.Command
	Window Window
	// Abort, if it is closed, kills the program and its process group at once. A run that
	// has it is not worth saving, so its signals are passed on without ending the capture first.
	Abort <-chan struct{}

	Nsys      *nsys.Tool // nil for the recorder
	NsysFlags []string
	Report    *Report
	Wall      bool // whether the wall profile goes beside the report

	// Captured is called once, as soon as the capture is over, which may be long
	// before the program is. Its context ends on a signal that finds the program gone.
	Captured func(context.Context, Capture)

	Console *console.Console
}

// A Capture is what a run left.
type Capture struct {
	Reports, Walls []string    // the main ones first
	TooShort       bool        // the program ended during the window's delay
	GoesOn         func() bool // reports whether the program is still running
}

// noHooks says what a binary without the hooks loses, and the way out.
func (r *Run) noHooks() string {
	loss := "the runtime's events are missing and nsys may lose its kernels"
	if r.Nsys == nil {
		loss = "nothing in it can record, as the recorder is a part of the hooks"
	}
	return "it has no gonvtx hooks, so " + loss + `. Build it with "gonvtx build", or give "gonvtx profile" its package`
}

// A process is the running program, with nsys around it or not.
type process struct {
	*child.Process
	toolLeft chan struct{} // closed if nsys has written its report and left the program running
	// wait returns once the program has ended and the report is written.
	wait func() (status int)
	// These steer nsys from outside. The second returns once the report is written.
	startCollecting, stopCollecting func() error
}

// Wait runs the program to its end and returns its exit status, which is 128
// plus the signal's number if it died of one. It takes over the signals that
// may cancel ctx, which counts only until the program starts.
func (r *Run) Wait(ctx context.Context) (status int, err error) {
	warned := lacks(r.Binary, capture.ControlVariable)
	if warned {
		r.Console.Say("warning: %s: %s", r.Binary, r.noHooks())
	} else if r.Window != (Window{}) && lacks(r.Binary, capture.HoldVariable) {
		return 0, errors.New(`its hooks are too old for --delay and --duration; build it again with "gonvtx build"`)
	} else if r.Nsys == nil && lacks(r.Binary, capture.GPUVariable) {
		r.Console.Say(`warning: %s has the hooks of an earlier gonvtx, whose recorder sees no GPU work. `+
			`Build it again with "gonvtx build"`, r.Binary)
	}
	shutter := newShutter(r.Window, r.Console)
	link, err := listen()
	defer link.close()
	if err != nil {
		return 0, err
	}
	go link.accept(shutter.join)
	signals, stop := child.StandIn()
	defer stop()
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	p, err := r.start(link.address)
	if err != nil {
		return 0, err
	}

	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	exited, reported := make(chan struct{}), make(chan struct{})
	go func() {
		status = p.wait()
		close(exited)
	}()
	go func() {
		defer close(reported)
		early := shutter.run(p, !warned)
		began := isClosed(shutter.opened)
		tooShort := !began && isClosed(p.Gone)
		if !early {
			<-exited
		}
		if began && !warned && link.address != "" && !link.everConnected() {
			r.Console.Say("warning: nothing reported in from %s. Either it could not attach, or %s", r.Binary, r.noHooks())
		}
		r.scrub()
		r.Report.makePrivate()
		r.Captured(ctx, Capture{Reports: r.Report.written(r.Report.path()), Walls: r.walls(p.Pid), TooShort: tooShort, GoesOn: func() bool { return !isClosed(p.Gone) }})
	}()
	r.supervise(p, link, shutter, signals, exited)
	for {
		select {
		case <-reported:
			return status, nil
		case sig := <-signals:
			if endsCapture(sig) {
				cancel()
			}
		}
	}
}

// endsCapture reports whether a signal is one that asks a program to end.
func endsCapture(sig os.Signal) bool {
	return sig == syscall.SIGINT || sig == syscall.SIGTERM || sig == syscall.SIGHUP || sig == syscall.SIGQUIT
}

// supervise passes signals on until exited closes, the first fatal one only
// after the capture has ended. Another signal cuts that wait short.
func (r *Run) supervise(p *process, link *link, shutter *shutter, signals <-chan os.Signal, exited <-chan struct{}) {
	ended := make(chan struct{}, 1)
	var held os.Signal
	ending, abort := false, r.Abort
	for {
		select {
		case <-abort:
			p.Signal(os.Kill)
			abort = nil
		case <-exited:
			return
		case <-ended:
			if held != nil {
				p.Signal(held)
			}
			held = nil
		case sig := <-signals:
			if ending || r.Abort != nil || !endsCapture(sig) || !isClosed(shutter.opened) || isClosed(shutter.settled) {
				if endsCapture(sig) {
					held = nil
				}
				p.Signal(sig)
				continue
			}
			ending, held = true, sig
			r.Console.Say("%v: ending the capture, then passing the signal on", sig)
			go func() {
				if isClosed(shutter.closed) {
					<-shutter.settled
				} else if !link.shutDown() {
					p.stopCollecting()
				}
				ended <- struct{}{}
			}()
		}
	}
}

func (r *Run) start(socket string) (*process, error) {
	cmd := r.Cmd("GO_NVTX_OUTPUT=", capture.HoldVariable+"=", "NVTX_INJECTION64_PATH=")
	cmd.Env = append(cmd.Env, capture.ControlVariable+"="+socket)
	if r.Window.Delay > 0 {
		cmd.Env = append(cmd.Env, capture.HoldVariable+"=1")
	}
	if r.Wall {
		if err := r.Report.clear(r.Report.wallPath()); err != nil {
			return nil, err
		}
		cmd.Env = append(cmd.Env, WallVariable+"="+literal(r.Report.wallPath()))
	}
	if r.Nsys != nil {
		return r.startUnderNsys(cmd.Environ())
	}
	return r.startRecorded(cmd)
}

// walls returns the wall profiles that the program wrote, where it was told to by us or the user.
func (r *Run) walls(pid int) []string {
	if r.Wall {
		return r.Report.written(r.Report.wallPath())
	}
	path := strings.NewReplacer("%%", "%", "%p", strconv.Itoa(pid)).Replace(os.Getenv(WallVariable))
	if info, err := os.Stat(path); err == nil && info.Size() > 0 && r.Report.isNew(info) {
		return []string{path}
	}
	return nil
}

// literal keeps nsys and the recorder from expanding % in a path.
func literal(path string) string { return strings.ReplaceAll(path, "%", "%%") }

func (r *Run) startRecorded(cmd *exec.Cmd) (*process, error) {
	if err := r.Report.clear(r.Report.path()); err != nil {
		return nil, err
	}
	cmd.Env = append(cmd.Env, "GO_NVTX_OUTPUT="+literal(r.Report.path()))
	p, err := child.Start(cmd)
	nothing := func() error { return nil }
	return &process{
		Process: p, wait: func() int { return p.Wait().Status }, startCollecting: nothing, stopCollecting: nothing,
	}, err
}
