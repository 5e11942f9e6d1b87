// Package console is how the command talks to the user on stderr.
package console

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// A Console writes messages, and progress if it is a terminal.
type Console struct {
	out      io.Writer
	terminal bool

	mu      sync.Mutex
	showing bool // a progress line
}

// New returns a console that writes to out.
func New(out *os.File) *Console {
	info, err := out.Stat()
	return &Console{out: out, terminal: err == nil && info.Mode()&os.ModeCharDevice != 0 && os.Getenv("TERM") != "dumb"}
}

// Write passes text through, after clearing any progress line.
func (c *Console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.showing {
		io.WriteString(c.out, "\r\x1b[K")
		c.showing = false
	}
	return c.out.Write(p)
}

// Say prints a message.
func (c *Console) Say(format string, args ...any) {
	lines := strings.Split(strings.ReplaceAll(fmt.Sprintf(format, args...), "\t", "    "), "\n")
	for i := range lines {
		lines[i] = words.Printable(lines[i])
	}
	io.WriteString(c, "gonvtx: "+strings.Join(lines, "\n")+"\n")
}

// Step shows what is going on, and for how long, until done is called. A step
// that is over at once shows nothing.
func (c *Console) Step(what string) (done func()) {
	if !c.terminal {
		return func() {}
	}
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		began, tick := time.Now(), time.NewTicker(300*time.Millisecond)
		defer tick.Stop()
		for {
			select {
			case <-stop:
				c.Write(nil)
				return
			case <-tick.C:
				c.mu.Lock()
				fmt.Fprintf(c.out, "\rgonvtx: %s… %.0fs\x1b[K", what, time.Since(began).Seconds())
				c.showing = true
				c.mu.Unlock()
			}
		}
	}()
	return sync.OnceFunc(func() {
		close(stop)
		<-stopped
	})
}
