//go:build linux || darwin

package run

import (
	"bytes"
	"fmt"
	"os"
	"syscall"
	"time"
)

const canLink = true

var forwarded = []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGWINCH}

func endsCapture(sig os.Signal) bool {
	return sig == syscall.SIGINT || sig == syscall.SIGTERM || sig == syscall.SIGHUP || sig == syscall.SIGQUIT
}

// forward sends the terminal's signals to the program's whole group, as the
// terminal would, and others to the program alone.
func (p *process) forward(sig os.Signal) {
	if isClosed(p.gone) { // its pid may be another's by now
		return
	}
	number := sig.(syscall.Signal)
	if sig == syscall.SIGTERM || sig == syscall.SIGUSR1 || sig == syscall.SIGUSR2 || syscall.Kill(-p.group, number) != nil {
		syscall.Kill(p.pid, number)
	}
}

// waitUntilGone waits for a process that is not our child to end.
func waitUntilGone(pid int) {
	for syscall.Kill(pid, 0) == nil {
		if stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); bytes.Contains(stat, []byte(") Z ")) {
			return
		}
		time.Sleep(pollPeriod)
	}
}

func exitStatus(state *os.ProcessState) int {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
