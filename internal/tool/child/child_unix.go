//go:build linux || darwin

package child

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// detach gives cmd a session of its own. Unlike a background process group, a session may still read the terminal.
func detach(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Setsid = true
}

// lastSignal is the highest of Linux's real-time signals.
const lastSignal = 64

var (
	// ownSignals are about this process itself: its children, its files, Go's runtime, and the shell's control of it.
	ownSignals = []syscall.Signal{
		syscall.SIGCHLD, syscall.SIGPIPE, syscall.SIGXFSZ, syscall.SIGURG, syscall.SIGPROF,
		syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU,
	}
	// groupSignals go to the program's whole process group, as they would from a terminal.
	groupSignals = []syscall.Signal{
		syscall.SIGINT, syscall.SIGQUIT, syscall.SIGHUP, syscall.SIGWINCH, syscall.SIGCONT, syscall.SIGKILL,
	}
)

// StandIn catches every signal that is meant for a program, and reaps every child of this process
// that ends, until stop is called. Meanwhile, only this package may start processes.
func StandIn() (signals <-chan os.Signal, stop func()) {
	caught := make(chan os.Signal, lastSignal)
	for sig := syscall.Signal(1); sig <= lastSignal; sig++ {
		// A signal that is ignored, as under nohup, stays so, and the program inherits that.
		if !slices.Contains(ownSignals, sig) && !signal.Ignored(sig) {
			signal.Notify(caught, sig)
		}
	}
	deaths, reaped := make(chan os.Signal, 1), make(chan struct{})
	signal.Notify(deaths, syscall.SIGCHLD)
	go func() {
		defer close(reaped)
		for range deaths {
			for reapOne() {
			}
		}
	}()
	return caught, func() {
		signal.Stop(caught)
		signal.Stop(deaths)
		close(deaths)
		<-reaped
	}
}

// reapOne reports whether a child had ended.
func reapOne() bool {
	started.Lock()
	defer started.Unlock()
	var status syscall.WaitStatus
	var usage syscall.Rusage
	pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, &usage)
	if p := started.byPid[pid]; p != nil {
		p.exit = newExit(status, &usage)
		delete(started.byPid, pid)
	}
	return pid > 0
}

func exitOf(state *os.ProcessState) Exit {
	return newExit(state.Sys().(syscall.WaitStatus), state.SysUsage().(*syscall.Rusage))
}

func newExit(status syscall.WaitStatus, usage *syscall.Rusage) Exit {
	e := Exit{Status: status.ExitStatus(), maxRSS: uint64(usage.Maxrss)}
	if status.Signaled() {
		e.Status, e.signal = 128+int(status.Signal()), status.Signal()
	}
	return e
}

// Signal passes a signal on to the program.
func (p *Process) Signal(sig os.Signal) {
	select {
	case <-p.Gone: // its pid may be another's by now
		return
	default:
	}
	number := sig.(syscall.Signal)
	if !slices.Contains(groupSignals, number) || syscall.Kill(-p.group, number) != nil {
		syscall.Kill(p.Pid, number)
	}
}

// Leads reports whether a process is in the program's session, which only its descendants can be.
func (p *Process) Leads(pid int) bool {
	session, err := unix.Getsid(pid)
	return err == nil && session == p.Pid
}

// Follow returns a program that a helper has started, in the group of that leader. It
// is gone when the leader is. Only its parent can learn its status, so its Exit is empty.
func Follow(pid, leader int) *Process {
	p := &Process{Pid: pid, Gone: make(chan struct{}), group: leader}
	go func() {
		defer close(p.Gone)
		for syscall.Kill(leader, 0) == nil && !isZombie(leader) {
			time.Sleep(FollowPeriod)
		}
	}()
	return p
}

func isZombie(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return bytes.Contains(stat, []byte(") Z "))
}
