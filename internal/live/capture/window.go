package capture

import (
	"os"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// MaxWindowBytes bounds the recording of a window, which may lie in a container's memory.
const MaxWindowBytes = 256 << 20

// A Window is a capture that is asked for from outside the program: by the environment,
// by gonvtx profile or gonvtx watch over a link, or by a request to hooks/web.
type Window struct {
	// File, if not nil, is an empty file that takes a recording of all callbacks. It stays
	// open. Otherwise the environment says what is recorded, and where.
	File *os.File
	// Length is 0 for a window that lasts until Stop. The program times it, so
	// the hooks go off even if whoever asked has been stopped or killed.
	Length time.Duration
}

// Open starts the window's capture. A setting that makes no sense gets a warning, and its default.
func (w Window) Open() (*Capture, error) {
	variables := Environment()
	if w.File != nil {
		variables.Callbacks, variables.Output, variables.OutputLimit = "all", "", ""
	}
	config, faults := variables.Parse()
	config.FromEnv = w.File == nil
	if w.File != nil {
		config.Into, config.Limit = w.File, MaxWindowBytes
	}
	c, err := Start(config)
	if err != nil {
		return nil, err
	}
	for _, f := range faults {
		sys.Warn(f.Problem + "; " + f.Instead)
	}
	if w.Length > 0 {
		sys.Go(func() {
			select {
			case <-time.After(w.Length):
				c.Stop() // if the recording lacks anything, it says so itself
			case <-c.Done():
			}
		})
	}
	return c, nil
}

// NewWindowFile returns a file for a window. It has no name, so a process that is killed leaves
// nothing behind. It is in memory only if the temporary folder cannot be written.
func NewWindowFile() (file *os.File, release func(), _ error) {
	file, err := os.CreateTemp("", "gonvtx-*.json")
	if err != nil {
		if file = fileInMemory(); file == nil {
			return nil, nil, err
		}
	} else if os.Remove(file.Name()) != nil { // as on Windows
		return file, func() {
			file.Close()
			os.Remove(file.Name())
		}, nil
	}
	return file, func() { file.Close() }, nil
}
