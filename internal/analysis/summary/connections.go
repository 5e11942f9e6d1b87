package summary

import (
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/event"
)

// This file finds the time that goes to opening connections. It is spread over many
// small functions and waits of the standard library, none of which shows it alone.

// connecting is the functions that open a connection, in a client or a server.
var connecting = []string{
	"net/http.(*Transport).dialConn", "net.(*Dialer).Dial", "crypto/tls.(*Conn).handshakeContext",
	"crypto/tls.(*Conn).clientHandshake", "crypto/tls.(*Conn).serverHandshake",
}

func opensConnection(stack event.Stack) bool { return hasFunction(stack, connecting...) }

// isOpeningConnection reports whether most of a site's time went to that.
func isOpeningConnection(s *Site) bool { return 2*s.timeInStacks(opensConnection) > s.Time }

func onNewConnections(a *adviser, _ *remedy) []finding {
	c := a.all(isOpeningConnection)
	if !a.matters(c.time) {
		return nil
	}
	found := finding{at: c, stake: c.time, facts: facts{"time": words.Duration(c.time)}}
	// A server shakes hands before it calls a handler, so no line of the program is under way.
	if c.Frame == nil || c.Frame.Origin == event.System {
		found.facts["site"] = "the server and its clients"
	}
	return []finding{found}
}
