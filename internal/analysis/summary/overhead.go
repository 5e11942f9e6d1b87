package summary

import (
	"fmt"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// Overhead is what profiling cost a process.
type Overhead struct {
	Span              int64  // over which it was measured
	CPU, Tracer       int64  // gonvtx's own time, and an estimate of the time of Go's tracer
	OwnBytes, OwnHeap uint64 // what gonvtx allocated and kept, as far as the collector counted it
	Events            uint64
	Allocated, Cycles uint64 // the whole process's
	// Distorts is set if the cost is enough to change the verdict. A note says how.
	Distorts bool

	forced uint64 // of Cycles
}

// OwnCycles estimates how many of the cycles gonvtx's allocations caused.
func (o *Overhead) OwnCycles() float64 {
	return float64(o.Cycles-min(o.forced, o.Cycles)) * min(ratio(int64(o.OwnBytes), int64(o.Allocated)), 1)
}

func sumOverhead(p *model.Process, window interval.Span) *Overhead {
	var o *Overhead
	for _, c := range p.Costs {
		if !c.Touches(window) {
			continue
		} else if o == nil {
			o = new(Overhead)
		}
		inside := 1.0
		if c.Len() > 0 {
			inside = ratio(c.Clip(window).Len(), c.Len())
		}
		part := func(n uint64) uint64 { return uint64(float64(n)*inside + 0.5) }
		o.Span, o.CPU, o.Tracer = o.Span+c.Clip(window).Len(), o.CPU+int64(part(uint64(c.CPU))),
			o.Tracer+int64(part(uint64(c.Tracer)))
		o.OwnBytes, o.OwnHeap, o.Events = o.OwnBytes+part(c.OwnBytes), max(o.OwnHeap, c.OwnHeap),
			o.Events+part(c.Events)
		o.Allocated, o.Cycles = o.Allocated+part(c.Allocated), o.Cycles+part(c.Cycles)
	}
	for _, c := range p.Cycles {
		if o != nil && c.Forced && c.Touches(window) {
			o.forced++
		}
	}
	return o
}

// noticeable is the part of a figure that the profiler may be before the report warns.
const noticeable = 0.2

// noteOverhead warns where the cost is a large part of something that the verdict rests on.
func (f *Findings) noteOverhead() {
	var ways []string
	say := func(format string, args ...any) { ways = append(ways, fmt.Sprintf(format, args...)) }
	// With no gaps and no ranges, the verdict is about the cycles and all that goroutines lost.
	lostShare, isAboutCPUs, isAboutGC := 1.0, true, f.Heap.Cycles > 0
	if s := f.focus(); s != nil {
		if held := s.By[attribute.Profiler]; s.matters(held) && ratio(held, s.lost) >= noticeable {
			say("the profiler itself caused %s of the lost time", words.Percent(held, s.lost))
		}
		lostShare, isAboutGC = ratio(s.lost, s.span), s.matters(s.GC())
		isAboutCPUs = s.matters(s.By[attribute.Runnable] + s.By[attribute.RunnableGC] + s.By[attribute.Throttled])
	}
	if o := f.Overhead; o != nil {
		if share := ratio(o.Tracer, o.Span); lostShare >= worthFixing && share >= 2*worthFixing && share >= noticeable*lostShare {
			say("Go's tracer took about %s of CPU time from the program's goroutines", words.Duration(o.Tracer))
		}
		if isAboutCPUs && ratio(o.CPU, o.Span*int64(max(f.Heap.MaxProcs, 1))) >= noticeable {
			say("gonvtx used %s of CPU time while goroutines waited for a CPU", words.Duration(o.CPU))
		}
		if isAboutGC && 2*f.Heap.Forced <= f.Heap.Cycles && ratio(int64(o.OwnBytes), int64(o.Allocated)) >= noticeable {
			say("gonvtx made %s of the allocations, and so about %.0f of the cycles",
				words.Percent(int64(min(o.OwnBytes, o.Allocated)), int64(o.Allocated)), o.OwnCycles())
		}
		if f.Pace.HidesGC() || isAboutGC && f.Pace.Factor() >= 1+noticeable {
			say("gonvtx kept up to %s on the heap, so the GC ran %.1f times less often", words.Bytes(o.OwnHeap),
				f.Pace.Factor())
		}
		o.Distorts = len(ways) > 0
	}
	if len(ways) > 0 {
		f.note("Profiling cost enough to change this verdict: %s. Compare the run's length with a plain run's.",
			strings.Join(ways, "; "))
	}
}
