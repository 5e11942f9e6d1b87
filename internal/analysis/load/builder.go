package load

import (
	"maps"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/event"
)

// maxTime is about 100 days. Anything beyond is damage, and within it no sum
// of durations on one timeline can overflow.
const maxTime = 1 << 53

func plausible(s interval.Span) bool {
	return s.Start > -maxTime && s.Start <= s.End && s.End < maxTime
}

// A builder collects what either format holds.
type builder struct {
	processes map[uint32]*model.Process
	recent    *model.Process
	names     []string
	indexes   map[string]model.Name
	between   string

	frames      event.Frames
	meanings    map[uint64]meaning
	layouts     [event.KindCount]layout
	corrections map[cycleKey]bool // whether the cycle was forced after all
	event       event.Event       // the one being read
	// tap, if set, gets the runtime's events in place of the model.
	tap func(pid uint32, e *event.Event)
}

func newBuilder() *builder {
	return &builder{
		processes: map[uint32]*model.Process{}, names: []string{""}, indexes: map[string]model.Name{"": 0},
		frames: event.Frames{}, meanings: map[uint64]meaning{}, corrections: map[cycleKey]bool{},
	}
}

func (b *builder) process(pid uint32) *model.Process {
	if b.recent == nil || b.recent.PID != pid {
		if b.recent = b.processes[pid]; b.recent == nil {
			b.recent = &model.Process{PID: pid}
			b.processes[pid] = b.recent
		}
	}
	return b.recent
}

func (b *builder) name(text []byte) model.Name {
	n, ok := b.indexes[string(text)]
	if !ok {
		n = model.Name(len(b.names))
		b.names = append(b.names, string(text))
		b.indexes[b.names[n]] = n
	}
	return n
}

func (b *builder) finish() *model.Report {
	r := &model.Report{Names: b.names, Between: b.between}
	for _, pid := range slices.Sorted(maps.Keys(b.processes)) {
		b.correct(b.processes[pid])
		r.Processes = append(r.Processes, b.processes[pid])
	}
	return r
}

// push is append with doubling. append grows a long list by a quarter, and so
// writes five times its final size.
func push[T any](list []T, item T) []T {
	if len(list) == cap(list) {
		list = append(make([]T, 0, 2*len(list)+1), list...)
	}
	return append(list, item)
}
