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
		if string(key) == "reason" {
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
	case "bytes", event.PayloadField:
		f.bytes = n
	case "heap_before":
		f.heapBefore, f.exact = n, true
	case "live_after":
		f.live = n
	case "forced":
		f.forced = n
	case "goal":
		f.goal = n
	case "goroutine":
		f.goroutine, f.exact = n, true
	case "tid":
		f.tid = n
	case "busy_ns":
		f.busy = duration
	case "waker":
		f.waker = n
	case "creator":
		f.creator = n
	case "age_ns":
		f.age = duration
	case "moved":
		f.moved = n
	case "span_ns":
		f.span, f.exact = duration, true
	case "marking_ns":
		f.marking = duration
	case "cycles":
		f.cycles = n
	case "gc":
		f.hasGC = n
	case "sched":
		f.hasSched = n
	case "gomaxprocs":
		f.maxProcs = min(n, 1<<20)
	}
}
