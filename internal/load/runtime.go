package load

import (
	"strings"

	"github.com/gonvtx/gonvtx/internal/interval"
	"github.com/gonvtx/gonvtx/internal/report"
	"github.com/gonvtx/gonvtx/internal/vocab"
)

// addRuntimeEvent reports whether name is in the timeline's vocabulary.
func addRuntimeEvent(p *report.Process, name string, a *annotation) bool {
	f := &a.fields
	switch name {
	case vocab.Shutdown:
		p.Shutdown = true
	case vocab.SourceTrace:
		p.Traced = true
	case vocab.SourceMetrics:
		p.Polled = true
	case vocab.GC:
		p.Cycles = push(p.Cycles, report.Cycle{
			Span: a.Span, HeapBefore: f.heapBefore, Live: f.live, Goal: f.goal,
			Forced: f.forced != 0 || f.category == vocab.CategoryForced, Exact: f.exact,
		})
	case vocab.Alloc:
		p.Allocs = push(p.Allocs, report.Alloc{At: a.Start, Bytes: f.bytes, Goroutine: f.goroutine})
	case vocab.Free, vocab.WasForced, vocab.WasAutomatic:
	default:
		if !addTraceEvent(p, name, a) {
			return false
		}
		// A capture that starts late misses the mark that names the source.
		p.Traced, p.Stripped = true, p.Stripped || !f.exact
	}
	return true
}

func addTraceEvent(p *report.Process, name string, a *annotation) bool {
	f := &a.fields
	before := interval.Span{Start: a.Start - int64(f.span), End: a.Start}
	switch name {
	case vocab.Decoded:
		p.Decoded = push(p.Decoded, report.Decoded{Span: before, Marking: int64(f.marking), MaxProcs: int(f.maxProcs), GC: f.hasGC != 0, Sched: f.hasSched != 0})
	case vocab.Dropped:
		p.Dropped = push(p.Dropped, report.Dropped{Span: before, Cycles: f.cycles})
	case vocab.OnThread:
		if f.exact {
			p.Moves = push(p.Moves, report.Move{At: a.Start, Age: int64(f.age), Goroutine: f.goroutine, Creator: f.creator, TID: uint32(f.tid), Repeated: f.moved == 0})
		}
	case vocab.Assist, vocab.Sweep, vocab.Runnable, vocab.Blocked:
		if f.exact {
			p.Losses = push(p.Losses, report.Loss{Span: a.Span, Busy: int64(f.busy), Goroutine: f.goroutine, Waker: f.waker, Kind: lossKind(name, f), HidesCallers: f.hidesCalls})
		}
	default:
		pause := report.Pause{Span: a.Span, Goroutine: f.goroutine}
		switch {
		case strings.HasPrefix(name, vocab.STWGCPrefix):
			pause.Kind = report.PauseGC
		case strings.HasPrefix(name, vocab.STWProfiler):
			pause.Kind = report.PauseProfiler
		case !strings.HasPrefix(name, vocab.STWPrefix):
			return false
		}
		p.Pauses = push(p.Pauses, pause)
	}
	return true
}

func lossKind(name string, f *fields) report.LossKind {
	switch {
	case name == vocab.Assist:
		return report.Assist
	case name == vocab.Sweep:
		return report.Sweep
	case f.profiler:
		return report.BehindProfiler
	case name == vocab.Runnable:
		return report.Runnable
	case f.waitsForGC:
		return report.WaitingForGC
	case f.parked:
		return report.ParkedInAssist
	}
	return report.Blocked
}
