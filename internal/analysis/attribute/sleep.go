package attribute

import (
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/event"
)

// promptWake is how soon after a pause a timer that it held back fires. Go's
// poller sleeps in whole milliseconds.
const promptWake = 2_000_000

// A sleepKey is a place where goroutines sleep or, with no stacks, a goroutine.
type sleepKey struct {
	stack     model.StackID
	goroutine uint64
}

// A usualSleep is how long a sleep at one place takes. If it is steady, nearly
// all take about that long, and so one that takes much longer was overdue.
type usualSleep struct {
	length   int64
	isSteady bool
}

// steadyCount is the fewest sleeps that can show a place to be steady.
const steadyCount = 8

// sleepOf reports whether a timer ended the wait, and where that was.
func (p *Process) sleepOf(l *model.Loss) (sleepKey, bool) {
	if l.Kind != model.Blocked || l.Waker != 0 || !l.IsSolid() {
		return sleepKey{}, false
	}
	reason := p.names[l.Reason]
	if l.Stack <= model.OtherStacks {
		return sleepKey{goroutine: l.Goroutine}, reason == event.ReasonSleep
	}
	return sleepKey{stack: l.Stack}, reason == event.ReasonSleep || reason == "chan receive" || reason == "select"
}

// indexSleeps finds each place's usual sleep, since the trace does not say when
// a timer was due: the median of those that no pause touched, or else the shortest.
func (p *Process) indexSleeps() {
	p.sleeps = map[sleepKey]usualSleep{}
	undisturbed := map[sleepKey][]int64{}
	for i := range p.Losses {
		l := &p.Losses[i]
		key, ok := p.sleepOf(l)
		if !ok {
			continue
		}
		if shortest, ok := p.sleeps[key]; !ok || l.Len() < shortest.length {
			p.sleeps[key] = usualSleep{length: l.Len()}
		}
		if len(p.stops.Touching(interval.Span{Start: max(l.Start, l.End-promptWake), End: l.End})) == 0 {
			undisturbed[key] = append(undisturbed[key], l.Len())
		}
	}
	for key, lengths := range undisturbed {
		slices.Sort(lengths)
		n := len(lengths)
		p.sleeps[key] = usualSleep{lengths[n/2], n >= steadyCount && lengths[n*4/5]-lengths[n/5] <= promptWake}
	}
}

// overslept returns the part of a pause for which it kept a sleeper from waking.
func (p *Process) overslept(l *model.Loss, pause interval.Span) interval.Span {
	key, ok := p.sleepOf(l)
	usual := p.sleeps[key]
	if !ok || !usual.isSteady && l.End > pause.End+promptWake {
		return interval.Span{}
	}
	return pause.Clip(interval.Span{Start: l.Start + usual.length, End: l.End})
}
