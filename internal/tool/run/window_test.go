//go:build linux || darwin

package run

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/tool/child"
	"github.com/gonvtx/gonvtx/internal/tool/console"
)

func TestWindowOrder(t *testing.T) {
	for name, c := range map[string]struct {
		answer      byte
		want, warns string
	}{
		"current": {capture.ControlDone, "start S E stop", ""},
		"failing": {capture.ControlFailed, "start S stop", "could not start"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			messages, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
			if err != nil {
				t.Fatal(err)
			}
			defer messages.Close()
			s := newShutter(Window{Delay: time.Millisecond, Duration: time.Millisecond}, console.New(messages))
			l, err := listen()
			if err != nil {
				t.Fatal(err)
			}
			defer l.close()
			go l.accept(s.join)
			conn, err := net.Dial("unix", l.address)
			if err != nil {
				t.Fatal(err)
			}
			steps := make(chan string, 8)
			conn.Write([]byte{capture.ControlHello})
			go func() {
				defer conn.Close()
				for b := make([]byte, 1); ; conn.Write([]byte{c.answer}) {
					if _, err := io.ReadFull(conn, b); err != nil {
						return
					}
					steps <- string(b)
				}
			}()
			<-l.first
			step := func(name string) func() error { return func() error { steps <- name; return nil } }
			if !s.run(&process{Process: new(child.Process), startCollecting: step("start"), stopCollecting: step("stop")}, true) {
				t.Error("got a window that the program's end cut short, want a whole one")
			}
			var got []string
			for len(steps) > 0 {
				got = append(got, <-steps)
			}
			if got := strings.Join(got, " "); got != c.want {
				t.Errorf("got the steps %q, want %q", got, c.want)
			}
			if said, _ := os.ReadFile(messages.Name()); !strings.Contains(string(said), c.warns) || c.warns == "" && strings.Contains(string(said), "warning") {
				t.Errorf("got the messages %q, want the warning %q", said, c.warns)
			}
		})
	}
}
