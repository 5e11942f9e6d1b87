package trace

import (
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/source/trace/wire"
)

const (
	// What the runtime's tracer takes for an event, and for a stack, on a fast machine; bench/server.md has the method.
	nsPerEvent, nsPerStack = 45, 70
	// With this many samples, they count as much as the estimate from those. Fewer
	// say too little: a tracer that takes a tenth of the time gets five of them.
	enoughSamples = 50
)

// A costMeter finds the CPU time that profiling takes. The tracer's time for an event
// differs by machine and by program, by up to three times. So the count of events is
// only a first estimate, and CPU samples take its place as they add up.
type costMeter struct {
	ownThread uint64 // the decoder's, whose time is known exactly

	// These count since the last take.
	events, stackEvents uint64
	helpers             int64 // the time of gonvtx's other goroutines
	hasSamples          bool

	// These are the time of the program's threads in the tracer and in annotations, while there were samples.
	estimated, sampled, charged int64
	samples                     int64 // of any of the program's code
}

// take returns the cost since the last call: on the program's threads, and beside them.
func (m *costMeter) take() (events uint64, inProgram, helpers int64) {
	inProgram = int64(m.events*nsPerEvent + m.stackEvents*nsPerStack)
	if m.hasSamples {
		m.estimated += inProgram
		trust := float64(m.samples) / float64(m.samples+enoughSamples)
		total := int64(trust*float64(m.sampled) + (1-trust)*float64(m.estimated))
		inProgram = max(total-m.charged, 0)
		m.charged += inProgram
	}
	events, helpers = m.events, m.helpers
	m.events, m.stackEvents, m.helpers, m.hasSamples = 0, 0, 0, false
	return events, inProgram, helpers
}

// addOwn counts a sample of one of the profiler's goroutines.
func (m *costMeter) addOwn(sample wire.Sample, period time.Duration) {
	if sample.Thread != m.ownThread {
		m.helpers += int64(period)
	}
}

// addProgram counts a sample of any other code.
func (m *costMeter) addProgram(isProfiling bool, period time.Duration) {
	m.hasSamples = true
	m.samples++
	if isProfiling {
		m.sampled += int64(period)
	}
}

// isInTracer reports whether a sample was taken as the runtime wrote an event, or asked whose an
// allocation is. It does not use the cache of stacks, which would keep the scheduler's many for nothing.
func isInTracer(t *wire.Tables, sample wire.Sample) bool {
	for f := range t.Stack(sample.Stack) {
		if isOfTracer(t.String(f.Function)) {
			return true
		}
	}
	return false
}

func isOfTracer(function string) bool {
	name, inRuntime := strings.CutPrefix(function, "runtime.")
	// A traceback is the program's own work: a logger asks for one with each line.
	writesEvent := strings.HasPrefix(name, "trace") && !strings.HasPrefix(name, "traceback")
	return inRuntime && (writesEvent || strings.HasSuffix(name, "MallocgcDebug"))
}
