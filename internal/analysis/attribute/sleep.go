package attribute

import (
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/event"
)

// The trace does not say when a timer was due, so that is inferred from the
// other sleeps at the same place.

const (
	// promptWake is how soon after a pause a timer that it held back fires. Go's
	// poller sleeps in whole milliseconds.
	promptWake = 2_000_000
	// steadyCount is the fewest sleeps that can show a place to be steady.
	steadyCount = 8
	// maxOverdue is the longest that busy goroutines can keep a timer from firing:
	// a goroutine is preempted after 10 ms, which the runtime checks every 10 ms.
	maxOverdue = 25_000_000
)

// A sleepKey is a place where goroutines sleep or, with no stacks, a goroutine.
type sleepKey struct {
	stack     model.StackID
	goroutine uint64
}

// A usualSleep is how long a sleep at one place takes. If it is steady, nearly
// all take about that long, and so one that takes much longer was overdue.
type usualSleep struct {
	length, shortest int64
	isSteady         bool

	undisturbed Distribution // the sleeps that no pause touched
}

// isTimer reports whether a timer ended a wait. Only a timer can end a wait for a channel with no waker.
func (p *Process) isTimer(l *model.Loss) bool {
	if l.Kind != model.Blocked || l.Waker != 0 {
		return false
	}
	isOnChannel := l.IsSolid() && l.Stack > model.OtherStacks && p.isChannelWait(l)
	return l.IsTimer || p.report.Names[l.Reason] == event.ReasonSleep || isOnChannel
}

func (p *Process) sleepOf(l *model.Loss) (sleepKey, bool) {
	if l.Stack <= model.OtherStacks {
		return sleepKey{goroutine: l.Goroutine}, l.IsSolid() && p.isTimer(l)
	}
	return sleepKey{stack: l.Stack}, l.IsSolid() && p.isTimer(l)
}

type sleepSurvey struct {
	*Process
	pauses lazy[interval.Set]
	sleeps map[sleepKey]*usualSleep
}

func (p *Process) newSleepSurvey() *sleepSurvey {
	return &sleepSurvey{Process: p, sleeps: map[sleepKey]*usualSleep{}}
}

func (s *sleepSurvey) add(l *model.Loss) {
	key, ok := s.sleepOf(l)
	if !ok {
		return
	}
	usual := s.sleeps[key]
	if usual == nil {
		usual = &usualSleep{shortest: l.Len()}
		s.sleeps[key] = usual
	}
	usual.shortest = min(usual.shortest, l.Len())
	pauses := s.pauses.get(func() interval.Set {
		var spans []interval.Span
		for p := range s.Pauses.All {
			spans = append(spans, p.Span)
		}
		return interval.Union(spans)
	})
	if len(pauses.Touching(interval.Span{Start: max(l.Start, l.End-promptWake), End: l.End})) == 0 {
		usual.undisturbed.add(l.Len())
	}
}

// finish takes the median of the sleeps that no pause touched, or else the shortest.
func (s *sleepSurvey) finish() map[sleepKey]*usualSleep {
	for _, usual := range s.sleeps {
		usual.length = usual.shortest
		if lengths := &usual.undisturbed; lengths.Count() > 0 {
			n := lengths.Count()
			usual.length = lengths.at(n / 2)
			usual.isSteady = n >= steadyCount && lengths.at(n*4/5)-lengths.at(n/5) <= promptWake
		}
		usual.undisturbed = Distribution{}
	}
	return s.sleeps
}

func (p *Process) usualSleepOf(l *model.Loss) *usualSleep {
	key, ok := p.sleepOf(l)
	if !ok {
		return nil
	}
	return p.sleeps[key]
}

// overslept returns the part of a pause for which it kept a sleeper from waking.
func (p *Process) overslept(l *model.Loss, pause interval.Span) interval.Span {
	usual := p.usualSleepOf(l)
	if usual == nil || !usual.isSteady && l.End > pause.End+promptWake {
		return interval.Span{}
	}
	return pause.Clip(interval.Span{Start: l.Start + usual.length, End: l.End})
}

// overdue returns the end of a sleep in which its timer was due and no CPU was free to fire it.
func (p *Process) overdue(l *model.Loss) interval.Span {
	if l.Late == 0 {
		return interval.Span{}
	}
	usual := p.usualSleepOf(l)
	if usual == nil {
		return interval.Span{}
	}
	return interval.Span{Start: max(l.End-min(int64(l.Late), maxOverdue), l.Start+usual.shortest), End: l.End}
}
