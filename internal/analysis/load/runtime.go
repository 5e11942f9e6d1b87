package load

import (
	"cmp"
	"math"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/event"
)

// These keep a damaged field from overflowing a sum.
func duration(n uint64) int64 { return int64(min(n, maxTime)) }
func size(n uint64) uint64    { return min(n, 1<<50) }
func count(n uint64) int      { return int(min(n, 1<<30)) }

func stackOf(id event.StackID) model.StackID {
	if id > math.MaxInt32 {
		return model.OtherStacks
	}
	return model.StackID(id)
}

func during(e *event.Event) interval.Span { return interval.Span{Start: e.Start, End: e.End} }

// upTo returns the time that a mark describes.
func upTo(e *event.Event) interval.Span {
	return interval.Span{Start: e.Start - duration(e.Span), End: e.Start}
}

func (b *builder) nameOf(text string) model.Name {
	if n, ok := b.indexes[text]; ok {
		return n
	}
	return b.name([]byte(text))
}

// addEvent puts one of gonvtx's own events into the model.
func (b *builder) addEvent(p *model.Process, e *event.Event) {
	if b.tap != nil {
		b.tap(p.PID, e)
		return
	}
	if p.UsesUs = true; !plausible(during(e)) {
		return
	}
	switch e.Kind {
	case event.Shutdown:
		p.Shutdown, p.ShutdownAt = true, max(p.ShutdownAt, e.Start)
	case event.Stopped:
		p.Stopped = cmp.Or(p.Stopped, e.Detail)
	case event.Between:
		b.between = e.Detail
	case event.SourceChange:
		p.Traced, p.Polled = p.Traced || e.Detail == event.SourceTrace, p.Polled || e.Detail == event.SourceMetrics
	case event.StackDefinition:
		if p.Stacks == nil {
			p.Stacks = map[model.StackID]event.Stack{}
		}
		if id := stackOf(e.Stack); id != model.OtherStacks {
			p.Stacks[id] = e.Frames
		}
	case event.Cycle:
		p.Cycles = push(p.Cycles, model.Cycle{
			Span: during(e), Number: e.Cycle, HeapBefore: size(e.HeapBefore), Live: size(e.Live), Goal: size(e.Goal), NextGoal: size(e.NextGoal),
			Stack: stackOf(e.Stack), Forced: e.Forced != 0, Exact: e.Exact,
		})
	case event.Correction:
		b.corrections[cycleKey{p.PID, e.Cycle}] = e.Detail == event.WasForced
	case event.Alloc:
		p.Allocs = push(p.Allocs, model.Alloc{At: e.Start, Bytes: size(e.Bytes), Goroutine: e.Goroutine})
	case event.AllocSite, event.Settings, event.Overhead, event.Throttled:
		if e.Exact {
			addContext(p, e)
		}
	case event.Pause, event.Decoded, event.Dropped, event.OnThread, event.Call, event.Sample, event.Assist, event.Sweep, event.Runnable, event.Blocked:
		// A capture that starts late misses the mark that names the source.
		p.Traced, p.Stripped = true, p.Stripped || !e.Exact
		b.addTraceEvent(p, e)
	}
}

func addContext(p *model.Process, e *event.Event) {
	switch e.Kind {
	case event.AllocSite:
		p.AllocSites = push(p.AllocSites, model.AllocSite{At: e.Start, Bytes: size(e.Bytes), Count: size(e.Count), Live: size(e.LiveBytes), Stack: stackOf(e.Stack)})
	case event.Throttled:
		p.Throttles = push(p.Throttles, model.Throttle{Span: during(e), Off: duration(e.Busy), On: duration(e.CPU), Quota: duration(e.Quota), TID: uint32(e.Thread)})
	case event.Overhead:
		p.Costs = push(p.Costs, model.Cost{
			Span: upTo(e), CPU: duration(e.CPU), Tracer: duration(e.Tracer), OwnBytes: size(e.OwnBytes), OwnHeap: size(e.OwnHeap),
			Events: size(e.Events), Allocated: size(e.Allocated), Cycles: size(e.Cycles),
		})
	case event.Settings:
		s := model.Settings{
			At: e.Start, GCPercent: count(e.GCPercent), MemoryLimit: size(e.MemoryLimit), ContainerMemory: size(e.ContainerMemory), MaxProcs: count(e.MaxProcs),
			CPUs: count(e.CPUs), ContainerMilliCPUs: count(e.ContainerCPU), SamplePeriod: duration(e.SamplePeriod),
		}
		if e.GCOff != 0 {
			s.GCPercent = -1
		}
		p.Settings = push(p.Settings, s)
	}
}

