package summary

import (
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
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
	return slices.DeleteFunc(found, func(f finding) bool { return !isLongIO(f.at) })
}
