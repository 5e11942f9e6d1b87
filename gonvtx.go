// Package gonvtx puts a Go program's runtime on the timeline of NVIDIA Nsight
// Systems, beside its CUDA kernels. Add one line to main:
//
//	defer gonvtx.Shutdown()
//
// and choose the runtime's events when you profile:
//
//	nsys profile --env-var='GO_NVTX_CALLBACKS=gc|alloc|free|sched' -o run ./app
//	gonvtx stalls run.nsys-rep
//
// With no profiler and no GO_NVTX_OUTPUT, the package starts no goroutine and
// touches nothing. Annotations of your own are in package nvtx.
package gonvtx

import (
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// Flush returns once every runtime event so far has reached the tool.
func Flush() { capture.Flush() }

// Shutdown flushes, ends the ranges that are still open, and makes the
// profiler save its buffers. Without it nsys loses every kernel and the last
// annotations, because a Go program runs no C exit handlers.
//
// Call it last in main, with defer so that it also runs on a panic there.
// Nothing is recorded after it. It is safe to call twice, and while other
// goroutines annotate or use CUDA. With no profiler it does nothing.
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
		capture.Register(capture.Service{Start: watch})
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
