package event_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

func FuzzNativeBatch(f *testing.F) {
	want := event.NativeBatch{
		Libraries: []event.NativeLibrary{{Name: "lib\t\"é\xff\n.so", ID: "ab12"}},
		Functions: []event.NativeFunction{{Offset: 1 << 63, Symbol: "_Z1fv"}, {Offset: 16}},
		Nodes:     []event.NativeNode{{Function: 1}, {Caller: 1}},
		Samples: []event.NativeSample{
			{Start: 900, End: 900, Weight: 4, Node: 2, Thread: 7},
			{Start: 100, End: 950, Weight: 850, Thread: 8, IsWaiting: true, Call: event.NoSystemCall},
		},
		Limit: "a reason",
	}
	valid := want.AppendText(nil, func() int64 { return 1000 })
	var got event.NativeBatch
	later := strings.Replace(string(valid), "\nt", "\tone more value\nq\tanother line\nt", 1)
	for _, text := range []string{string(valid), later} {
		if err := got.Parse(text, 1000); err != nil || !reflect.DeepEqual(got, want) {
			f.Errorf("got %+v and %v, want %+v", got, err, want)
		}
	}
	for _, seed := range testenv.Mutants(1000, valid) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var b event.NativeBatch
		b.Parse(string(text), 0)
		for _, s := range b.Samples {
			for node := s.Node; node != 0; node = b.Nodes[node-1].Caller {
				if b.Nodes[node-1].Caller >= node || b.Functions[b.Nodes[node-1].Function].Library >= len(b.Libraries) {
					t.Fatalf("got %+v, want a tree of known functions", b)
				}
			}
		}
	})
}

func TestNativeSites(t *testing.T) {
	for _, c := range []struct {
		frames, site string
		takesLock    bool
	}{
		{"libc.so.6+0x1:libc.so.6 pthread_mutex_lock:libc.so.6 std::mutex::lock:a.so open:a.so run:a.so", "open (a.so)", true},
		{"pthread_cond_wait:libc.so.6 open:a.so", "open (a.so)", false},
		{"syscall:libc.so.6 absl::Notification::Wait:a.so await:a.so", "await (a.so)", false},
		{"read:libc.so.6 mine:a.so pthread_mutex_lock:libc.so.6", "mine (a.so)", false},
		{"libz.so.1+0x1:libz.so.1 deflate:libz.so.1 pack:app", "deflate (libz.so.1)", false},
		{"a.so+0x1:a.so pack:app", "a.so+0x1", false},
		{"libc.so.6+0x1:libc.so.6 usleep:libc.so.6", "usleep (libc.so.6)", false},
	} {
		var stack event.Stack
		for frame := range strings.FieldsSeq(c.frames) {
			colon := strings.LastIndexByte(frame, ':')
			stack = append(stack, &event.Frame{Function: frame[:colon], File: frame[colon+1:], Origin: event.Native})
		}
		stack = append(stack, &event.Frame{Function: "main.main", Origin: event.MainModule})
		if got := stack[stack.NativeSite()].String(); got != c.site || stack.TakesCLock() != c.takesLock {
			t.Errorf("got %s and a lock: %t for %s, want %s and %t", got, stack.TakesCLock(), c.frames, c.site, c.takesLock)
		}
	}
}
