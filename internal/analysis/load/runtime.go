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

// addEvent puts one of gonvtx's own events into the model.
func (in *interpreter) addEvent(p *process, e *event.Event) {
	if in.tap != nil {
		in.tap(p.PID, e)
		return
	}
	p.UsesUs = true
	if !plausible(during(e)) {
		return
	}
	switch e.Kind {
	case event.Shutdown:
		p.Shutdown, p.ShutdownAt = true, max(p.ShutdownAt, e.Start)
	case event.Stopped:
		p.Stopped = cmp.Or(p.Stopped, e.Detail)
	case event.Between:
		in.report.Between = e.Detail
	case event.SourceChange:
		p.Traced, p.Polled = p.Traced || e.Detail == event.SourceTrace, p.Polled || e.Detail == event.SourceMetrics
	case event.StackDefinition:
		if id := stackOf(e.Stack); id != model.OtherStacks {
			p.Stacks[id] = e.Frames
		}
	case event.Cycle:
		p.Cycles = append(p.Cycles, model.Cycle{
			Span: during(e), Number: e.Cycle, HeapBefore: size(e.HeapBefore), Live: size(e.Live),
			Goal: size(e.Goal), NextGoal: size(e.NextGoal),
			Stack: stackOf(e.Stack), Forced: e.Forced != 0, Exact: e.Exact,
		})
	case event.Correction:
		p.wasForced[e.Cycle] = e.Detail == event.WasForced
	case event.Alloc:
		p.allocs.Add(model.Alloc{At: e.Start, Bytes: size(e.Bytes), Goroutine: e.Goroutine})
	case event.AllocSite, event.Settings, event.Overhead, event.Throttled, event.Paging, event.Calls, event.Created:
		if e.Exact {
			addContext(p, e)
		}
	case event.Pause, event.Decoded, event.Dropped, event.OnThread, event.Call, event.Sample, event.Assist,
		event.Sweep, event.Runnable, event.Blocked:
		// A capture that starts late misses the mark that names the source.
		p.Traced, p.Stripped = true, p.Stripped || !e.Exact
		in.addTraceEvent(p, e)
	}
}

func addContext(p *process, e *event.Event) {
	switch e.Kind {
	case event.AllocSite:
		p.AllocSites = append(p.AllocSites, model.AllocSite{
			At: e.Start, Bytes: size(e.Bytes), Count: size(e.Count), Live: size(e.LiveBytes),
			Stack: stackOf(e.Stack),
		})
	case event.Throttled:
		p.throttles.Add(model.Throttle{
			Span: during(e), Off: duration(e.Busy), On: duration(e.CPU), Quota: duration(e.Quota),
			CThreads: duration(e.CThreads), TID: uint32(e.Thread),
		})
	case event.Paging:
		p.pagings.Add(model.Paging{
			Span: upTo(e), Running: duration(e.Running), Faulting: duration(e.Busy), TID: uint32(e.Thread),
		})
	case event.Calls:
		p.callCounts.Add(model.CallCount{
			Span: upTo(e), Count: size(e.Count), Busy: duration(e.Busy), Stack: stackOf(e.Stack),
			IsSyscall: e.Reason == event.ReasonSyscall,
		})
	case event.Created:
		p.births.Add(model.Birth{
			At: e.Start - duration(e.Age), Goroutine: e.Goroutine, Creator: e.Creator,
			Stack: stackOf(e.Stack), StartStack: stackOf(e.StartStack), IsTimer: e.Timer != 0,
		})
	case event.Overhead:
		p.Costs = append(p.Costs, model.Cost{
			Span: upTo(e), CPU: duration(e.CPU), Tracer: duration(e.Tracer), OwnBytes: size(e.OwnBytes),
			OwnHeap: size(e.OwnHeap), Resident: size(e.Resident), ProcessCPU: duration(e.ProcessCPU),
			Events: size(e.Events), Allocated: size(e.Allocated), Cycles: size(e.Cycles),
		})
	case event.Settings:
		s := model.Settings{
			At: e.Start, GCPercent: count(e.GCPercent), MemoryLimit: size(e.MemoryLimit),
			ContainerMemory: size(e.ContainerMemory), MaxProcs: count(e.MaxProcs),
			CPUs: count(e.CPUs), ContainerMilliCPUs: count(e.ContainerCPU), SamplePeriod: duration(e.SamplePeriod),
			Parent: uint32(e.Parent), StdinIsPipe: e.StdinIsPipe != 0,
		}
		if e.GCOff != 0 {
			s.GCPercent = -1
		}
		p.Settings = append(p.Settings, s)
	}
}

func (in *interpreter) addTraceEvent(p *process, e *event.Event) {
	switch stack := stackOf(e.Stack); {
	case e.Kind == event.Pause:
		p.pauses.Add(model.Pause{
			Span: during(e), Goroutine: e.Goroutine, Stack: stack, Reason: in.nameOf(e.Detail), Kind: pauseKind(e.Detail),
			Holder: e.Holder, HolderStack: stackOf(e.HolderStack), Stopping: duration(e.Stopping),
		})
	case e.Kind == event.Decoded:
		p.Decoded = append(p.Decoded, model.Decoded{
			Span: upTo(e), Marking: duration(e.Marking), MaxProcs: count(e.MaxProcs), GC: e.HasGC != 0,
			Sched: e.HasSched != 0,
		})
	case e.Kind == event.Dropped:
		p.Dropped = append(p.Dropped, model.Dropped{
			Span: upTo(e), Cycles: size(e.Cycles), Events: size(e.Events),
			Reason: in.nameOf(cmp.Or(e.Reason, event.DroppedBehind)),
		})
	case !e.Exact: // the others say nothing without their fields
	case e.Kind == event.OnThread:
		p.moves.Add(model.Move{
			At: e.Start, Age: duration(e.Age), Goroutine: e.Goroutine, Creator: e.Creator, TID: uint32(e.Thread),
			Stack: stack, Repeated: e.Moved == 0,
		})
	case e.Kind == event.Call:
		p.cCalls.Add(model.CCall{
			Span: during(e), Goroutine: e.Goroutine, Stack: stack, Count: uint32(max(count(e.Count), 1)), TID: uint32(e.Thread),
		})
	case e.Kind == event.Sample:
		p.samples.Add(model.Sample{At: e.Start, Goroutine: e.Goroutine, Stack: stack, TID: uint32(e.Thread)})
	default:
		p.losses.Add(model.Loss{
			Span: during(e), Busy: duration(e.Busy), Count: uint32(count(e.Count)), Kind: lossKind(e),
			Goroutine: e.Goroutine, Stack: stack, Reason: in.nameOf(e.Reason), TID: uint32(e.Thread),
			Waker: e.Waker, WakerStack: stackOf(e.WakerStack), Holder: e.Holder, HolderStack: stackOf(e.HolderStack),
			IsTimer: e.Timer != 0, Late: uint32(count(e.Late)), HidesCallers: e.Reason == event.ReasonOverflowCallers,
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
