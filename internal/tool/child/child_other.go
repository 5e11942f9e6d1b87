//go:build !linux && !darwin

package child

import (
	"os"
	"os/exec"
	"os/signal"
)

// StandIn only outlives Ctrl-C, which the console gives to the program itself.
func StandIn() (signals <-chan os.Signal, stop func()) {
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, os.Interrupt)
	return caught, func() { signal.Stop(caught) }
}

// Signal does nothing here.
func (*Process) Signal(os.Signal) {}

// Leads is false here, where there are no sessions.
func (*Process) Leads(int) bool { return false }

// Follow is for nsys, to which gonvtx does not attach here.
func Follow(pid, _ int) *Process { return &Process{Pid: pid} }

func detach(*exec.Cmd) {}

func exitOf(state *os.ProcessState) Exit { return Exit{Status: state.ExitCode()} }
