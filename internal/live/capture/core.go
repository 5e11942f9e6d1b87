// Package capture holds the process-wide state behind the public packages: the
// back end in use, what has been declared to it, and the open ranges.
package capture

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gonvtx/gonvtx/internal/live/sink"
	"github.com/gonvtx/gonvtx/internal/live/sink/inject"
	"github.com/gonvtx/gonvtx/internal/live/sink/recorder"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

var (
	// Active is true from activation until shutdown. Only this package sets it.
	Active atomic.Bool
	// Attached is true from activation on. Only this package sets it.
	Attached atomic.Bool
	// Backend is set once, before Attached.
	Backend sink.Sink
)

// errNoTool means that the environment names nothing to attach to.
var errNoTool = errors.New("no profiler: neither NVTX_INJECTION64_PATH nor GO_NVTX_OUTPUT is set")

var life struct {
	sync.Mutex
	services []Service
	injected bool
	over     bool
}

// A Service is a higher package's part in the life cycle. Any function may be nil.
type Service struct {
	Start func() // on activation, or at once if that has passed
	Flush func()
	Stop  func() // at shutdown, while the back end still records
}

// Register adds a service. Services start in the order of registration, and
// flush and stop in reverse.
func Register(s Service) {
	life.Lock()
	life.services = append(life.services, s)
	started := Active.Load()
	life.Unlock()
	if started && s.Start != nil {
		s.Start()
	}
}

func init() {
	if os.Getenv("NVTX_INJECTION64_PATH") == "" && os.Getenv("GO_NVTX_OUTPUT") == "" || Disabled() || isCommand() {
		return
	}
	Activate() // it has said what went wrong
}

// isCommand reports whether this is the gonvtx command, which links the
// library but must not record over a file that it was asked to read.
func isCommand() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && info.Path == "github.com/gonvtx/gonvtx/cmd/gonvtx"
}

// Disabled reports whether NVTX_DISABLE is on.
func Disabled() bool {
	switch strings.ToLower(Unquote(os.Getenv("NVTX_DISABLE"))) {
	case "", "0", "false", "no", "off":
		return false
	}
	return true
}

// Unquote strips the spaces and stray quotes that shells and launchers leave
// around a variable's value.
func Unquote(s string) string { return strings.Trim(s, " \t\r\n\"'") }

// Activate attaches to what the environment names, and starts the services.
func Activate() error {
	services, err := attach()
	for _, s := range services {
		if s.Start != nil {
			s.Start()
		}
	}
	return err
}

func attach() (toStart []Service, err error) {
	life.Lock()
	defer life.Unlock()
	switch {
	case life.over:
		return nil, errors.New("gonvtx has been shut down")
	case Active.Load():
		return nil, nil
	case Disabled():
		return nil, errors.New("NVTX_DISABLE is set")
	}
	b, err := openBackend()
	if err != nil {
		return nil, err
	}
	declared.Lock()
	defer declared.Unlock()
	Backend = b
	messages.init()
	capture.init()
	for _, d := range declared.domains {
		d.bind()
	}
	Attached.Store(true)
	Active.Store(true)
	return life.services, nil
}

// openBackend prefers a tool, and takes the recorder if there is none that works.
func openBackend() (sink.Sink, error) {
	failure := errNoTool
	if path := os.Getenv("NVTX_INJECTION64_PATH"); path != "" {
		b, err := inject.Attach(path)
		if err == nil {
			life.injected = true
			return b, nil
		}
		failure = fmt.Errorf("cannot attach to NVTX_INJECTION64_PATH=%q: %w", path, err)
		sys.Warn(failure.Error())
	}
	if path := os.Getenv("GO_NVTX_OUTPUT"); path != "" {
		b, err := recorder.Open(path)
		if err == nil {
			return b, nil
		}
		failure = fmt.Errorf("cannot record to GO_NVTX_OUTPUT: %w", err)
		sys.Warn(failure.Error())
	}
	return nil, failure
}
