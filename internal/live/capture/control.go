package capture

import (
	"os"

	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// ControlVariable holds the socket's path. The command also looks for this text in a
// binary, to learn whether it has the hooks.
const ControlVariable = "GO_NVTX_CONTROL"

// Obey connects to the command, if this process runs under it.
func Obey(shutdown func()) {
	path := os.Getenv(ControlVariable)
	if path == "" {
		return
	}
	conn := dial(path)
	if conn == nil {
		return // the command has gone, and the recording can go on without it
	}
	sys.Go(func() {
		defer conn.Close()
		if n, _ := conn.Read(make([]byte, 1)); n > 0 {
			shutdown()
		}
	})
}
