// Package control is the program's end of its link to "gonvtx profile", which
// uses it to end the capture before it passes a signal on. A signal of our own
// would not do: the program could see it.
//
// The program connects to a Unix socket. Any byte from the command means "shut
// down", and the program closes the connection when it has.
package control

import (
	"os"

	"github.com/gonvtx/gonvtx/internal/own"
)

// Variable holds the socket's path. The command also looks for this text in a
// binary, to learn whether it has the hooks.
const Variable = "GO_NVTX_CONTROL"

// Obey connects to the command, if this process runs under it.
func Obey(shutdown func()) {
	path := os.Getenv(Variable)
	if path == "" {
		return
	}
	conn := dial(path)
	if conn == nil {
		return // the command has gone, and the recording can go on without it
	}
	own.Go(func() {
		defer conn.Close()
		if n, _ := conn.Read(make([]byte, 1)); n > 0 {
			shutdown()
		}
	})
}
