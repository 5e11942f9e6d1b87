package summary

import (
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/event"
)

// This file looks at the goroutines that are not on the chain of waits. The chain leads to
// the one goroutine that ended a wait, and so does not show what its fellow workers did.

// A queue is the time that the goroutines of one start function were blocked in one function.
type queue struct {
	at        Location
	goroutine string
	kind      queueKind
	time      int64
}

// A queueKind says what the goroutines waited for.
type queueKind int

const (
	forAnything queueKind = iota
	forLock
	forConnection // from a client's pool
)

func queueKindOf(stack event.Stack) queueKind {
	switch inner := innerFrames(stack); {
	case hasFunction(inner, lockCalls...):
		return forLock
	case hasFunction(inner, "net/http.(*Transport).getConn", "database/sql.(*DB).conn"):
		return forConnection
	}
	return forAnything
}

// A crowd is what all the goroutines of a process did.
type crowd struct {
	queues []queue // longest first
	// wakeUps is how often a goroutine became ready to run.
	wakeUps int64
	// alive is how many goroutines of each start function there were on average, of those that did any work.
	alive map[string]float64
	// started is how many goroutines were seen to start, by start function.
	// That is "" if WaitGroup.Go or the like hides it.
	started map[string]int
}

func (a *adviser) findCrowd() *crowd {
	type waiter struct {
		stack     model.StackID
		goroutine string
	}
	c := &crowd{alive: a.countAlive(), started: map[string]int{}}
	var stacks ranking[waiter, queue]
	for l := range a.process.Losses.All {
		if !l.Touches(a.during) {
			continue
		}
		switch l.Kind {
		case model.Runnable:
			c.wakeUps += int64(max(l.Count, 1))
			c.countStart(l.Goroutine, a.process.Stacks[l.Stack])
		case model.Blocked:
			q := stacks.at(waiter{l.Stack, a.process.GoroutineName(l.Goroutine)}, queue{})
			q.time += min(l.Busy, l.Clip(a.during).Len())
		}
	}
	for w, i := range stacks.places {
		q, stack := &stacks.list[i], a.process.Stacks[w.stack]
		q.at, q.goroutine = Locate(stack), w.goroutine
		q.kind = queueKindOf(stack)
	}

	type place struct {
		function, goroutine string
		kind                queueKind
	}
	var functions ranking[place, queue]
	longest := func(q queue) int64 { return q.time }
	for _, q := range stacks.largestFirst(longest) {
		waited := q.time
		q.time = 0
		functions.at(place{q.at.Function(), q.goroutine, q.kind}, q).time += waited
	}
	c.queues = functions.largestFirst(longest)
	return c
}

// countStart takes a wait for a CPU. A goroutine that has not run yet has a stack of one frame.
// Births would not do, since the hooks record only those of the goroutines that others wait for.
func (c *crowd) countStart(goroutine uint64, stack event.Stack) {
	switch {
	case goroutine == 0 || len(stack) != 1:
	case event.IsStarter(stack[0].Function) || isWrapper(stack[0]):
		c.started[""]++
	default:
		c.started[stack[0].Function]++
	}
}

// countAlive takes a goroutine to be there from its first CPU sample to its last.
func (a *adviser) countAlive() map[string]float64 {
	lives := map[uint64]interval.Span{}
	for s := range a.process.Samples.All {
		if !a.during.Holds(s.At) {
			continue
		}
		life, ok := lives[s.Goroutine]
		if !ok {
			life = interval.Never
		}
		lives[s.Goroutine] = life.Hull(s.Bounds())
	}
	times := map[string]int64{}
	for goroutine, life := range lives {
		times[a.process.GoroutineName(goroutine)] += life.Len()
	}
	alive := map[string]float64{}
	for name, time := range times {
		alive[name] = ratio(time, a.during.Len())
	}
	return alive
}

// waitOf returns the longest queue that matches, with the time of all that match in its function.
func (c *crowd) waitOf(match func(queue) bool) (longest queue) {
	for _, q := range c.queues {
		switch {
		case q.at.Frame == nil || !match(q):
		case longest.at.Frame == nil:
			longest = q
		case q.at.Function() == longest.at.Function():
			longest.time += q.time
		}
	}
	return longest
}
