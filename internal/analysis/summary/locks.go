package summary

import (
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/event"
)

// This file finds the evidence that a goroutine holds a lock, or a slot of a pool, for too long.

var lockCalls = []string{"sync.(*Mutex).Lock", "sync.(*RWMutex)."}

// waitsForLock reports whether the chain ends at a wait for a lock whose holder is not known.
func waitsForLock(s *Site) bool {
	return s.Cause == attribute.Blocked && s.shows(lockCalls...)
}

func onLocks(a *adviser, _ *remedy) []finding {
	// A finalizer that holds a lock has a remedy of its own.
	isHolder := func(s *Site) bool { return s.IsBehind(ByLock) && s.Cause != attribute.Finalizer }
	found := a.each(isHolder, func(c *culprit) facts {
		waiter := c.Via[slices.IndexFunc(c.Via, func(step Step) bool { return step.Means == ByLock })]
		return facts{"waiter": waiter.name(), "doing": ", while its holder " + c.doing()}
	})
	found = slices.Concat(found, onQueuedStages(a), onQueuedIO(a))
	unfollowed := func(s *Site) bool { return waitsForLock(s) && !s.IsBehind(ByLock) }
	return append(found, a.each(unfollowed, func(c *culprit) facts {
		holder := "the code that holds the lock"
		if c.WakerAt.Frame != nil {
			holder += ", which is probably " + c.WakerAt.String()
		}
		return facts{"site": holder, "waiter": c.name(), "doing": ""}
	})...)
}

// lockQueueOf returns the queue that keeps a stage to one CPU, or nil. The stage must run
// inside the function that locks, while on average another goroutine waits there.
func (a *adviser) lockQueueOf(st *stage) *queue {
	if st.usedCPUs() > 1 {
		return nil
	}
	return a.lockQueueAround(st.culprit, st.work())
}

// lockQueueBehind is lockQueueOf for a wait: it returns the queue that lets only one goroutine wait there at a time.
func (a *adviser) lockQueueBehind(c *culprit) *queue {
	waiting := a.crowd().waitOf(func(q queue) bool { return q.kind != forLock && q.at.Function() == c.Function() })
	if a.atATime(waiting.time) > 1 {
		return nil
	}
	return a.lockQueueAround(c, max(c.time, waiting.time))
}

// lockQueueAround returns the queue for a lock in a function that c is mostly inside, if it has at least that time.
func (a *adviser) lockQueueAround(c *culprit, least int64) *queue {
	q := a.crowd().waitOf(func(q queue) bool { return q.kind == forLock && 2*c.timeInside(q.at.Function()) > c.time })
	if q.time < least {
		return nil
	}
	return &q
}

// finding says that the queue for a lock let only one goroutine at a time do something.
func (q *queue) finding(stake int64, did string) finding {
	return finding{at: culpritAt(q.at), stake: stake, facts: facts{
		"waiter": "other goroutines",
		"doing":  " for " + words.Duration(q.time) + " in all, so only one at a time " + did,
	}}
}

func onQueuedStages(a *adviser) (found []finding) {
	for i := range a.stages {
		st := &a.stages[i]
		if st.queue != nil {
			found = append(found, st.queue.finding(st.time, "ran "+st.name()))
		}
	}
	return found
}

func onQueuedIO(a *adviser) (found []finding) {
	for _, f := range a.waits(isLongIO, ioWaits...) {
		q := a.lockQueueBehind(f.at)
		if q != nil {
			found = append(found, q.finding(f.stake, "waited for "+f.at.Outside.Words()+" in "+f.at.name()))
		}
	}
	return found
}

// holdsSlot reports whether the goroutine before the site on the chain waited for it inside a function
// that the site is in too. So one had taken something that the other needs, as from a pool or a semaphore.
func holdsSlot(s *Site) bool {
	if len(s.Via) == 0 {
		return false
	}
	waiter := s.Via[len(s.Via)-1]
	isInside := func(f *event.Frame) bool { return f != nil && 2*s.timeInside(f.Function) > s.Time }
	isPeer := waiter.Goroutine == s.Goroutine && (waiter.Means == ByChannel || waiter.Means == ByCond)
	return isPeer && (isInside(waiter.At.Frame) || isInside(waiter.At.Caller))
}

func onHeldSlots(a *adviser, _ *remedy) []finding {
	isHolder := func(s *Site) bool { return waitsFor(ioWaits...)(s) && holdsSlot(s) }
	found := a.each(isHolder, func(c *culprit) facts {
		return facts{"waiter": culpritAt(c.Via[len(c.Via)-1].At).name(), "doing": c.doing()}
	})
	return only(isLongIO, found)
}