func (b *builder) addTraceEvent(p *model.Process, e *event.Event) {
	switch stack := stackOf(e.Stack); {
	case e.Kind == event.Pause:
		p.Pauses = push(p.Pauses, model.Pause{Span: during(e), Goroutine: e.Goroutine, Stack: stack, Reason: b.nameOf(e.Detail), Kind: pauseKind(e.Detail)})
	case e.Kind == event.Decoded:
		p.Decoded = push(p.Decoded, model.Decoded{Span: upTo(e), Marking: duration(e.Marking), MaxProcs: count(e.MaxProcs), GC: e.HasGC != 0, Sched: e.HasSched != 0})
	case e.Kind == event.Dropped:
		p.Dropped = push(p.Dropped, model.Dropped{Span: upTo(e), Cycles: size(e.Cycles), Reason: b.nameOf(cmp.Or(e.Reason, event.DroppedBehind))})
	case !e.Exact: // the others say nothing without their fields
	case e.Kind == event.OnThread:
		p.Moves = push(p.Moves, model.Move{At: e.Start, Age: duration(e.Age), Goroutine: e.Goroutine, Creator: e.Creator, TID: uint32(e.Thread), Stack: stack, Repeated: e.Moved == 0})
	case e.Kind == event.Call:
		p.CCalls = push(p.CCalls, model.CCall{Span: during(e), Goroutine: e.Goroutine, Stack: stack, Count: uint32(max(count(e.Count), 1))})
	case e.Kind == event.Sample:
		p.Samples = push(p.Samples, model.Sample{At: e.Start, Goroutine: e.Goroutine, Stack: stack, TID: uint32(e.Thread)})
	default:
		p.Losses = push(p.Losses, model.Loss{
			Span: during(e), Busy: duration(e.Busy), Goroutine: e.Goroutine, Waker: e.Waker, Stack: stack, WakerStack: stackOf(e.WakerStack),
			Reason: b.nameOf(e.Reason), TID: uint32(e.Thread), Kind: lossKind(e), HidesCallers: e.Reason == event.ReasonOverflowCallers,
		})
	}
}

func pauseKind(detail string) model.PauseKind {
	switch {
	case strings.HasPrefix(detail, event.PauseGC):
		return model.PauseGC
	case strings.HasPrefix(detail, event.PauseProfiler):
		return model.PauseProfiler
	}
	return model.PauseOther
}

func lossKind(e *event.Event) model.LossKind {
	switch {
	case e.Kind == event.Assist:
		return model.Assist
	case e.Kind == event.Sweep:
		return model.Sweep
	case e.Reason == event.ReasonProfiler:
		return model.BehindProfiler
	case e.Kind == event.Runnable:
		return model.Runnable
	case e.Reason == event.ReasonGCEnd || e.Reason == event.ReasonGCPhase || e.Reason == event.ReasonGCWeak:
		return model.WaitingForGC
	case e.Reason == event.ReasonGCAssist:
		return model.ParkedInAssist
	}
	return model.Blocked
}

type cycleKey struct {
	pid    uint32
	number uint64
}

// correct applies what the metrics source found out about cycles after it had written them.
func (b *builder) correct(p *model.Process) {
	for i := range p.Cycles {
		if forced, ok := b.corrections[cycleKey{p.PID, p.Cycles[i].Number}]; ok {
			p.Cycles[i].Forced = forced
		}
	}
}
