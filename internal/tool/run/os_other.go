//go:build !linux && !darwin

package run

import "os"

// Here the console gives Ctrl-C to the program itself. We only outlive it, and
// the recording holds everything up to its last flush.

const canLink = false

var forwarded = []os.Signal{os.Interrupt}

func endsCapture(os.Signal) bool            { return false }
func (*process) forward(os.Signal)          {}
func waitUntilGone(int)                     {}
func exitStatus(state *os.ProcessState) int { return state.ExitCode() }
