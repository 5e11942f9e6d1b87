package summary

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/attribute"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/event"
)

// This file finds the evidence for the remedies of waits for I/O.

// timeInStacks returns the site's time in the stacks that match.
func (s *Site) timeInStacks(match func(event.Stack) bool) (total int64) {
	for _, t := range s.Stacks {
		if match(t.Process.Stacks[t.ID]) {
			total += t.Time
		}
	}
	return total
}

// timeInside returns the site's time under a call of that function.
func (s *Site) timeInside(function string) (total int64) {
	isIt := func(f *event.Frame) bool { return f.Function == function }
	for _, t := range s.Stacks {
		if slices.ContainsFunc(t.Process.Stacks[t.ID], isIt) || slices.ContainsFunc(t.call, isIt) {
			total += t.Time
		}
	}
	return total
}

// shows reports whether most of the site's time has one of these functions among its stacks' innermost frames.
func (s *Site) shows(prefixes ...string) bool {
	there := s.timeInStacks(func(stack event.Stack) bool { return hasFunction(innerFrames(stack), prefixes...) })
	return 2*there > s.Time
}

// waitsFor matches the waits for those things. One under a lock has the lock's remedy.
func waitsFor(things ...Outside) func(*Site) bool {
	return func(s *Site) bool {
		return slices.Contains(things, s.Outside) && s.InPID == 0 && !s.IsBehind(ByLock) && !isOpeningConnection(s)
	}
}

func (a *adviser) waitFacts(c *culprit) facts {
	call, waits := "", c.waits()
	if c.Callee != "" {
		call, waits = " in "+ShortName(c.Callee), c.Waits // the same waits that the verdict counts
	}
	return facts{"waits": howOften(waits), "outside": c.Outside.Words(), "call": call}
}

// waits returns the findings of the functions that wait for those things, and that keep accepts.
func (a *adviser) waits(keep func(*culprit) bool, things ...Outside) []finding {
	return only(keep, a.each(waitsFor(things...), a.waitFacts))
}

// smallIO is the wait under which a system call's own cost is most of it, and not the disk's or the network's.
const smallIO = 50_000

func isSmallIO(c *culprit) bool { return c.waits().WaitCount > 0 && meanWait(c.waits()) < smallIO }

func syncsDisk(c *culprit) bool {
	return c.shows("os.(*File).Sync", "syscall.Fsync", "syscall.Fdatasync")
}

func isOutput(c *culprit) bool {
	return writes(c.Callee) || c.shows("internal/poll.(*FD).Write", "internal/poll.(*FD).Pwrite")
}

var ioWaits = []Outside{OnFile, OnPipe, OnFileOrPipe, OnNetwork, OnProcess, OnSystem}

func onSmallIO(a *adviser, _ *remedy) []finding {
	return a.waits(func(c *culprit) bool { return isSmallIO(c) && !makesRequests(c.Site) }, ioWaits...)
}

// makesRequests reports whether a site uses the network through a library that has messages
// of its own. The user cannot put a buffer under that, and the library has one anyway.
func makesRequests(s *Site) bool {
	callee := s.CalleeFrame()
	if s.Outside != OnNetwork || callee == nil {
		return false
	}
	return callee.Origin == event.Dependency || hasFunction(event.Stack{callee}, "database/sql.", "net/http.", "net/rpc.")
}

func onSmallRequests(a *adviser, _ *remedy) []finding {
	found := a.waits(func(c *culprit) bool { return isSmallIO(c) && makesRequests(c.Site) }, OnNetwork)
	for i := range found {
		// The library's work for each request goes with the requests.
		waiter := found[i].at
		found[i].stake = a.all(func(s *Site) bool {
			return s.Function() == waiter.Function() && (s.Callee == waiter.Callee || s.Outside == OnNetwork)
		}).time
	}
	return found
}

func onDiskSyncs(a *adviser, _ *remedy) []finding {
	return a.waits(func(c *culprit) bool { return !isSmallIO(c) && syncsDisk(c) }, ioWaits...)
}

func onOutput(a *adviser, _ *remedy) []finding {
	return a.waits(func(c *culprit) bool { return isLongIO(c) && isOutput(c) && !isReceiver(c.Site) }, ioWaits...)
}

// isLongIO leaves out the waits for which fewer calls are the remedy.
func isLongIO(c *culprit) bool { return !isSmallIO(c) && !syncsDisk(c) }

// isReceiver reports whether the launcher waited to hand the site something. Such a
// site comes after the GPU, so it can prepare nothing ahead, and has a goroutine of its own already.
func isReceiver(s *Site) bool { return len(s.Via) > 0 && s.Via[0].isSend && !holdsSlot(s) }

