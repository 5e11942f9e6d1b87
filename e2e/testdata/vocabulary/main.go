// Vocabulary writes one event of every kind, with a value of its own in every
// field, and prints each as JSON for the test to compare with what it reads.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/gonvtx/gonvtx"
	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/capture"
	"github.com/gonvtx/gonvtx/internal/live/capture/timeline"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

func main() {
	defer gonvtx.Shutdown()
	runtime.LockOSThread()
	t, out := timeline.New(capture.Current()), json.NewEncoder(os.Stdout)
	write := func(e event.Event) {
		if e.Start, e.End, e.Exact = sys.Now(), sys.Now(), true; !e.Kind.Spec().IsRange {
			e.Start = e.End
		}
		fmt.Print("event ")
		out.Encode(e)
		t.Write(&e)
	}
	deep := event.Stack{{Function: `main.f["é"]`, File: `C:\a b\"f".go`, Line: 7, Origin: event.MainModule}}
	for i := range 127 {
		deep = append(deep, &event.Frame{Function: strings.Repeat("long/", 30), File: "g.go", Line: i, Origin: event.Dependency})
	}
	write(event.Event{Kind: event.StackDefinition, Stack: event.FirstStack, Frames: deep})
	for kind := range event.KindCount {
		s := kind.Spec()
		if s.Domain == "" || kind == event.StackDefinition || kind == event.Shutdown {
			continue
		}
		e := event.Event{Kind: kind}
		if s.HasDetail() {
			e.Detail = "détail " + s.Name
		}
		for i, f := range s.Fields {
			if !f.IsText {
				*f.Number(&e) = 1<<40 + uint64(kind)<<8 + uint64(i)
			} else if f.Name != "packed" { // which would make it a carrier
				*f.Text(&e) = f.Name + " of " + s.Name
			}
		}
		write(e)
	}
}
