package summary

import (
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/modeltest"
)

func TestPrefetchersCountThoseThatWaitNow(t *testing.T) {
	f := analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
		waitFor(r, 2, from, to)
		for goroutine := uint64(2); goroutine < 6; goroutine++ {
			l := r.Lose(goroutine, model.Blocked, from-1000, to-1, "net.(*conn).Read", "main.fetch", "main.produce")
			l.Reason = r.Name("network")
		}
	}))
	wantFirst(t, f, "io", "on 17 or more goroutines", "About 4 goroutines wait there at a time now")
}

func TestReadersThatWaitTheirTurn(t *testing.T) {
	readers := func(waitIn ...string) *Findings {
		return analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
			waitFor(r, 2, from, to)
			l := r.Lose(2, model.Blocked, from-1000, to-1, "net.(*conn).Read", "main.fetch", "main.produce")
			l.Reason = r.Name("network")
			for goroutine := uint64(3); goroutine < 10; goroutine++ {
				r.Lose(goroutine, model.Blocked, from-1000, to-1, append(waitIn, "main.produce")...)
			}
		}))
	}
	wantFirst(t, readers("net/http.(*Transport).getConn", "main.fetch"), "io",
		"the client that main.fetch", "about 7 goroutines waited for a connection")
	wantFirst(t, readers("runtime.chansend1", "main.acquire"), "io", "About 7 goroutines wait in main.acquire")
	wantFirst(t, readers("sync.(*Mutex).Lock", "main.acquire"), "io", "About 7 goroutines wait in main.acquire")

	f := readers("sync.(*Mutex).Lock", "main.fetch")
	wantFirst(t, f, "lock", "slow work of main.fetch", "only one at a time waited for the network")
	if hasKind(f, "io") {
		t.Errorf("got %v, want no more goroutines in line for the lock", f.Advice)
	}
}

func TestLockAroundAnHTTPRequest(t *testing.T) {
	f := analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
		waitFor(r, 2, from, to)
		const reader = 9
		readLoop := "net/http.(*persistConn).readLoop"
		r.Births[reader-2].StartStack = r.Stack(readLoop)
		l := r.Lose(2, model.Blocked, from-1000, to-1, "net/http.(*Client).Get", "main.load", "main.tile", "main.produce")
		l.Reason, l.Waker, l.WakerStack = r.Name("select"), reader, r.Stack(readLoop)
		r.Lose(reader, model.Blocked, from-1000, to-2, "net.(*conn).Read", readLoop).Reason = r.Name("network")
		for goroutine := uint64(3); goroutine < reader; goroutine++ {
			r.Lose(goroutine, model.Blocked, from-1000, to-1, "sync.(*Mutex).Lock", "main.tile", "main.produce")
		}
	}))
	wantFirst(t, f, "lock", "slow work of main.tile", "waited for the network in main.load")
}

func TestSlotHeldDuringAnUpload(t *testing.T) {
	for reason, waitIn := range map[string][]string{
		"chan send":    {"main.process", "main.work"},
		"chan receive": {"main.acquire", "main.process", "main.work"},
	} {
		f := analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
			start := r.Stack("main.work")
			r.Births = []model.Birth{{Goroutine: 1, Creator: 3, StartStack: start}, {Goroutine: 2, Creator: 3, StartStack: start}}
			l := r.Lose(1, model.Blocked, from, to, waitIn...)
			l.Reason, l.Waker, l.WakerStack = r.Name(reason), 2, r.Stack("main.process", "main.work")
			l = r.Lose(2, model.Blocked, from-1000, to-1, "net.(*conn).Read", "main.upload", "main.process", "main.work")
			l.Reason = r.Name("network")
		}))
		wantFirst(t, f, "held_slot", "Give back what "+waitIn[0], "before you call main.upload")
		if len(f.Advice) > 1 {
			t.Errorf("got %v, want no other advice on the upload", f.Advice)
		}
	}
}

func TestSmallRequests(t *testing.T) {
	reads := func(callee string) *Findings {
		return analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
			for at := from; at+30 < to; at += 30 {
				r.Lose(1, model.Blocked, at, at+29, "net.(*conn).Read", callee, "main.get").Reason = r.Name("network")
			}
		}))
	}
	wantFirst(t, reads("example.(*Client).Get"), "io", "many items in each request that main.get")
	wantFirst(t, reads("encoding/binary.Read"), "io", "large blocks in main.get")
}

func TestTimerOfALibrary(t *testing.T) {
	f := analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
		l := r.Lose(1, model.Blocked, from, to, "example.(*DB).Batch", "main.put", "main.main")
		l.Reason, l.Waker, l.WakerStack = r.Name("chan receive"), 2, r.Stack("example.flush")
		if len(r.Births) == 0 {
			r.Births = []model.Birth{{Goroutine: 2, Creator: 1, StartStack: r.Stack("example.flush")}}
		}
		l = r.Lose(2, model.Blocked, from-1000, to-1, "example.flush")
		l.Reason, l.IsTimer = r.Name("select"), true
	}))
	wantFirst(t, f, "timer", "delay for which example makes main.put", "timer in example.flush")
}

func TestSlowReceiver(t *testing.T) {
	stream := func(reason, wakesIn string) *Findings {
		return analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
			l := r.Lose(1, model.Blocked, from, to, "main.emit", "main.main")
			l.Reason, l.Waker, l.WakerStack = r.Name(reason), 2, r.Stack(wakesIn, "main.stream")
			if len(r.Births) == 0 {
				r.Births = []model.Birth{{Goroutine: 2, Creator: 1, StartStack: r.Stack("main.stream")}}
			}
			r.Lose(2, model.Blocked, from-1000, to-1, "net.(*conn).Read", "main.stream").Reason = r.Name("network")
		}))
	}
	for _, reason := range []string{"chan send", "select"} {
		f := stream(reason, "runtime.chanrecv2")
		wantFirst(t, f, "slow_receiver", "the channel on which main.emit", "run main.stream")
		if hasKind(f, "io") {
			t.Errorf("got %v, want no advice to fetch ahead for a receiver", f.Advice)
		}
	}
	wantFirst(t, stream("select", "runtime.chansend1"), "io", "Fetch the data of main.stream")
}

func TestServerHandshakes(t *testing.T) {
	f := analyzed(loop(1000, 3000, func(r *modeltest.Run, from, to int64) {
		inHandshake := func(function string) []string {
			return []string{function, "crypto/tls.(*Conn).handshakeContext", "net/http.(*conn).serve"}
		}
		runs(r, 1, from, from+800, inHandshake("crypto/ecdsa.Sign")...)
		runs(r, 1, from+800, from+1600, inHandshake("crypto/ecdh.(*PrivateKey).ECDH")...)
		r.Lose(1, model.Blocked, from+1600, to, inHandshake("net.(*conn).Read")...).Reason = r.Name("network")
	}))
	wantFirst(t, f, "setup", "is that tls.(*Conn).handshakeContext", "of the server and its clients")
	if len(f.Advice) > 1 {
		t.Errorf("got %v, want no advice on the parts of a handshake", f.Advice)
	}
}
