// Package child starts the user's program, and the helpers that run beside it, such as nsys.
//
// [Start] gives the program a session of its own, so the terminal's signals reach only this process.
// [StandIn] then makes this process a stand-in for the program: it catches the signals that are meant
// for the program, to pass them on with [Process.Signal], and it reaps the orphans that a container's
// first process inherits. [Process.Wait] says how the program ended. [Run] is the short form for a
// helper, and [Measure] the one for a timed run.
//
// A stand-in reaps every child, so a helper that os/exec alone started meanwhile could lose its exit status.
package child

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A Command says how to start the user's program.
type Command struct {
	Binary string
	Args   []string
	Dir    string   // empty for the working folder
	Env    []string // on top of this process's

	Stdin, Stdout, Stderr *os.File
}

// Cmd returns the command, ready to start. It inherits no entry of the environment that has one of the prefixes.
func (c Command) Cmd(leftOut ...string) *exec.Cmd {
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return slices.ContainsFunc(leftOut, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
	cmd := exec.Command(c.Binary, c.Args...)
	cmd.Dir, cmd.Env = c.Dir, append(inherited, c.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, c.Stderr
	return cmd
}

// A Process is a program that has started.
type Process struct {
	Pid  int
	Gone chan struct{} // closed when it has ended

	group int
	exit  Exit
}

// FollowPeriod is how long it can take to notice that a followed program has ended.
const FollowPeriod = 50 * time.Millisecond

// An Exit is how a program ended.
type Exit struct {
	// Status is as a shell gives it: 128 plus the signal's number, if the program died of one.
	Status int
	// Took is the time from its start to its end.
	Took time.Duration

	signal syscall.Signal
	maxRSS uint64 // as the system counts it, which is in KiB on Linux
}

// Err is nil if the program succeeded.
func (e Exit) Err() error {
	switch {
	case e.signal != 0:
		return errors.New("signal: " + e.signal.String())
	case e.Status != 0:
		return fmt.Errorf("exit status %d", e.Status)
	}
	return nil
}

// started has the processes whose status somebody wants. The reaper cannot choose whom it reaps,
// so it hands such a status over here. It holds the lock from the reaping to the handing over.
var started = struct {
	sync.Mutex
	byPid map[int]*Process
}{byPid: map[int]*Process{}}

// Start starts cmd. The caller must not call cmd.Wait.
func Start(cmd *exec.Cmd) (*Process, error) {
	detach(cmd)
	started.Lock()
	defer started.Unlock()
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{Pid: cmd.Process.Pid, Gone: make(chan struct{}), group: cmd.Process.Pid}
	started.byPid[p.Pid] = p
	go func() {
		cmd.Wait()
		started.Lock()
		defer started.Unlock()
		if cmd.ProcessState != nil { // or else the reaper came first
			p.exit = exitOf(cmd.ProcessState)
			delete(started.byPid, p.Pid)
		}
		p.exit.Took = time.Since(began)
		close(p.Gone)
	}()
	return p, nil
}

// Wait returns once the program has ended.
func (p *Process) Wait() Exit {
	<-p.Gone
	return p.exit
}

// Run runs a helper to its end, and returns an error unless it succeeded.
func Run(cmd *exec.Cmd) error {
	p, err := Start(cmd)
	if err != nil {
		return err
	}
	return p.Wait().Err()
}

// Output is Run, and returns what the helper printed on stdout and stderr.
func Output(cmd *exec.Cmd) ([]byte, error) {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	err := Run(cmd)
	return output.Bytes(), err
}
