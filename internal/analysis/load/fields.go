package load

import "github.com/gonvtx/gonvtx/internal/event"

// fields is the named values of a runtime event.
type fields struct {
	exact                                    bool // it has any that only the trace source writes
	category, bytes, heapBefore, live, goal  uint64
	goroutine, tid, busy, waker, creator     uint64
	age, moved, span, marking, cycles        uint64
	hasGC, hasSched, maxProcs, forced        uint64
	waitsForGC, parked, profiler, hidesCalls bool // what its reason says
}

// parse reads a JSON object, and ignores what it does not know.
func (f *fields) parse(object []byte) {
	for key, value := range members(object) {
		if string(key) == event.FieldReason {
			f.setReason(unquote(value))
		} else if n, ok := parseUint(value); ok {
			f.set(key, n)
		}
	}
}

func (f *fields) setReason(reason []byte) {
	switch string(reason) {
	case event.ReasonGCEnd, event.ReasonGCPhase, event.ReasonGCWeak:
		f.waitsForGC = true
	case event.ReasonGCAssist:
		f.parked = true
	case event.ReasonProfiler:
		f.profiler = true
	case event.ReasonOverflowCallers:
		f.hidesCalls = true
	}
}

func (f *fields) set(key []byte, n uint64) {
	duration := min(n, maxTime)
	switch string(key) {
	case "category":
		f.category = n
	case event.FieldBytes, event.FieldUserPayload:
		f.bytes = n
	case event.FieldHeapBefore:
		f.heapBefore, f.exact = n, true
	case event.FieldLiveAfter:
		f.live = n
	case event.FieldForced:
		f.forced = n
	case event.FieldGoal:
		f.goal = n
	case event.FieldGoroutine:
		f.goroutine, f.exact = n, true
	case event.FieldTID:
		f.tid = n
	case event.FieldBusy:
		f.busy = duration
	case event.FieldWaker:
		f.waker = n
	case event.FieldCreator:
		f.creator = n
	case event.FieldAge:
		f.age = duration
	case event.FieldMoved:
		f.moved = n
	case event.FieldSpan:
		f.span, f.exact = duration, true
	case event.FieldMarking:
		f.marking = duration
	case event.FieldCycles:
		f.cycles = n
	case event.FieldHasGC:
		f.hasGC = n
	case event.FieldHasSched:
		f.hasSched = n
	case event.FieldMaxProcs:
		f.maxProcs = min(n, 1<<20)
	}
}
