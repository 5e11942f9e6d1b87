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
	return &Console{out: out, terminal: IsTerminal(out) && os.Getenv("TERM") != "dumb"}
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
	return c.Progress(func() string { return what })
}

// Progress is Step with words that change. Another goroutine calls what.
func (c *Console) Progress(what func() string) (done func()) {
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
				text := words.Printable(what())
				c.mu.Lock()
				fmt.Fprintf(c.out, "\rgonvtx: %s… %.0fs\x1b[K", text, time.Since(began).Seconds())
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
