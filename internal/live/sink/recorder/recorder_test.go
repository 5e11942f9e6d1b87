package recorder

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/live/sink"
)

// Close ends a thread's pushed ranges some time before it closes the file.
func TestPopDuringCloseEndsNothingTwice(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	path := filepath.Join(t.TempDir(), "run.json")
	b, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	e := sink.Event{Domain: new(sink.Domain), Message: &sink.Message{Text: sink.NewText("pushed")}}
	b.Push(e)
	b.(*recorder).drainAll(true)
	depth := b.Pop(e.Domain)
	b.Flush()
	b.Close()
	content, _ := os.ReadFile(path)
	if depth != 0 || strings.Count(string(content), `"ph":"E"`) != 1 {
		t.Errorf("depth %d, and:\n%s", depth, content)
	}
}
