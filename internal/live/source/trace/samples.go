package trace

import (
	"cmp"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/source/outlet"
)

// maxUnrankedStacks is how many stacks the samples of goroutines without a rank
// may bring into a capture. The rest of its stacks are kept for those with one.
const maxUnrankedStacks = event.MaxStacks / 4

// addSamples runs after the generation's events, when its goroutines have their ranks.
func (d *decoder) addSamples() {
	if !d.out.Wants(event.Sample) {
		return
	}
	for _, sample := range d.tables.Samples {
		g := d.goroutines.find(sample.Goroutine)
		// The stacks of these two are not decoded, since they would then be kept.
		if g != nil && g.role == roleProfiler {
			d.cost.addOwn(sample, d.samplePeriod)
			continue
		}
		if sample.Goroutine == 0 {
			d.cost.addProgram(isInTracer(d.tables, sample), d.samplePeriod)
			continue
		}
		s := d.stacks.lookup(sample.Stack)
		d.cost.addProgram(s.inLibrary || isInTracer(d.tables, sample), d.samplePeriod)
		if t := d.threads[sample.Thread]; t != nil && s.inGo {
			t.use.samplesInGo++
		}
		// A sample's own stack may be cut short, or be the runtime's stand-in for one that it could not walk.
		role := s.role
		if g != nil && g.role != roleUnknown {
			role = g.role
		}
		if s == noStack || role == roleProfiler {
			continue
		}
		d.instants = append(d.instants, instant{
			kind: event.Sample, at: max(d.tables.Clock.At(sample.Ticks), d.began),
			goroutine: sample.Goroutine, tid: uint32(sample.Thread), stack: d.sampleStack(g, role, s),
		})
	}
}

// sampleStack numbers as much of a sample's stack as is worth keeping. g is nil if it has ended.
func (d *decoder) sampleStack(g *goroutine, role role, s *stack) event.StackID {
	outermost := s.frames[len(s.frames)-1]
	switch {
	case role == roleRuntime && g != nil && g.start != outlet.NoFrame:
		return d.startStack(g.start)
	case role == roleRuntime:
		return d.startStack(outermost)
	case g == nil || g.rank > 0 || s.id != event.NoStack: // one that has ended may have been made for one batch
		return s.number(d.out)
	case d.unrankedStacks < maxUnrankedStacks:
		d.unrankedStacks++
		return s.number(d.out)
	}
	return d.startStack(cmp.Or(s.start, outermost))
}

// startStack numbers the stack whose one frame is a goroutine's start function, which may be NoFrame.
func (d *decoder) startStack(start outlet.FrameNumber) event.StackID {
	id, known := d.startStacks[start]
	if !known && start != outlet.NoFrame {
		if len(d.startStacks) >= maxStartStacks {
			clear(d.startStacks)
		}
		id = d.out.StackID(event.Stack{d.out.Frames.At(start)})
		d.startStacks[start] = id
	}
	return id
}

// maxStartStacks bounds a cache. Few programs have as many go statements.
const maxStartStacks = 1024
