package load

import "github.com/gonvtx/gonvtx/internal/vocab"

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
		if string(key) == vocab.FieldReason {
			f.setReason(unquote(value))
		} else if n, ok := parseUint(value); ok {
			f.set(key, n)
		}
	}
}

func (f *fields) setReason(reason []byte) {
	switch string(reason) {
	case vocab.ReasonGCEnd, vocab.ReasonGCPhase, vocab.ReasonGCWeak:
		f.waitsForGC = true
	case vocab.ReasonGCAssist:
		f.parked = true
	case vocab.ReasonProfiler:
		f.profiler = true
	case vocab.ReasonOverflowCallers:
		f.hidesCalls = true
	}
}

func (f *fields) set(key []byte, n uint64) {
	duration := min(n, maxTime)
	switch string(key) {
	case "category":
		f.category = n
	case vocab.FieldBytes, vocab.FieldUserPayload:
		f.bytes = n
	case vocab.FieldHeapBefore:
		f.heapBefore, f.exact = n, true
	case vocab.FieldLiveAfter:
		f.live = n
	case vocab.FieldForced:
		f.forced = n
	case vocab.FieldGoal:
		f.goal = n
	case vocab.FieldGoroutine:
		f.goroutine, f.exact = n, true
	case vocab.FieldTID:
		f.tid = n
	case vocab.FieldBusy:
		f.busy = duration
	case vocab.FieldWaker:
		f.waker = n
	case vocab.FieldCreator:
		f.creator = n
	case vocab.FieldAge:
		f.age = duration
	case vocab.FieldMoved:
		f.moved = n
	case vocab.FieldSpan:
		f.span, f.exact = duration, true
	case vocab.FieldMarking:
		f.marking = duration
	case vocab.FieldCycles:
		f.cycles = n
	case vocab.FieldHasGC:
		f.hasGC = n
	case vocab.FieldHasSched:
		f.hasSched = n
	case vocab.FieldMaxProcs:
		f.maxProcs = min(n, 1<<20)
	}
}
