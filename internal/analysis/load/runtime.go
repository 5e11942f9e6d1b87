package load

import (
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/event"
)

// addRuntimeEvent reports whether name is in the timeline's vocabulary.
func addRuntimeEvent(p *model.Process, name string, a *annotation) bool {
	f := &a.fields
	switch name {
	case "shutdown":
		p.Shutdown = true
	case "source trace":
		p.Traced = true
	case "source metrics":
		p.Polled = true
	case "GC":
		p.Cycles = push(p.Cycles, model.Cycle{
			Span: a.Span, HeapBefore: f.heapBefore, Live: f.live, Goal: f.goal,
			Forced: f.forced != 0 || f.category == event.CategoryForced, Exact: f.exact,
		})
	case "alloc":
		p.Allocs = push(p.Allocs, model.Alloc{At: a.Start, Bytes: f.bytes, Goroutine: f.goroutine})
	case "free", "GC was forced", "GC was automatic":
	default:
		if !addTraceEvent(p, name, a) {
			return false
		}
		// A capture that starts late misses the mark that names the source.
		p.Traced, p.Stripped = true, p.Stripped || !f.exact
	}
	return true
}

func addTraceEvent(p *model.Process, name string, a *annotation) bool {
	f := &a.fields
	before := interval.Span{Start: a.Start - int64(f.span), End: a.Start}
	switch name {
	case "decoded":
		p.Decoded = push(p.Decoded, model.Decoded{Span: before, Marking: int64(f.marking), MaxProcs: int(f.maxProcs), GC: f.hasGC != 0, Sched: f.hasSched != 0})
	case "dropped":
		p.Dropped = push(p.Dropped, model.Dropped{Span: before, Cycles: f.cycles})
	case "on thread":
		if f.exact {
			p.Moves = push(p.Moves, model.Move{At: a.Start, Age: int64(f.age), Goroutine: f.goroutine, Creator: f.creator, TID: uint32(f.tid), Repeated: f.moved == 0})
		}
	case "GC assist", "GC sweep", "runnable", "blocked":
		if f.exact {
			p.Losses = push(p.Losses, model.Loss{Span: a.Span, Busy: int64(f.busy), Goroutine: f.goroutine, Waker: f.waker, Kind: lossKind(name, f), HidesCallers: f.hidesCalls})
		}
	default:
		pause := model.Pause{Span: a.Span, Goroutine: f.goroutine}
		switch {
		case strings.HasPrefix(name, "STW GC "):
			pause.Kind = model.PauseGC
		case strings.HasPrefix(name, "STW profiler"):
			pause.Kind = model.PauseProfiler
		case !strings.HasPrefix(name, "STW "):
			return false
		}
		p.Pauses = push(p.Pauses, pause)
	}
	return true
}

func lossKind(name string, f *fields) model.LossKind {
	switch {
	case name == "GC assist":
		return model.Assist
	case name == "GC sweep":
		return model.Sweep
	case f.profiler:
		return model.BehindProfiler
	case name == "runnable":
		return model.Runnable
	case f.waitsForGC:
		return model.WaitingForGC
	case f.parked:
		return model.ParkedInAssist
	}
	return model.Blocked
}
