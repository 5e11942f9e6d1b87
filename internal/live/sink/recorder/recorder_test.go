package recorder

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/live/sink"
)

func named(domain uint32, name string) sink.Event {
	return sink.Event{Domain: domains[domain], Message: &sink.Message{Text: sink.NewText(name)}}
}

var domains = []*sink.Domain{{}, {Index: 1, Name: sink.NewText("other")}}

// record returns each event's phase and name.
func record(t *testing.T, f func(sink.Sink)) string {
	var out bytes.Buffer
	r, err := Open(Options{Writer: &out})
	if err != nil {
		t.Fatal(err)
	}
	f(r)
	var events []struct{ Ph, Name string }
	if err := errors.Join(r.Close(), json.Unmarshal(out.Bytes(), &events)); err != nil {
		t.Fatal(err)
	}
	var list []string
	for _, e := range events[1:] {
		list = append(list, e.Ph+":"+e.Name)
	}
	return strings.Join(list, " ")
}

func TestPushOutlivesItsRecording(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var depths [3]int
	first := record(t, func(r sink.Sink) { r.Push(named(0, "old")) })
	second := record(t, func(r sink.Sink) {
		r.Push(named(0, "new"))
		depths = [3]int{Pop(domains[0]), Pop(domains[0]), Pop(domains[0])}
	})
	if got, want := first+" | "+second, "B:old E:old | B:new E:new"; got != want || depths != [3]int{1, 0, -1} {
		t.Errorf("got %s and depths %v, want %s and [1 0 -1]", got, depths, want)
	}
}

// A viewer would end "b" with the first E, if both domains used the thread's stack.
func TestDomainsDoNotShareAStack(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	got := record(t, func(r sink.Sink) {
		r.Push(named(0, "a"))
		r.Push(named(1, "b"))
		Pop(domains[0])
		Pop(domains[1])
	})
	if want := "B:a b:b E:a e:b"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestFaultyWriters(t *testing.T) {
	stuck := make(chan struct{})
	defer close(stuck)
	for want, w := range map[string]writerFunc{
		"closed pipe":         func([]byte) (int, error) { return 0, io.ErrClosedPipe },
		"short write":         func([]byte) (int, error) { return 1, nil },
		"panicked: planned":   func([]byte) (int, error) { panic("planned") },
		"ended its goroutine": func([]byte) (int, error) { runtime.Goexit(); return 0, nil },
		"too slow":            func([]byte) (int, error) { <-stuck; return 0, nil },
	} {
		r, err := Open(Options{Writer: w})
		if err == nil {
			r.Hurry()
			for range 50_000 {
				r.Mark(named(0, "mark"))
			}
			err = r.Close()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
