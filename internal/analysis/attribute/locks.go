package attribute

import (
	"cmp"
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A goroutine that waits for a lock is woken by the last of those that had it
// meanwhile, which need not be the one that kept it long. The others show as the
// wakers of the other waiters. The trace has no addresses, so a lock is known
// by its lines: a line that unlocks has the same lock as a line that it wakes.

// A lock numbers the lines that share a lock, from 1.
type lock int32

// lockLine returns the frame that called a method of a Mutex or an RWMutex, or nil.
func lockLine(stack event.Stack) *event.Frame {
	for i := len(stack) - 2; i >= 0; i-- {
		if profile.Shows(stack[i:i+1], profile.Mutexes...) {
			return stack[i+1]
		}
	}
	return nil
}

type lockSurvey struct {
	*Process
	lines map[model.StackID]*event.Frame // nil for a stack that is at no lock
	// same leads from a line to another of its lock, and in the end to one that stands for them all.
	same map[*event.Frame]*event.Frame
}

func (p *Process) newLockSurvey() *lockSurvey {
	return &lockSurvey{p, map[model.StackID]*event.Frame{}, map[*event.Frame]*event.Frame{}}
}

func (s *lockSurvey) rootOf(stack model.StackID) *event.Frame {
	line, ok := s.lines[stack]
	if !ok {
		line = lockLine(s.Stacks[stack])
		s.lines[stack] = line
	}
	for s.same[line] != nil {
		line = s.same[line]
	}
	return line
}

func (s *lockSurvey) add(wait *model.Loss) {
	if wait.Waker == 0 {
		return
	}
	locked := s.rootOf(wait.Stack)
	if locked == nil {
		return
	}
	if unlocked := s.rootOf(wait.WakerStack); unlocked != nil && unlocked != locked {
		s.same[unlocked] = locked
	}
}

func (s *lockSurvey) finish() map[model.StackID]lock {
	locks, numbers := map[model.StackID]lock{}, map[*event.Frame]lock{}
	for stack, line := range s.lines {
		if line == nil {
			continue
		}
		root := s.rootOf(stack)
		if numbers[root] == 0 {
			numbers[root] = lock(len(numbers) + 1)
		}
		locks[stack] = numbers[root]
	}
	return locks
}

func (w *window) waitsForLocks() map[lock]*interval.List[model.Loss] {
	waits := map[lock][]model.Loss{}
	for _, losses := range w.lossesByGoroutine() {
		for i := range losses {
			l := &losses[i]
			if l.Kind == model.Blocked && l.Waker != 0 && l.IsSolid() && w.locks[l.Stack] != 0 {
				waits[w.locks[l.Stack]] = append(waits[w.locks[l.Stack]], *l)
			}
		}
	}
	lists := map[lock]*interval.List[model.Loss]{}
	for number, list := range waits {
		interval.Sort(list)
		lists[number] = new(interval.NewList(list))
	}
	return lists
}

// waitedForLock gives each part of a wait to the goroutine that was the next to unlock.
func (e *explainer) waitedForLock(h *history, s interval.Span, wait *model.Loss) {
	handovers := []*model.Loss{wait}
	if waits := (*e.lockWaits.get(e.waitsForLocks))[e.locks[wait.Stack]]; waits != nil {
		near := waits.Near(s)
		for i := range near {
			if other := &near[i]; other.End > s.Start && other.End < wait.End && other.Waker != h.goroutine {
				handovers = append(handovers, other)
			}
		}
	}
	slices.SortFunc(handovers, func(a, b *model.Loss) int {
		return cmp.Or(cmp.Compare(a.End, b.End), cmp.Compare(a.Goroutine, b.Goroutine))
	})
	for _, handover := range handovers {
		held := interval.Span{Start: s.Start, End: min(s.End, handover.End)}
		e.follow(h, held, held.Len(), wakeUp{LockLink, wait, handover})
		s.Start = held.End
	}
}
