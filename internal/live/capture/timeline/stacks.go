package timeline

import (
	"slices"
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

// A stackTable sees to it that every stack in a report is defined there. A server
// has thousands, and every GC cycle would follow a pointer to each, so it has none.
type stackTable struct {
	known   map[event.StackID]stack
	sites   []string // the first is empty
	siteAt  map[*event.Frame]int
	fresh   []freshStack    // that wait for their first definition
	used    []event.StackID // that wait for another
	repeats bool

	repeatedAt int64
	repeated   sink.Message // a local would escape to the heap
}

type stack struct {
	definition uint64 // the tool's handle of it
	site       int
	waiting    bool // it is in fresh or in used
}

type freshStack struct {
	id         event.StackID
	definition *sink.Message
}

func newStackTable(repeats bool) stackTable {
	return stackTable{known: map[event.StackID]stack{}, sites: []string{""}, siteAt: map[*event.Frame]int{}, repeats: repeats}
}

func (st *stackTable) add(t *Timeline, e *event.Event) {
	e.Detail = e.Frames.Definition(e.Stack)
	definition := t.capture.NewMessage(t.runtime, e.Message())
	st.fresh = append(st.fresh, freshStack{e.Stack, definition})
	st.known[e.Stack] = stack{definition: definition.Handle, site: st.siteOf(e.Frames), waiting: true}
}

func (st *stackTable) siteOf(frames event.Stack) int {
	i := frames.Site()
	if i < 0 {
		return 0
	}
	if st.siteAt[frames[i]] == 0 {
		st.siteAt[frames[i]] = len(st.sites)
		st.sites = append(st.sites, siteLabel(frames[i], st.repeats))
	}
	return st.siteAt[frames[i]]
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
		if id < event.FirstStack {
			continue
		}
		s, isKnown := st.known[id]
		if !isKnown {
			continue
		}
		if id == e.Stack {
			e.Site = st.sites[s.site]
		}
		if st.repeats && !s.waiting {
			st.setWaiting(id, true)
			st.used = append(st.used, id)
		}
	}
}

func (st *stackTable) setWaiting(id event.StackID, waiting bool) {
	s := st.known[id]
	s.waiting = waiting
	st.known[id] = s
}

// define writes the definitions that are due. It is called at the end of a
// delivery, so that they are no older than the events which use them.
func (t *Timeline) define(at int64, all bool) {
	st := &t.stacks
	mark := event.Event{Kind: event.StackDefinition, Start: at, End: at}
	for _, s := range st.fresh {
		t.submit(&mark, s.definition)
		st.setWaiting(s.id, false)
	}
	st.fresh = slices.Delete(st.fresh, 0, len(st.fresh))
	if !all && at-st.repeatedAt < repeatPeriod {
		return
	}
	for _, id := range st.used {
		st.repeated.Handle = st.known[id].definition
		t.submit(&mark, &st.repeated)
		st.setWaiting(id, false)
	}
	st.used, st.repeatedAt = st.used[:0], at
}
