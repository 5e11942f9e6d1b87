package capture

import (
	"os"

	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// The link to "gonvtx profile" is a Unix socket, over which the command opens
// and closes a window, and ends the capture before it passes a signal on. A
// signal of our own would not do: the program could see it.
const (
	// ControlVariable holds the socket's path. The command also looks for this
	// text in a binary, to learn whether it has the hooks.
	ControlVariable = "GO_NVTX_CONTROL"
	// HoldVariable, if set, keeps the environment's capture back until ControlStart.
	HoldVariable = "GO_NVTX_HOLD"
)

// Each message is one byte.
const (
	// ControlHello is the program's first. A release that does not send it takes any byte for ControlShutdown.
	ControlHello = 'h'
	// ControlShutdown is answered by closing the connection.
	ControlShutdown = 1
	// ControlStart and ControlStop are answered with ControlDone or ControlFailed.
	ControlStart, ControlStop  = 'S', 'E'
	ControlDone, ControlFailed = 'k', 'x'
)

// Obey connects to the command, if this process runs under it.
func Obey() {
	path := os.Getenv(ControlVariable)
	if path == "" || Disabled() || isCommand() || !Attached.Load() && !isHeld() {
		return
	}
	conn := dial(path)
	if conn == nil {
		return // the command has gone, and the recording can go on without it
	}
	conn.Write([]byte{ControlHello})
	sys.Go(func() {
		defer conn.Close()
		for message := make([]byte, 1); ; conn.Write(message) {
			if n, _ := conn.Read(message); n == 0 {
				return
			}
			var err error
			switch message[0] {
			case ControlStart:
				err = Activate()
			case ControlStop:
				// One that the program started is the program's to stop.
				if c := Current(); c != nil && c.Config.FromEnv {
					err = c.Stop()
				}
			default:
				Shutdown()
				return
			}
			if message[0] = ControlDone; err != nil {
				message[0] = ControlFailed
			}
		}
	})
}

func isHeld() bool { return os.Getenv(HoldVariable) != "" && os.Getenv(ControlVariable) != "" }