func onSlowReceivers(a *adviser, _ *remedy) []finding {
	isSlow := func(s *Site) bool { return isReceiver(s) && (waitsFor(ioWaits...)(s) || isOtherWait(s)) }
	found := a.each(isSlow, func(c *culprit) facts {
		return facts{"sender": culpritAt(c.Via[0].At).name(), "doing": c.doing()}
	})
	return only(isLongIO, found)
}

func onInput(a *adviser, _ *remedy) []finding          { return a.inputs(false) }
func onFewConnections(a *adviser, _ *remedy) []finding { return a.inputs(true) }

// inputs returns the findings on long reads, for which goroutines wait for a connection first, or not.
func (a *adviser) inputs(lackConnections bool) (found []finding) {
	isInput := func(c *culprit) bool {
		return isLongIO(c) && !isOutput(c) && !isReceiver(c.Site) && !holdsSlot(c.Site) && a.lockQueueBehind(c) == nil
	}
	for _, f := range a.waits(isInput, ioWaits...) {
		function, goroutine := f.at.Function(), f.at.Goroutine
		reading := a.crowd().waitOf(func(q queue) bool { return q.at.Function() == function && q.kind != forConnection })
		queued := a.crowd().waitOf(func(q queue) bool { return q.at.Function() == function && q.kind == forConnection })
		waited := max(f.at.time, f.at.waits().WaitTime, reading.time)
		if lackConnections != (queued.time > waited) {
			continue
		}
		// One goroutine can only wait for as long as the GPU works without holding it up.
		workers := min(waited/max(a.busy(), 1)+2, maxPrefetchers)
		if a.device == nil {
			workers = 2
		}
		var waiters string
		if now := a.atATime(waited); now > 1 {
			workers = max(workers, 2*int64(now))
			waiters = fmt.Sprintf(" About %d goroutines wait there at a time now.", now)
		}
		others := a.crowd().waitOf(func(q queue) bool { return q.goroutine == goroutine && q.at.Function() != function })
		if count := a.atATime(others.time); count > 1 {
			waiters += fmt.Sprintf(" About %d goroutines wait in %s, so raise any limit that holds them there.",
				count, culpritAt(others.at).name())
		}
		f.facts["workers"] = fmt.Sprint(workers)
		f.facts["waiters"] = waiters
		f.facts["queued"] = words.Count(a.atATime(queued.time), "goroutine")
		found = append(found, f)
	}
	return found
}

// atATime returns how many goroutines waited at once, on average, if they waited that long in all.
func (a *adviser) atATime(waited int64) int { return int(math.Round(ratio(waited, a.during.Len()))) }

// maxPrefetchers keeps the advice from asking more of a disk or a server than most can take at once.
const maxPrefetchers = 32

// writes reports whether the callee of a wait sends data out, or waits for it to be stored.
func writes(callee string) bool {
	verbs := []string{".Write", ".Sync", ".Flush", ".Print", ".Fprint", ".Encode", ".Save"}
	return slices.ContainsFunc(verbs, func(verb string) bool { return strings.Contains(callee, verb) })
}

func onOtherProgram(a *adviser, _ *remedy) []finding {
	return a.each(func(s *Site) bool { return s.InPID != 0 }, func(c *culprit) facts {
		return facts{"pid": fmt.Sprint(c.InPID)}
	})
}

func awaitsDemand(s *Site) bool { return s.Outside == OnRequest }

// mostlyUnasked is the part of the idle time from which a lack of requests is the
// verdict. With less, clients may only be waiting for the server's own slow answers.
const mostlyUnasked = 2.0 / 3

func onNoDemand(a *adviser, _ *remedy) []finding {
	c := a.all(awaitsDemand)
	if !a.matters(c.time) {
		return nil
	}
	found := finding{stake: c.time, facts: facts{"waits": howOften(c.waits())}}
	if ratio(c.time, a.lost) < mostlyUnasked {
		found.gain = 1 // it goes last
	}
	return []finding{found}
}

// isOtherWait reports whether the report does not say what a site waited for.
func isOtherWait(s *Site) bool {
	isKnown := s.Outside != "" && s.Outside != OnInput || s.IsBehind(ByLock) || waitsForLock(s)
	return s.Cause == attribute.Blocked && !isKnown
}

func onOtherWaits(a *adviser, _ *remedy) []finding {
	return a.each(func(s *Site) bool { return isOtherWait(s) && !isReceiver(s) }, func(c *culprit) facts {
		if waker := c.wakerText(); c.IsBrokenOff && waker != "" && len(c.Via) == 0 {
			return facts{"waker": "The wait was ended by " + waker + ". The report does not show what delayed that."}
		}
		return facts{"waker": "The report does not show what held that up."}
	})
}
