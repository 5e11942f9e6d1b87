package timeline

import (
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/sink"
)

const (
	// A tool does not say when its own capture opens, so a stack that is still
	// in use is defined again this often. The tool stores the text once.
	repeatPeriod = int64(time.Second)
	// Sites are padded to a multiple of siteStep, to keep a tool's layouts few.
	siteStep, maxSite = 16, 144
)

// A stackTable sees to it that every stack in a report is defined there.
type stackTable struct {
	known       map[event.StackID]*stack
	fresh, used []*stack // that wait for their first definition, and for another
	repeatedAt  int64
	repeats     bool
}

type stack struct {
	definition *sink.Message // nil once it has been written for the last time
	site       string
	waiting    bool
}

func (st *stackTable) add(t *Timeline, e *event.Event) {
	e.Detail, st.repeats = e.Frames.Definition(e.Stack), t.capture.HasTool()
	s := &stack{definition: t.capture.NewMessage(t.runtime, e.Message()), waiting: true}
	if i := e.Frames.Site(); i >= 0 {
		s.site = siteLabel(e.Frames[i], st.repeats)
	}
	if st.repeats {
		s.definition.Text = nil // the tool has it
	}
	st.known[e.Stack], st.fresh = s, append(st.fresh, s)
}

func siteLabel(f *event.Frame, forTool bool) string {
	label := string(sink.NewText(f.String()))
	if !forTool {
		return label
	}
	// nsys puts a field into JSON as it is.
	label = strings.Map(func(r rune) rune {
		if r < ' ' || r == '"' || r == '\\' {
			return '_'
		}
		return r
	}, strings.ToValidUTF8(label[max(len(label)-maxSite, 0):], ""))
	return label + strings.Repeat(" ", -len(label)&(siteStep-1))
}

// use notes the event's stacks, and fills in its site.
func (st *stackTable) use(e *event.Event) {
	for _, id := range [...]event.StackID{e.WakerStack, e.HolderStack, e.StartStack, e.Stack} {
		s := st.known[id]
		if s == nil {
			continue
		}
		if id == e.Stack {
			e.Site = s.site
		}
		if st.repeats && !s.waiting {
			s.waiting, st.used = true, append(st.used, s)
		}
	}
}

// define writes the definitions that are due. It is called at the end of a
// delivery, so that they are no older than the events which use them.
func (t *Timeline) define(at int64, all bool) {
	st := &t.stacks
	if all || at-st.repeatedAt >= repeatPeriod {
		st.fresh, st.used, st.repeatedAt = append(st.fresh, st.used...), st.used[:0], at
	}
	for _, s := range st.fresh {
		t.submit(&event.Event{Kind: event.StackDefinition, Start: at, End: at}, s.definition)
		if s.waiting = false; !st.repeats {
			s.definition = nil
		}
	}
	st.fresh = st.fresh[:0]
}
