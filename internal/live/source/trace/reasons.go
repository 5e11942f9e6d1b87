package trace

import (
	"math"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/event"
)

// A reason says why a goroutine stopped. It is a number, so that a span has no pointer.
type reason uint8

// These are the reasons that the decoder gives or looks for. Others follow as the trace brings them.
const (
	noReason reason = iota
	reasonMixed
	reasonOverflow
	reasonOverflowCallers
	reasonProfiler
	reasonSyscall
	reasonCoroutine
	reasonGCPhase
	reasonGCEnd
	reasonPreempted
	reasonNetwork
	reasonSleep
	reasonReceive
	reasonSelect
)

var knownReasons = reasonTable{
	reasonMixed:           event.ReasonMixed,
	reasonOverflow:        event.ReasonOverflow,
	reasonOverflowCallers: event.ReasonOverflowCallers,
	reasonProfiler:        event.ReasonProfiler,
	reasonSyscall:         event.ReasonSyscall,
	reasonCoroutine:       event.ReasonCoroutine,
	reasonGCPhase:         event.ReasonGCPhase,
	reasonGCEnd:           event.ReasonGCEnd,
	reasonPreempted:       event.ReasonPreempted,
	reasonNetwork:         event.ReasonNetwork,
	reasonSleep:           event.ReasonSleep,
	reasonReceive:         event.ReasonReceive,
	reasonSelect:          event.ReasonSelect,
}

// A reasonTable has the text of each reason.
type reasonTable []string

// number keeps a copy of a new text. The runtime has about twenty, so only a damaged trace fills the table.
func (t *reasonTable) number(text string) reason {
	if i := slices.Index(*t, text); i >= 0 {
		return reason(i)
	}
	if len(*t) > math.MaxUint8 {
		return reasonMixed
	}
	*t = append(slices.Clip(*t), strings.Clone(text))
	return reason(len(*t) - 1)
}
