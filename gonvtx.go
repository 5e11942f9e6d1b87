package gonvtx

import (
	"errors"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// Errors of [Start], for errors.Is.
var (
	// ErrRunning says that there is a capture already, perhaps the environment's.
	ErrRunning = capture.ErrRunning
	// ErrNoTool says that the Config names no output, and that no tool is attached.
	ErrNoTool = capture.ErrNoTool
	// ErrShutdown says that [Shutdown] has been called.
	ErrShutdown = capture.ErrShutdown
	// ErrDisabled says that NVTX_DISABLE is set.
	ErrDisabled = capture.ErrDisabled
)

// A Capture is one stretch of recording. It is running from [Start] until
// [Capture.Stop], [Shutdown], or its output's size limit or first error.
type Capture struct{ c *capture.Capture }

// Start begins to record annotations, and the runtime's events that
// config.Callbacks names. There can be one capture at a time, and any number one
// after another. Domains and the like that were made earlier work in each.
func Start(config Config) (*Capture, error) {
	parsed, faults := capture.Variables(config).Parse()
	switch {
	case len(faults) > 0:
		return nil, errors.New(faults[0].Problem)
	case config.Output != "" && config.Writer != nil:
		return nil, errors.New("a Config can have an Output or a Writer, but not both")
	}
	c, err := capture.Start(parsed)
	if err != nil {
		return nil, err
	}
	return &Capture{c}, nil
}

// Stop flushes, ends the ranges that are still open, and releases all that Start
// took. It returns an error if the recording lacks anything. It is safe to call
// twice, from any goroutine, and on a nil Capture. Under nsys, the program must
// still call [Shutdown] before it ends.
//
// Stop waits at most 25 seconds for the runtime's last events. They can be held
// up while the writer that the program gave to trace.Start blocks.
func (c *Capture) Stop() error {
	if c == nil || c.c == nil {
		return nil
	}
	return c.c.Stop()
}

// Done is closed once the capture has stopped, for whatever reason.
func (c *Capture) Done() <-chan struct{} { return c.c.Done() }

// Flush returns once every runtime event so far has reached the tool. After 10
// seconds it gives up, with a line on stderr.
func Flush() { capture.Flush() }

// Shutdown stops the running capture, if there is one, and makes the
// profiler save its buffers. Without it nsys loses every kernel and the last
// annotations, because a Go program runs no C exit handlers.
//
// Call it last in main, with defer so that it also runs on a panic there.
// Nothing is recorded after it. It is safe to call twice, and while other
// goroutines annotate or use CUDA. With no profiler it does nothing.
// Kernels that are still queued are not in the report, so synchronize first.
//
// Deferred calls do not run on os.Exit, log.Fatal, a signal, or a panic on
// another goroutine. See [Exit] and [ShutdownOnSignal].
func Shutdown() { capture.Shutdown() }

// Exit calls [Shutdown] and exits with code. Use it in place of os.Exit. Under
// an injected tool other than nsys it leaves through C's exit, so that the tool
// can save its data.
func Exit(code int) { capture.Exit(code) }

// ShutdownOnSignal makes the given signals, by default SIGINT and SIGTERM,
// call [Shutdown] and then end the program as they would have. It is for
// programs with no handler of their own. With no profiler it does nothing.
func ShutdownOnSignal(sigs ...os.Signal) {
	if len(sigs) == 0 {
		sigs = []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	watch := sync.OnceFunc(func() { watchSignals(sigs) })
	if capture.Profiled() {
		watch()
	} else {
		capture.Register(func(*capture.Capture) capture.Part {
			watch()
			return capture.Part{}
		})
	}
}

func watchSignals(sigs []os.Signal) {
	received := make(chan os.Signal, 1)
	for _, sig := range sigs {
		if sig != nil && !signal.Ignored(sig) { // as under nohup
			signal.Notify(received, sig)
		}
	}
	sys.Go(func() {
		sig := <-received
		signal.Stop(received) // a second signal need not wait
		Shutdown()
		dieBy(sig)
	})
}

func dieBy(sig os.Signal) {
	signal.Reset(sig)
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(sig) == nil {
		time.Sleep(time.Second)
	}
	// Go survives some signals, such as SIGUSR1. Exit as a shell would report it.
	number, _ := sig.(syscall.Signal)
	os.Exit(128 + int(number))
}
