package metrics

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/outlet"
)

var kept []byte

// largeObject is so far over the sampling rate that the profile always has it.
const largeObject = 16 << 20

//go:noinline
func allocateUnder(frames int) {
	if frames > 0 {
		allocateUnder(frames - 1)
		return
	}
	kept = make([]byte, largeObject)
}

func TestDeepAllocationKeepsItsOuterFrames(t *testing.T) {
	stacks := map[event.StackID]event.Stack{}
	var found []event.Event
	out := outlet.New(event.TopicAllocSites, 0, func(e *event.Event) {
		isOurs := func(f *event.Frame) bool { return strings.HasSuffix(f.Function, t.Name()) }
		if e.Kind == event.StackDefinition {
			stacks[e.Stack] = e.Frames
		} else if e.Bytes >= largeObject && slices.ContainsFunc(stacks[e.Stack], isOurs) {
			found = append(found, *e)
		}
	})
	gauges := NewGauges()
	runtime.GC()
	sites := newAllocSites(out, gauges.Read())
	allocateUnder(100)
	runtime.GC()
	sites.emit(gauges.Read(), true)
	if len(found) != 1 || found[0].Count != 1 || found[0].Bytes != largeObject || found[0].LiveBytes != largeObject {
		t.Errorf("got the sites %+v under the test's own frame, want one live object of %d bytes", found, largeObject)
	}
	kept = nil
}
